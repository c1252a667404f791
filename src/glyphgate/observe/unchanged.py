"""Find the writing of an output that its source shows too, whatever the reader made of that.

A reader finds marginal print in one copy of a picture, and overlooks it in the next.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from glyphgate.cache import Observation
from glyphgate.observe.observed import FrameText
from glyphgate.observe.observer import Observer
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels
from glyphgate.outputs.output import Output
from glyphgate.read.geometry import cut
from glyphgate.read.lines import Polygon

# The most that any letter of a line may differ, as a share of the line's own contrast. A letter
# that is added or erased differs by 1 or more.
_MOST_CHANGE = 0.3


class Unchanged(Observation):
    """For each frame by its number, the outlines of the lines that look as in the source."""

    by_frame: dict[int, list[Polygon]]


class _Doubt(NamedTuple):
    source_frame: int
    outlines: list[Polygon]


class UnchangedObserver(Observer[Unchanged]):
    """Compares pixels wherever an output has a line that was not read in its source.

    `pairs` are the readings of a frame of the source and of the output, in the order of time.
    """

    kind = Unchanged

    def __init__(self, source: Output, pairs: Iterable[tuple[FrameText, FrameText]]) -> None:
        self._source = source
        self.doubts: dict[int, _Doubt] = {}
        for before, after in pairs:
            known = set(before.texts)
            others = (line for line in (*after.read, *after.unread) if line.text not in known)
            outlines = [line.polygon for line in others if line.polygon]
            if outlines:
                self.doubts[after.number] = _Doubt(before.number, outlines)
        self._unchanged: dict[int, list[Polygon]] = {}
        self._source_frames: Iterator[Frame] | None = None
        self._source_frame: Frame | None = None

    @property
    def key(self) -> object:
        return ["unchanged", 1, self._source.content, self.doubts]

    def see(self, clip: Clip, frame: Frame) -> None:
        doubt = self.doubts.get(frame.number)
        if not doubt:
            return
        self._source_frames = self._source_frames or self._source.open().frames("all")
        while not self._source_frame or self._source_frame.number < doubt.source_frame:
            self._source_frame = next(self._source_frames)
        after = frame.pixels()
        before = np.asarray(Image.fromarray(self._source_frame.pixels()).resize(after.shape[1::-1]))
        self._unchanged[frame.number] = [
            outline for outline in doubt.outlines if _looks_alike(before, after, outline)
        ]

    def finish(self) -> Unchanged:
        return Unchanged(by_frame=self._unchanged)


def _looks_alike(before: Pixels, after: Pixels, outline: Polygon) -> bool:
    quad = np.array(outline, np.float32)
    old, new = (cut(pixels, quad).astype(np.float32) for pixels in (before, after))
    old, new = old - old.mean(axis=(0, 1)), new - new.mean(axis=(0, 1))
    side = min(new.shape[:2])  # about that of one letter
    change = cv2.blur(np.square(new - old).mean(axis=2), (side, side)).max()
    return bool(change < _MOST_CHANGE**2 * np.square(new).mean())
