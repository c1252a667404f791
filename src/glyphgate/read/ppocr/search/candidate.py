"""A line that a look has found, and measures of how far its reading can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, sides

Heat = NDArray[np.float32]  # for each pixel, the chance that it is in the core of a line

SURE = 0.9  # a reading with this confidence needs no second look


class Recognition(NamedTuple):
    """The recogniser's reading of one crop."""

    text: str = ""
    confidence: float = 0.0
    characters: tuple[float, ...] = ()  # the confidence of each character
    # The start and end of any writing that was not read, as shares of the crop's width.
    skipped: tuple[tuple[float, float], ...] = ()

    @property
    def letters(self) -> int:
        """The number of letters and digits."""
        return sum(character.isalnum() for character in self.text)

    @property
    def evidence(self) -> float:
        """Roughly the number of letters that were read with confidence.

        A certain letter adds 1 and a guess adds nothing. A lone letter counts for less, because
        it is often just a shape.
        """
        total = sum(
            max(0.0, 2 * confidence - 1)
            for character, confidence in zip(self.text, self.characters, strict=True)
            if character.isalnum()
        )
        return total * self.confidence * (1 if self.letters > 1 else 0.6)


class Networks(Protocol):
    """The detector and the recogniser, on any runtime."""

    def heat(self, image: Pixels) -> Heat:
        """Run the detector on an image whose sides are multiples of 32."""

    def recognise(self, crops: Sequence[Pixels]) -> list[Recognition]:
        """Run the recogniser on crops that each hold one upright line."""


@dataclass(eq=False)
class Candidate:
    """A line that was found and read. A later look may replace it with a better one."""

    quad: Quad  # starts at the text's own top left, so it also gives the line's direction
    recognition: Recognition
    score: float  # the detector's confidence
    zoom: float  # the zoom of the look that found the line
    bent: bool = False  # for a bent line, `quad` is only a bounding box

    @property
    def thickness(self) -> float:
        return min(sides(self.quad))

    @property
    def area(self) -> float:
        return float(np.prod(sides(self.quad)))

    @property
    def centre(self) -> NDArray[np.float32]:
        return np.asarray(self.quad.mean(axis=0))

    @property
    def slanted(self) -> bool:
        across, down = abs(self.quad[1] - self.quad[0])
        return bool(down > 0.25 * across)

    @property
    def sure(self) -> bool:
        """Whether this is a confident reading of two or more letters."""
        return self.recognition.confidence >= SURE and self.recognition.letters > 1

    @property
    def sure_letter(self) -> bool:
        """Whether this is a very confident reading of a single letter."""
        return self.recognition.confidence >= 0.97 and self.recognition.letters == 1

    def overlap_ratio(self, other: "Candidate") -> float:
        """Return the share of the smaller of the two lines that lies inside the other."""
        return overlap(self.quad, other.quad) / max(1, min(self.area, other.area))


def overlap(a: Quad, b: Quad) -> float:
    """Return the area that two convex outlines have in common."""
    if (a.min(axis=0) > b.max(axis=0)).any() or (a.max(axis=0) < b.min(axis=0)).any():
        return 0.0
    return float(cv2.intersectConvexConvex(a, b)[0])
