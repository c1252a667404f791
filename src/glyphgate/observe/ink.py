"""Separate the strokes of a line or a word from what lies behind them."""

from collections.abc import Sequence

import cv2
import numpy as np

from glyphgate.cache import Observation
from glyphgate.observe.observed import FrameText
from glyphgate.observe.observer import Observer
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import cut
from glyphgate.read.lines import Polygon


def ink_and_mask(crop: Pixels) -> tuple[Pixels, Pixels]:
    """Split an upright crop by its two main colours. The ink is the rarer one at its edges.

    Returns the crop in grey, with the ink bright, and a mask that is 1 on the ink.
    """
    colours = crop[::3, ::3].reshape(-1, 3).astype(np.float32)
    main_axis = cv2.PCACompute(colours, np.empty(0), maxComponents=1)[1]
    # With this scale and offset, no colour falls outside 0 to 255.
    weights = main_axis[0] / max(1e-6, np.abs(main_axis).sum())
    grey = cv2.transform(crop, np.array([[*weights, -255 * weights.clip(max=0).sum()]]))
    mask = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    if np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.5:
        grey, mask = 255 - grey, 1 - mask
    return np.asarray(grey, np.uint8), np.asarray(mask, np.uint8)


def letter_rows(mask: Pixels) -> slice:
    """Return the inked rows around the fullest, without those of other lines."""
    amounts = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    if not amounts.any():
        return slice(0, len(mask))
    runs = np.cumsum(amounts == 0)  # rows with no blank row between them get the same number
    (rows,) = np.nonzero((runs == np.bincount(runs, amounts).argmax()) & (amounts > 0))
    return slice(int(rows[0]), int(rows[-1]) + 1)


def _letter_height(pixels: Pixels, outline: Polygon) -> int:
    rows = letter_rows(ink_and_mask(cut(pixels, np.array(outline, np.float32)))[1])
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
