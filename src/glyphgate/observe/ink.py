"""Separate the strokes of a line or a word from what lies behind them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.cache import Observation
from glyphgate.observe.observed import FrameText
from glyphgate.observe.observer import Observer
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import cut
from glyphgate.read.lines import Polygon

Levels = NDArray[np.float32]


def ink_levels(crop: Pixels) -> Levels:
    """Turn a crop grey along the axis on which its colours differ most."""
    colours = crop[::2, ::2].reshape(-1, 3).T.astype(np.float32, order="C")
    colours -= colours.mean(axis=1, keepdims=True)
    main_axis = np.linalg.eigh(colours @ colours.T)[1][:, -1]
    return np.asarray(cv2.transform(crop.astype(np.float32), main_axis[None]), np.float32)


def ink_mask(levels: Levels) -> NDArray[np.bool_]:
    """Split an upright crop's levels in two. The ink is the part that is rarer at its edges."""
    grey = cv2.normalize(levels, levels.copy(), 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    mask = np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1], bool)
    edges = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return ~mask if edges.mean() > 0.5 else mask


def letter_rows(mask: NDArray[np.bool_]) -> slice:
    """Return the inked rows around the fullest, without those of other lines."""
    amounts = mask.sum(axis=1)
    if not amounts.any():
        return slice(0, len(mask))
    runs = np.cumsum(amounts == 0)  # rows with no blank row between them get the same number
    (rows,) = np.nonzero((runs == np.bincount(runs, amounts).argmax()) & (amounts > 0))
    return slice(int(rows[0]), int(rows[-1]) + 1)


def _letter_height(pixels: Pixels, outline: Polygon) -> int:
    rows = letter_rows(ink_mask(ink_levels(cut(pixels, np.array(outline, np.float32)))))
    return int(rows.stop - rows.start)


class Heights(Observation):
    """For each frame by its number, the height in pixels of each line's letters, or else 0."""

    by_frame: dict[int, list[int]]


class HeightObserver(Observer[Heights]):
    """Measures the letters of lines that were read. A reader's outlines are much taller."""

    kind = Heights

    def __init__(self, frames: Sequence[FrameText]) -> None:
        self._outlines = {frame.number: [line.polygon for line in frame.read] for frame in frames}
        self._heights: dict[int, list[int]] = {}

    @property
    def key(self) -> object:
        return ["heights", 1, self._outlines]

    def see(self, clip: Clip, frame: Frame) -> None:
        if frame.number in self._outlines:
            pixels = frame.pixels()
            self._heights[frame.number] = [
                _letter_height(pixels, outline) if outline else 0
                for outline in self._outlines[frame.number]
            ]

    def finish(self) -> Heights:
        return Heights(by_frame=self._heights)
