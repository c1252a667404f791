"""What glyphgate asks of anything that reads text in pictures."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from glyphgate.errors import count
from glyphgate.observe.answers import NoReadingError, drawn_text, without_reasoning
from glyphgate.observe.engines.interface import Recognising
from glyphgate.observe.observed import Instruction, TextLine
from glyphgate.outputs.images import Pixels


class Reader(Recognising, ABC):
    """Reads batches of RGB arrays, and is never given the target.

    Raise on any failure: an empty result means that there is no text. A reading must not depend on
    the other images of its batch.
    """

    batch: int = 1  # the most images that `read` is given at once
    large: bool = False  # whether a GPU has room for it only once
    remote: bool = False  # whether it only waits for a server, so that threads may share it

    @abstractmethod
    def signature(self) -> dict[str, str]:
        """All that can change a reading: `weights` (a hash), `precision`, versions, settings.

        A run whose readings are all cached calls only this, so it should load no model.
        """

    def load(self) -> str:
        """Load the models, and return the device that they really are on: `cpu` or `cuda`."""
        return "cpu"

    @abstractmethod
    def read(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        """Each image's lines, in reading order."""


class CropReader(Reader):
    """A reader that can also read at given positions, as protocols with regions need."""

    @abstractmethod
    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        """The one line in each crop, whose text is empty if there is none."""


class PromptedReader(Reader):
    """A vision-language model. It is told what to do, and answers with text alone."""

    reasons = False  # whether it reasoned about the test image

    @abstractmethod
    def answer(self, image: Pixels, instruction: Instruction) -> tuple[str, bool]:
        """The answer, and whether the limit on tokens cut it short."""

    def instructed(self, instruction: Instruction) -> Instruction:
        """The instruction as the user's options leave it."""
        return instruction

    def read(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        return [self.read_as_told(image, Instruction()) for image in images]

    def read_as_told(self, image: Pixels, instruction: Instruction) -> list[TextLine]:
        """With a protocol's instruction, which the user's options may change."""
        told = self.instructed(instruction)
        return self.lines_of(*self.answer(image, told), told)

    def lines_of(self, answer: str, cut: bool, instruction: Instruction) -> list[TextLine]:
        """An answer that is no whole reading is an error."""
        reply, reasoned = without_reasoning(answer)
        # A model that reasons may have been cut off before the tag that ends it.
        still_reasoning = self.reasons and not reasoned
        if cut and (still_reasoning or not reply.strip() or not instruction.cut):
            raise NoReadingError(
                f"the reader's answer was cut short at {count(instruction.tokens, 'token')}; "
                "raise that with --ocr-options max_tokens=N"
            )
        if reasoned and not reply.strip():
            raise NoReadingError("the reader gave its reasoning, but no answer")
        if Instruction().says_nothing(text := drawn_text(reply)):
            return []
        return [TextLine(line) for line in text.splitlines() if line.strip()]
