"""What glyphgate asks of anything that reads text in pictures."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from glyphgate.observe.engines.interface import EngineOptions, Route
from glyphgate.observe.observed import TextLine
from glyphgate.outputs.images import Pixels


class Reader(ABC):
    """Reads batches of RGB arrays, and is never given the target.

    Raise on any failure: an empty result means that there is no text. A reading must not depend on
    the other images of its batch.
    """

    batch: int = 1  # the most images that `read` is given at once
    large: bool = False  # whether a GPU has room for it only once
    cutoff: float = 0.0  # the confidence under which its lines count as no text

    def __init__(self, options: EngineOptions) -> None:
        self.options = options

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

    @property
    def doubts(self) -> bool:
        """Whether it gives a confidence for each character, from which `legibility` comes."""
        return False

    def route(self) -> Route:
        """Where it will run, as far as that is known before it loads."""
        return Route(self.options.device)

    def alphabet(self) -> Collection[str] | None:
        """The characters that it can read, if known. Targets with others are refused."""
        return None

    def language_for(self, lang: str) -> str | None:
        """The `language` option with which to read a sample whose `lang` is given."""
        return self.options.language

    def close(self) -> None:  # noqa: B027 - most readers hold nothing to give back
        """Stop whatever `load` started."""


class CropReader(Reader):
    """A reader that can also read at given positions, as protocols with regions need."""

    @abstractmethod
    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        """The one line in each crop, whose text is empty if there is none."""
