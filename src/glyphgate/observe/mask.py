"""The part of each frame that a mask clip marks."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glyphgate.outputs.clips import open_clip
from glyphgate.outputs.images import Pixels
from glyphgate.read.lines import Polygon

_BRIGHT = 127


class Mask:
    """Steps through the mask beside a clip. A mask that ends early keeps its last frame."""

    def __init__(self, mask: Path) -> None:
        self._masks = open_clip(mask).frames("all")

    def advance(self) -> None:
        if frame := next(self._masks, None):
            bright = cv2.cvtColor(frame.pixels(), cv2.COLOR_RGB2GRAY) > _BRIGHT
            self._size = bright.shape[::-1]
            self._across, self._down = (_span(bright.any(axis=axis)) for axis in (0, 1))

    def crop(self, pixels: Pixels) -> tuple[Pixels | None, "Placement"]:
        """A frame of another size is first given the mask's. An empty mask leaves nothing."""
        scale = pixels.shape[1] / self._size[0], pixels.shape[0] / self._size[1]
        if scale != (1, 1):
            pixels = np.asarray(cv2.resize(pixels, self._size, interpolation=cv2.INTER_LANCZOS4))
        crop = np.ascontiguousarray(pixels[self._down, self._across])
        return crop if crop.size else None, ((self._across.start, self._down.start), scale)


Placement = tuple[tuple[int, int], tuple[float, float]]  # a crop's corner, and the frame's scale


def in_frame(polygon: Polygon, placement: Placement) -> Polygon:
    """From a crop's coordinates to those of the whole frame."""
    (left, top), (x, y) = placement
    return tuple(((left + across) * x, (top + down) * y) for across, down in polygon)


def _span(marked: ArrayLike) -> slice:
    """From the first marked pixel up to the last, and a tenth more on each side."""
    if not len(places := np.flatnonzero(marked)):
        return slice(0, 0)
    first, last = int(places[0]), int(places[-1])
    margin = (last - first) // 10
    return slice(max(0, first - margin), last + margin)
