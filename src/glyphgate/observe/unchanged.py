"""Find the writing that an output and its source share, whatever the reader made of each.

A reader finds marginal print in one copy of a picture, and overlooks it in the next.
"""

from collections import Counter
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
# To overrule the reader about a line of the source takes more. In every 2 x 2 pixels, the mean
# difference is at most this many levels, and at most this share of the line's range of levels.
_MOST_LEVELS, _MOST_SHARE = 8, 0.15


class Unchanged(Observation):
    """Outlines of lines that only one of the two readings has, for each frame of the output."""

    alike: dict[int, list[Polygon]]  # of the output's lines that look as in the source, or blank
    intact: dict[int, list[Polygon]]  # of the source's lines whose pixels have hardly changed


class _Doubt(NamedTuple):
    source_frame: int
    in_output: list[Polygon]
    in_source: list[Polygon]
    unread: list[Polygon]  # those of `in_output` in which nothing could be read


class UnchangedObserver(Observer[Unchanged]):
    """Compares pixels wherever the readings of an output and its source differ.

    `pairs` are the readings of a frame of the source and of the output, in the order of time.
    """

    kind = Unchanged

    def __init__(self, source: Output, pairs: Iterable[tuple[FrameText, FrameText]]) -> None:
        self._source = source
        self.doubts: dict[int, _Doubt] = {}
        for before, after in pairs:
            known, missing = set(before.texts), Counter(before.texts) - Counter(after.texts)
            others = (line for line in (*after.read, *after.unread) if line.text not in known)
            in_output = [line.polygon for line in others if line.polygon]
            in_source = [one.polygon for one in before.read if one.polygon and one.text in missing]
            unread = [line.polygon for line in after.unread if line.polygon]
            if in_output or in_source:
                self.doubts[after.number] = _Doubt(before.number, in_output, in_source, unread)
        self._found = Unchanged(alike={}, intact={})
        self._source_frames: Iterator[Frame] | None = None
        self._source_frame: Frame | None = None

    @property
    def key(self) -> object:
        return ["unchanged", 3, self._source.content, self.doubts]

    def see(self, clip: Clip, frame: Frame) -> None:
        doubt = self.doubts.get(frame.number)
        if not doubt:
            return
        self._source_frames = self._source_frames or self._source.open().frames("all")
        while not self._source_frame or self._source_frame.number < doubt.source_frame:
            self._source_frame = next(self._source_frames)
        before, after = self._source_frame.pixels(), frame.pixels()
        if before.shape == after.shape:
            self._found.intact[frame.number] = [
                outline for outline in doubt.in_source if _is_intact(before, after, outline)
            ]
        resized = np.asarray(Image.fromarray(before).resize(after.shape[1::-1]))
        self._found.alike[frame.number] = [
            outline
            for outline in doubt.in_output
            if _looks_alike(resized, after, outline)
            or (outline in doubt.unread and _is_blank(after, outline))
        ]

    def finish(self) -> Unchanged:
        return self._found


def _is_intact(before: Pixels, after: Pixels, outline: Polygon) -> bool:
    quad = np.array(outline, np.float32)
    old, new = (cut(pixels, quad).astype(np.float32) for pixels in (before, after))
    change = cv2.blur(np.abs(new - old), (2, 2)).max()
    return bool(change <= min(_MOST_LEVELS, _MOST_SHARE * np.ptp(old, axis=(0, 1)).max()))


def _is_blank(pixels: Pixels, outline: Polygon) -> bool:
    """Whether an outline's middle is of one colour. The reader takes an empty sign for writing."""
    crop = cut(pixels, np.array(outline, np.float32))
    rows, columns = len(crop) // 3, crop.shape[1] // 6
    middle = crop[rows : len(crop) - rows, columns : crop.shape[1] - columns]
    differences = np.abs(middle - np.median(middle, axis=(0, 1))).max(axis=2)
    return bool(np.percentile(differences, 90) <= _MOST_LEVELS)


def _looks_alike(before: Pixels, after: Pixels, outline: Polygon) -> bool:
    quad = np.array(outline, np.float32)
    old, new = (cut(pixels, quad).astype(np.float32) for pixels in (before, after))
    old, new = old - old.mean(axis=(0, 1)), new - new.mean(axis=(0, 1))
    side = min(new.shape[:2])  # about that of one letter
    change = cv2.blur(np.square(new - old).mean(axis=2), (side, side)).max()
    return bool(change < _MOST_CHANGE**2 * np.square(new).mean())
