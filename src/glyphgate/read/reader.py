"""The interface of everything that reads text in pictures, whether it is ours or a plug-in."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import NamedTuple

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import read_upright
from glyphgate.read.lines import Detection, TextLine
from glyphgate.read.options import EngineOptions


class Backend(NamedTuple):
    """Where a reader runs. This is not in the signature, but each backend is cached separately."""

    device: str
    runtime: str = ""  # such as "onnxruntime"
    why_not_gpu: str = "it has no GPU support installed"


class ReaderBase(ABC):
    """What `Reader` and `Engine` have in common. Subclass one of those.

    Images are RGB arrays, and a reader is never given the target. It must raise on any failure,
    because an empty result means that there is no text.
    """

    # Raise this after any change that could alter a reading. Baselines of another version are then
    # refused, and cached readings are made again.
    reader_version: str = "1"
    # Which of the `EngineOptions` "profile", "runtime", "extra" and "source" the reader does not
    # support. A user who sets one of them gets an error.
    unsupported_options: Collection[str] = ()
    cutoff: float = 0.0  # a line with a lower confidence counts as no text
    batch: int = 1  # the most images that the reader is given at once
    large: bool = False  # whether a GPU has room for only one copy of the reader
    remote: bool = False  # whether the reader only waits for a server, so threads may share it

    def __init__(self, options: EngineOptions) -> None:
        self.options = options

    @abstractmethod
    def signature(self) -> dict[str, str]:
        """Return everything but `reader_version` that can change a reading.

        That is `weights` (a hash), `precision`, and any settings. A run whose readings are all
        cached calls only this method, so it should load no model.
        """

    def load(self) -> str:
        """Load the models, and return the device that they really are on: `cpu` or `cuda`."""
        return "cpu"

    def warm_up(self) -> None:  # noqa: B027 - optional
        """Do any preparation that would be unsafe later, while a trainer's threads use the GPU.

        This is called after `load`.
        """

    def close(self) -> None:  # noqa: B027 - optional
        """Stop whatever `load` started."""

    def runs_on(self) -> Backend:
        """Return where the reader will run, as far as that is known before it loads."""
        return Backend(self.options.device)

    @property
    def execution(self) -> str:
        """A phrase for the report on how the networks run, such as "with CUDA graphs"."""
        return ""

    @property
    def doubts(self) -> bool:
        """Whether the reader gives a confidence for each character, which `legibility` needs."""
        return False

    def alphabet(self) -> Collection[str] | None:
        """Return the characters that the reader can read, or None if they are not known.

        Targets that need other characters are refused.
        """
        return None

    def language_for(self, lang: str) -> str | None:
        """Return the `language` option with which to read a sample that has this `lang`."""
        return self.options.language


class Reader(ReaderBase):
    """Reads batches of images. A reading must not depend on the other images of its batch."""

    @abstractmethod
    def read(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        """Return each image's lines, in reading order."""


class CropReader(Reader):
    """A reader that can also read at given positions, as protocols with regions need."""

    @abstractmethod
    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        """Return the one line in each crop. Its text is empty if there is none."""


class Engine(ReaderBase):
    """The simple base for OCR that finds the lines of one image at a time.

    glyphgate puts the lines in reading order, and turns crops upright.
    """

    ordered: bool = False  # set this to keep the order in which `read` returns the lines
    threads: int = 1  # how many threads may call `read` at once, for the images of one `batch`

    @abstractmethod
    def read(self, image: Pixels) -> list[Detection]:
        """Find and read all text in an image, in any order."""

    @abstractmethod
    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        """Read one upright line in each crop. Return its text and the confidence."""

    def read_lines(self, crops: Sequence[Pixels]) -> list[TextLine]:
        """Read one line in each crop, whichever way it runs. By default this uses `read_crops`."""
        readings = read_upright(crops, self.read_crops)
        return [TextLine(text, None, confidence) for text, confidence in readings]
