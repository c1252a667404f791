"""Crop each frame to the part that is bright in a mask clip."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glyphgate.outputs.clips import open_clip
from glyphgate.outputs.images import Pixels
from glyphgate.read.lines import Polygon

_BRIGHT = 127

# A crop's top left corner, and the x and y scales from the mask's size to the frame's.
Placement = tuple[tuple[int, int], tuple[float, float]]


class Mask:
    """Steps through a mask clip along with the output. If it ends early, its last frame stays."""

    def __init__(self, mask: Path) -> None:
        self._masks = open_clip(mask).frames("all")

    def advance(self) -> None:
        frame = next(self._masks, None)
        if frame is None:
            return
        bright = cv2.cvtColor(frame.pixels(), cv2.COLOR_RGB2GRAY) > _BRIGHT
        self._size = bright.shape[::-1]
        self._columns = _span(bright.any(axis=0))
        self._rows = _span(bright.any(axis=1))

    def crop(self, pixels: Pixels) -> tuple[Pixels | None, Placement]:
        """Return the masked part of a frame, or None if the mask is empty, and its placement.

        A frame of another size is first resized to the mask's size.
        """
        scale = pixels.shape[1] / self._size[0], pixels.shape[0] / self._size[1]
        if scale != (1, 1):
            pixels = np.asarray(cv2.resize(pixels, self._size, interpolation=cv2.INTER_LANCZOS4))
        crop = np.ascontiguousarray(pixels[self._rows, self._columns])
        placement = (self._columns.start, self._rows.start), scale
        return (crop if crop.size else None), placement


def in_frame(polygon: Polygon, placement: Placement) -> Polygon:
    """Convert a polygon from a crop's coordinates to those of the whole frame."""
    (left, top), (scale_x, scale_y) = placement
    return tuple(((left + x) * scale_x, (top + y) * scale_y) for x, y in polygon)


def _span(marked: ArrayLike) -> slice:
    """Return the slice from the first marked pixel to the last, widened by a tenth on each side."""
    indices = np.flatnonzero(marked)
    if not len(indices):
        return slice(0, 0)
    first, last = int(indices[0]), int(indices[-1])
    margin = (last - first) // 10
    return slice(max(0, first - margin), last + margin)
