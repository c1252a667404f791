"""What an OCR engine must provide."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from glyphgate.errors import GlyphgateError, invalid
from glyphgate.observe.cache import cache_folder
from glyphgate.observe.geometry import read_upright
from glyphgate.observe.observed import Polygon, TextLine
from glyphgate.outputs.images import Pixels

# The newest way of finding, ordering and cropping text. Whatever can change a reading needs a new
# one, and the old ones must go on working.
METHOD = 2

Own = TypeVar("Own", bound=BaseModel)


@dataclass(frozen=True)
class Detection:
    """A line of text, its four corners clockwise from the top left, and a confidence of 0 to 1."""

    text: str
    polygon: Polygon
    confidence: float = 1.0
    characters: tuple[float, ...] | None = None  # a confidence for each character of the text
    unread: bool = False  # there is writing here, but it cannot be read


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    """The user's settings for a reader or an engine."""

    device: Literal["cpu", "cuda"] = "cpu"  # with "cuda", use the GPU if the engine can
    gpu: int | None = None  # which of the visible ones, if the user chose
    runtime: Literal["auto", "onnxruntime", "torch"] = "auto"
    threads: int = 1
    torch_threads: int | None = None  # None in another program's process, whose number stands
    language: str | None = None
    models: Path | None = None
    python: Path | None = None
    profile: Literal["default", "fast"] = "default"
    timeout: float = 3600
    method: int = METHOD  # of reading, which a baseline pins
    downloads: Path = field(default_factory=lambda: cache_folder(None) / "weights")
    source: str = ""  # what follows the colon in `--ocr NAME:SOURCE`
    extra: Mapping[str, JsonValue] = field(default_factory=dict, hash=False)  # `ocr_options`
    concurrency: int = 1  # requests that a remote reader may have in flight

    def own(self, model: type[Own]) -> Own:
        """`extra`, checked against a pydantic model."""
        try:
            return model.model_validate(self.extra)
        except ValidationError as error:
            raise GlyphgateError(f"ocr_options: {invalid(error)}") from error

    @property
    def place(self) -> str:
        """The device as torch names it, such as `cuda:1`."""
        return self.device if self.gpu is None else f"{self.device}:{self.gpu}"


class Route(NamedTuple):
    """How a reader runs. It is no part of a signature, but each has its own cache entries."""

    device: str
    runtime: str = ""
    why_not_gpu: str = "it has no GPU support installed"


class Recognising:
    """What a `Reader` and an `Engine` alike may say of themselves."""

    cutoff: float = 0.0  # the confidence under which its lines count as no text

    def __init__(self, options: EngineOptions) -> None:
        self.options = options

    @property
    def doubts(self) -> bool:
        """Whether it gives a confidence for each character, from which `legibility` comes."""
        return False

    @property
    def execution(self) -> str:
        """How its networks run once loaded, where that can vary. The report repeats these words."""
        return ""

    def warm_up(self) -> None:
        """Do now, after `load`, what is unsafe while a trainer's other threads use the GPU."""

    def route(self) -> Route:
        """Where it will run, as far as that is known before it loads."""
        return Route(self.options.device)

    def alphabet(self) -> Collection[str] | None:
        """The characters that it can read, if known. Targets with others are refused."""
        return None

    def language_for(self, lang: str) -> str | None:
        """The `language` option with which to read a sample whose `lang` is given."""
        return self.options.language

    def close(self) -> None:
        """Stop whatever `load` started."""


class Engine(Recognising, ABC):
    """An OCR engine that finds lines, one image at a time. It is never given the target.

    Images are RGB arrays. Raise on any failure: an empty result means that there is no text.
    """

    ordered: bool = False  # whether the order of the lines of `read` is to be kept

    @abstractmethod
    def signature(self) -> dict[str, str]:
        """All that can change a reading: `weights` (a hash), `precision`, versions, settings.

        A run whose readings are all cached calls only this, so it should load no model.
        """

    @abstractmethod
    def load(self) -> str:
        """Load the models, and return the device that they really are on: `cpu` or `cuda`."""

    @abstractmethod
    def read(self, image: Pixels) -> list[Detection]:
        """Find and read all text in an image, in any order."""

    @abstractmethod
    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        """Read one upright line in each crop: its text and the confidence."""

    def read_lines(self, crops: Sequence[Pixels]) -> list[TextLine]:
        """Read one line in each crop, whichever way it runs. By default, through `read_crops`."""
        return [TextLine(text, None, sure) for text, sure in read_upright(crops, self.read_crops)]
