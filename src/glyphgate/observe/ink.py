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


def ink_mask(crop: Pixels) -> NDArray[np.bool_]:
    """Split an upright crop by its two main colours. The ink is the rarer one at its edges."""
    colours = crop.reshape(-1, 3).astype(np.float32)
    colours -= colours.mean(axis=0)
    main_axis = np.linalg.eigh(colours.T @ colours)[1][:, -1]
    levels = (colours @ main_axis.astype(np.float32)).reshape(crop.shape[:2])
    grey = cv2.normalize(levels, levels, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    mask = np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1], bool)
    edges = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return ~mask if edges.mean() > 0.5 else mask


def letter_height(mask: NDArray[np.bool_]) -> int:
    """Return the height of the inked rows around the fullest, without those of other lines."""
    amounts = mask.sum(axis=1)
    if not amounts.any():
        return len(mask)
    runs = np.cumsum(amounts == 0)  # rows with no blank row between them get the same number
    fullest = np.bincount(runs, amounts).argmax()
    return int(np.count_nonzero(amounts[runs == fullest]))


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
                letter_height(ink_mask(cut(pixels, np.array(outline, np.float32))))
                if outline
                else 0
                for outline in self._outlines[frame.number]
            ]

    def finish(self) -> Heights:
        return Heights(by_frame=self._heights)
