"""Find where a part of a reading lies in the picture, and how sure the reader was of it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import cv2
import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.metrics.units import Span
from glyphgate.read.lines import Polygon, TextLine
from glyphgate.scoring.word import Corners

# These two lengths are measured in heights of a line.
_STRAIGHT = (
    0.15  # a word is straight if its middle letter is this near to the line between its ends
)
_WRAP_GAP = 1.5  # the widest gap between two rows of one line of the target

# A reader may give no place for a character. Then it is estimated from these usual widths.
_NARROW = frozenset(" .,:;'!|()-fijlrtI")
_WIDE = frozenset("mwMW@%")
_HYPHENATED = re.compile(r"-\s*\n")


class Layout:
    """The lines of one frame. Spans refer to `text`, in which each of them is one line."""

    def __init__(self, lines: Sequence[TextLine]) -> None:
        self.lines = lines
        self.text = "\n".join(line.text for line in lines)
        self._starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
        self._places: dict[int, Sequence[Polygon]] = {}
        self._has_places = any(line.polygon for line in lines)
        self._has_confidences = any(line.characters for line in lines)

    def line_at(self, position: int) -> int:
        """Return the number of the line that holds a character of `text`."""
        return bisect_right(self._starts, position) - 1

    def start_of(self, line: int) -> int:
        """Return the position in `text` at which a line starts."""
        return self._starts[line]

    def confidence(self, span: Span) -> float | None:
        """Return the confidence of the least sure character, if the reader gives any."""
        if not self._has_confidences:
            return None
        confidences: list[float] = []
        for number, indices in self._parts(span):
            characters = self.lines[number].characters
            if characters:
                confidences += (characters[index] for index in indices)
        return min(confidences, default=None)

    def polygon(self, span: Span) -> Corners | None:
        """Return the outline of a part of the text, if the reader gives positions."""
        if not self._has_places:
            return None
        parts = [
            [self._places_in(number)[index] for index in indices]
            for number, indices in self._parts(span)
            if self.lines[number].polygon
        ]
        if len(parts) > 1 and _HYPHENATED.search(self.text, *span):
            parts = [max(parts, key=len)]  # one outline of both rows would take in other words
        places = [place for part in parts for place in part]
        return corners(_outline(places)) if places else None

    def wraps(self, first: int, second: int) -> bool:
        """Whether one line is the next row under another, with no other text among the two.

        Reading order can put text that stands to one side between them.
        """
        if not self._has_places or len(self.text.splitlines()) != len(self.lines):
            return False  # the reader gives no positions, or its lines are whole paragraphs
        upper, lower = self.lines[first].polygon, self.lines[second].polygon
        if not (upper and lower):
            return False
        origin, right, _, below = (complex(*corner) for corner in upper)
        height = abs(below - origin)
        if not height or right == origin:
            return False
        axis = (right - origin) / abs(right - origin) * height

        def box(polygon: Polygon) -> tuple[float, float, float, float]:
            """Return left, top, right and bottom along the upper line, in its heights."""
            points = [(complex(*corner) - origin) / axis for corner in polygon]
            xs, ys = [point.real for point in points], [point.imag for point in points]
            return min(xs), min(ys), max(xs), max(ys)

        width = abs(right - origin) / height
        left, top, far, bottom = box(lower)
        if not (0.5 < top < 1 + _WRAP_GAP and left < width and far > 0):
            return False
        for number, line in enumerate(self.lines):
            if number not in (first, second) and line.polygon:
                x0, y0, x1, y1 = box(line.polygon)
                near = x0 < max(width, far) + 1 and x1 > min(0, left) - 1
                if near and 0 < (y0 + y1) / 2 < bottom and y1 - y0 < bottom:
                    return False
        return True

    def _parts(self, span: Span) -> Iterator[tuple[int, list[int]]]:
        """Yield each line that a span touches, with the indices of its characters but spaces."""
        start, end = span
        number = self.line_at(start)
        while self._starts[number] < end:
            offset, text = self._starts[number], self.lines[number].text
            within = range(max(0, start - offset), min(len(text), end - offset))
            yield number, [index for index in within if text[index] != " "]
            number += 1

    def _places_in(self, number: int) -> Sequence[Polygon]:
        if number not in self._places:
            line = self.lines[number]
            self._places[number] = line.character_polygons or _estimated_places(line)
        return self._places[number]


def corners(polygon: Polygon) -> Corners:
    """Round a polygon to whole pixels."""
    return [(round(x), round(y)) for x, y in polygon]


def _outline(places: Sequence[Polygon]) -> Polygon:
    """Return four corners around characters in a straight row, and else their convex hull."""
    first, middle, last = places[0], places[len(places) // 2], places[-1]
    start = complex(*first[0])
    along = complex(*last[1]) - start
    if along:
        # These are lengths along the word and across it, as shares of its width.
        first_width = (complex(*first[1]) - start) / along
        height = (complex(*first[3]) - start) / along
        bend = (complex(*middle[0]) - start) / along
        slant = abs(height.real) + abs(bend.imag) / _STRAIGHT
        if first_width.real >= 0 and slant <= height.imag:
            return first[0], last[1], last[2], first[3]
    hull = cv2.convexHull(np.array(places, np.float32).reshape(-1, 2))
    return tuple((x, y) for x, y in hull.reshape(-1, 2).tolist())


def _estimated_places(line: TextLine) -> list[Polygon]:
    """Share out a line's four corners among its characters."""
    top_left, top_right, bottom_right, bottom_left = np.array(line.polygon, float)
    ends = np.cumsum([0, *map(_usual_width, line.text)])
    shares = ends[:, None] / ends[-1]
    top = (top_left + shares * (top_right - top_left)).tolist()
    bottom = (bottom_left + shares * (bottom_right - bottom_left)).tolist()
    return [(top[n], top[n + 1], bottom[n + 1], bottom[n]) for n in range(len(line.text))]


def _usual_width(character: str) -> float:
    if unspaced(character):
        return 1.0
    if character in _NARROW:
        return 0.3
    if character in _WIDE:
        return 0.9
    return 0.7 if character.isupper() else 0.57
