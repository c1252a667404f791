"""What an OCR engine must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from glyphgate.observe.observed import Polygon
from glyphgate.outputs.images import Pixels


@dataclass(frozen=True)
class Detection:
    """A line of text, its four corners clockwise from the top left, and a confidence of 0 to 1."""

    text: str
    polygon: Polygon
    confidence: float = 1.0


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    """The user's settings for a reader or an engine."""

    device: Literal["cpu", "cuda"] = "cpu"  # with "cuda", use the GPU if the engine can
    threads: int = 1
    language: str | None = None
    models: Path | None = None
    python: Path | None = None
    profile: Literal["default", "fast"] = "default"
    timeout: float = 3600


class Engine(ABC):
    """An OCR engine that finds lines, one image at a time. It is never given the target.

    Images are RGB arrays. Raise on any failure: an empty result means that there is no text.
    """

    cutoff: float = 0.0  # the confidence under which the lines of `read` count as no text

    def __init__(self, options: EngineOptions) -> None:
        self.options = options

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

    def close(self) -> None:  # noqa: B027 - most engines hold nothing to give back
        """Stop whatever `load` started."""
