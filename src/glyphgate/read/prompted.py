"""The interface of vision-language readers, which are given an instruction and answer in words."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from glyphgate.errors import count
from glyphgate.outputs.images import Pixels
from glyphgate.read.answers import NoReadingError, drawn_text, without_reasoning
from glyphgate.read.lines import TextLine
from glyphgate.read.reader import Reader


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """What a vision-language reader is told. It must never contain the target or the prompt."""

    text: str = (
        "Transcribe all text in this image exactly as it is written, misspellings included. "
        "Reply with that text alone, or with <no text> if there is none."
    )
    nothing: str = "<no text>"  # the answer that means no text
    tokens: int = 4096  # the most tokens that an answer may have
    cut: bool = False  # whether an answer that reaches that length is scored; else it is an error

    def says_nothing(self, answer: str) -> bool:
        """Whether an answer is only the phrase for no text."""
        return answer.strip(" \n.'\"").casefold() == self.nothing.casefold()


class PromptedReader(Reader):
    """A vision-language model. Implement `answer`, and glyphgate takes the text out of it."""

    reasons = False  # whether the model reasoned before it answered about the test image

    @abstractmethod
    def answer(self, image: Pixels, instruction: Instruction) -> tuple[str, bool]:
        """Return the model's answer, and whether the limit on tokens cut it short."""

    def instructed(self, instruction: Instruction) -> Instruction:
        """Apply the user's options to a protocol's instruction."""
        return instruction

    def read(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        """Read each image with the default instruction."""
        return [self.read_as_told(image, Instruction()) for image in images]

    def read_as_told(self, image: Pixels, instruction: Instruction) -> list[TextLine]:
        """Read an image with a protocol's instruction."""
        instruction = self.instructed(instruction)
        answer, cut = self.answer(image, instruction)
        return self.lines_of(answer, cut, instruction)

    def lines_of(self, answer: str, cut: bool, instruction: Instruction) -> list[TextLine]:
        """Take the drawn text out of an answer, which `cut` says was cut short.

        Raises a `GlyphgateError` if the answer is not a complete reading.
        """
        reply, reasoned = without_reasoning(answer)
        # A model that reasons may have been cut off before the tag that ends its reasoning.
        still_reasoning = self.reasons and not reasoned
        if cut and (still_reasoning or not reply.strip() or not instruction.cut):
            raise NoReadingError(
                f"the reader's answer was cut short at {count(instruction.tokens, 'token')}; "
                "raise that with --ocr-options max_tokens=N"
            )
        if reasoned and not reply.strip():
            raise NoReadingError("the reader gave its reasoning, but no answer")
        text = drawn_text(reply)
        if Instruction().says_nothing(text):
            return []
        return [TextLine(line) for line in text.splitlines() if line.strip()]
