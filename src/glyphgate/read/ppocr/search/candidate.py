"""A line that one look has found, and how much it is to be believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, sides

Heat = NDArray[np.float32]  # for each pixel, the chance that it is in the core of a line

SURE = 0.9  # a confidence that gives no cause to look again


class Recognition(NamedTuple):
    """What a recogniser makes of one crop."""

    text: str = ""
    confidence: float = 0.0
    characters: tuple[float, ...] = ()  # a confidence for each
    skipped: tuple[tuple[float, float], ...] = ()  # stretches of writing, as shares of the width

    @property
    def letters(self) -> int:
        return sum(character.isalnum() for character in self.text)

    @property
    def evidence(self) -> float:
        """Each sure letter adds up to 1, and a guess nothing. One letter alone is often a shape."""
        pairs = zip(self.text, self.characters, strict=True)
        total = sum(max(0.0, 2 * sure - 1) for character, sure in pairs if character.isalnum())
        return total * self.confidence * (1 if self.letters > 1 else 0.6)


class Networks(Protocol):
    """The two networks, on whatever runtime."""

    def heat(self, image: Pixels) -> Heat:
        """The image's sides are multiples of 32."""

    def recognise(self, crops: Sequence[Pixels]) -> list[Recognition]:
        """Each crop holds one upright line."""


@dataclass(eq=False)
class Candidate:
    """`quad` starts at the text's own top left, so it also says which way the line runs."""

    quad: Quad
    recognition: Recognition
    score: float  # the detector's
    zoom: float  # of the look that found it
    bent: bool = False  # then `quad` is only a box around it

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
        return self.recognition.confidence >= SURE and self.recognition.letters > 1

    @property
    def sure_letter(self) -> bool:
        return self.recognition.confidence >= 0.97 and self.recognition.letters == 1

    def shared(self, other: "Candidate") -> float:
        """How much of the smaller of two lies in the other."""
        return overlap(self.quad, other.quad) / max(1, min(self.area, other.area))


def overlap(a: Quad, b: Quad) -> float:
    """The area that two convex outlines share."""
    if (a.min(axis=0) > b.max(axis=0)).any() or (a.max(axis=0) < b.min(axis=0)).any():
        return 0.0
    return float(cv2.intersectConvexConvex(a, b)[0])
