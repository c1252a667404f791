"""Read the small print around an edit again, enlarged, in both the source and the output.

A first reading may find such print in one picture and overlook it in the other, or in both. Even
where it is too small to check letter by letter, a closer look shows whether it was erased.
"""

from collections.abc import Iterable, Sequence
from math import inf, sqrt
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from rapidfuzz import fuzz

from glyphgate.cache import Observation
from glyphgate.observe.erasure import seems_erased
from glyphgate.observe.observer import Observer
from glyphgate.observe.text import in_whole_frame
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels
from glyphgate.outputs.output import Output
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.geometry import Quad, box_quad, cut, sides
from glyphgate.read.lines import TextLine
from glyphgate.read.prompted import Instruction

Box = tuple[int, int, int, int]  # left, top, right, bottom

_ZOOM = 3
_MOST_PIXELS = 1500**2  # of an enlarged place
# Writing has this confidence and this many different letters. A fence or a row of windows has not.
_LEAST_CONFIDENCE, _FEWEST_LETTERS = 0.8, 4
_MUCH_TALLER = 2  # small print may stand within the outline of a line this many times as tall
_MOST_OVERLAP = 0.3  # as a share of a line's area
_SAME_TEXT = 75  # a similarity from 0 to 100


class Place(NamedTuple):
    """The surroundings of a line that has changed, in the pixels of each picture."""

    in_source: Box
    in_output: Box
    missing: TextLine | None  # the source's line, if nothing was read in its place in the output


class CloserLook(Observation):
    """What the first readings have missed."""

    erased: list[TextLine]  # the source's lines in whose place the output has no writing
    overlooked: list[TextLine]  # the output's lines in the place of those that seemed to be missing


class CloserLookObserver(Observer[CloserLook]):
    """Reads some places of a still picture and its source. `known` are their first readings."""

    kind = CloserLook

    def __init__(
        self,
        ocr: CheckedReader,
        source: Output,
        known: tuple[Sequence[TextLine], Sequence[TextLine]],
        places: Sequence[Place],
    ) -> None:
        self._ocr = ocr
        self._source = source
        self._in_source, self._in_output = known
        self._places = places
        self._found = CloserLook(erased=[], overlooked=[])

    @property
    def key(self) -> object:
        reader = self._ocr.signature, self._ocr.backend[:2]
        places = [(*boxes, bool(missing)) for *boxes, missing in self._places]
        return ["closer look", 2, reader, self._source.content, places]

    def see(self, clip: Clip, frame: Frame) -> None:
        (source_frame,) = self._source.open().frames("first")
        source, output = source_frame.pixels(), frame.pixels()
        for place in self._places:
            self._look(source, output, place)

    def finish(self) -> CloserLook:
        return self._found

    def _look(self, source: Pixels, output: Pixels, place: Place) -> None:
        box, missing = place.in_source, place.missing
        width, height = box[2] - box[0], box[3] - box[1]
        zoom = min(_ZOOM, sqrt(_MOST_PIXELS / (width * height)))
        size = max(1, round(zoom * width)), max(1, round(zoom * height))
        found = self._read(source, self._in_source, box, size)
        writing = [_placed(line, box, size) for line in found if _is_writing(line)]
        known = [*self._in_source, *self._found.erased]
        suspects = _without_overlaps(line for line in writing if _is_new(line, known))
        if missing and _is_writing(missing) and _is_among(missing, writing):
            suspects.append(missing)
        after = _resized(output, place.in_output, (width, height))
        suspects = [line for line in suspects if seems_erased(_quad(line), source, after, box[:2])]
        if not (suspects or missing):
            return

        read = self._read(output, self._in_output, place.in_output, size)
        redrawn = [_placed(line, box, size) for line in read]
        self._found.erased.extend(one for one in suspects if not _is_among(one, redrawn, reach=2))
        for line, in_source in zip(read, redrawn, strict=True):
            in_output = _placed(line, place.in_output, size)
            is_there = missing and _is_among(in_source, [missing], reach=0.5)
            known = [*self._in_output, *self._found.overlooked]
            if _is_writing(line) and is_there and _is_new(in_output, known):
                self._found.overlooked.append(in_output)

    def _read(
        self, pixels: Pixels, known: Iterable[TextLine], box: Box, size: tuple[int, int]
    ) -> list[TextLine]:
        """Return all the writing in an enlarged box, however unsure the reader is of it.

        Print that stands close to a headline is often taken for a part of it. So the box is also
        read without the letters that are known.
        """
        views = (_resized(each, box, size) for each in (pixels, _painted_over(pixels, known, box)))
        pending = [self._ocr.queue(view, Instruction()) for view in views]
        return [line for lines in pending for line in lines.result() if line.polygon]


def _placed(line: TextLine, box: Box, size: tuple[int, int]) -> TextLine:
    """Move a line from a box that was enlarged to `size` into the whole picture."""
    left, top, right, bottom = box
    across, down = (right - left) / size[0], (bottom - top) / size[1]
    return in_whole_frame(line, ((round(left / across), round(top / down)), (across, down)))


def _painted_over(pixels: Pixels, lines: Iterable[TextLine], box: Box) -> Pixels:
    """Hide the strokes that cross the middle of each line in a box."""
    painted = pixels.copy()
    for quad in map(_quad, lines):
        if cv2.intersectConvexConvex(quad, box_quad(box))[0] <= 0:
            continue
        crop = cut(pixels, quad)
        middle = slice(len(crop) // 3, 2 * len(crop) // 3 + 1)
        # An outline may reach beyond its sign, so the middle alone says which shade is ink.
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        is_light = grey > cv2.threshold(grey[middle], 0, 1, cv2.THRESH_OTSU)[0]
        ink = (is_light != (is_light[middle].mean() > 0.5)).view(np.uint8)
        strokes = cv2.connectedComponents(ink)[1]
        letters = (np.isin(strokes, strokes[middle]) & (ink > 0)).view(np.uint8)
        to_picture = cv2.getPerspectiveTransform(box_quad((0, 0, *crop.shape[1::-1])), quad)
        mask = cv2.warpPerspective(letters, to_picture, pixels.shape[1::-1])
        background = cv2.mean(crop[middle], 1 - ink[middle])[:3]
        painted[cv2.dilate(mask, np.ones((5, 5), np.uint8)) > 0] = background
    return painted


def _resized(pixels: Pixels, box: Box, size: tuple[int, int]) -> Pixels:
    crop = cut(pixels, box_quad(box))
    return np.asarray(Image.fromarray(crop).resize(size))


def _quad(line: TextLine) -> Quad:
    return np.array(line.polygon, np.float32)


def _without_overlaps(lines: Iterable[TextLine]) -> list[TextLine]:
    """Keep the longest of the readings that overlap. Returns them from left to right."""
    kept: list[TextLine] = []
    for line in sorted(lines, key=lambda line: -len(line.text)):
        shared = sum(cv2.intersectConvexConvex(_quad(line), _quad(other))[0] for other in kept)
        if shared < _MOST_OVERLAP * cv2.contourArea(_quad(line)):
            kept.append(line)
    return sorted(kept, key=lambda line: _quad(line)[:, 0].min())


def _is_writing(line: TextLine) -> bool:
    letters = set(filter(str.isalnum, line.text))
    return line.reaches(_LEAST_CONFIDENCE) and len(letters) >= _FEWEST_LETTERS


def _is_new(line: TextLine, known: Sequence[TextLine]) -> bool:
    """Whether a line is neither a known one that was read again, nor a fragment of one."""
    likeness = (fuzz.partial_ratio(line.text.lower(), other.text.lower()) for other in known)
    alike = [other for other, alike in zip(known, likeness, strict=True) if alike >= _SAME_TEXT]
    return not (_is_among(line, known) or _is_among(line, alike, reach=1, size=inf))


def _is_among(
    line: TextLine, others: Iterable[TextLine], reach: float = 0, size: float = _MUCH_TALLER
) -> bool:
    """Whether a line's centre is in another line, or within `reach` of its own heights from one.

    Lines that are `size` times as tall as it, or more, do not count.
    """
    centre, height = _quad(line).mean(axis=0).tolist(), min(sides(_quad(line)))
    return any(
        cv2.pointPolygonTest(quad, centre, measureDist=True) >= -reach * height
        and min(sides(quad)) < size * height
        for quad in map(_quad, others)
    )
