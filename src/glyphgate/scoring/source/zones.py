"""Say which line of the source each word of the output stands in the place of."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glyphgate.metrics.characters import UNSPACED
from glyphgate.metrics.units import Span
from glyphgate.read.lines import Polygon
from glyphgate.scoring.layout import Layout

Size = tuple[int, int]
Fit = tuple[float, float]  # a zoom and a shift along one axis

_PIECE = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
# A word is near a line if it is within this many of the line's heights, or else within this share
# of the picture, so that small print may move as far as large.
_NEAR_HEIGHTS = 1.0
_NEAR_SHARE = 0.04
_MOST_DRIFT = 0.1  # how far all text may be shifted or zoomed together, as a share of the picture
_MOST_ANCHORS = 60
_IN_PLACE = 0.01  # a mapping fits a word that it misses by at most this share of the picture


class Piece(NamedTuple):
    """A word, or a character of a script without spaces."""

    span: Span
    centre: complex | None
    height: float


def pieces_of(layout: Layout) -> list[Piece]:
    pieces = []
    for match in _PIECE.finditer(layout.text):
        first = layout.polygon((match.start(), match.start() + 1))
        height = abs(complex(*first[-1]) - complex(*first[0])) if first else 0
        pieces.append(Piece(match.span(), centre_of(layout.polygon(match.span())), max(1, height)))
    return pieces


def centre_of(polygon: Polygon | Sequence[tuple[int, int]] | None) -> complex | None:
    return sum(complex(*corner) for corner in polygon) / len(polygon) if polygon else None


def near(heights: ArrayLike, size: Size) -> NDArray[np.float64]:
    """Return how many pixels from a line of each height still count as its place."""
    return np.asarray(np.maximum(np.multiply(_NEAR_HEIGHTS, heights), _NEAR_SHARE * max(size)))


class Zones:
    """The surroundings of each line of a source.

    The output may have another size, to which it was stretched, padded or cropped. A model may
    also shift or zoom the whole picture a little.
    """

    def __init__(self, source: Layout, size: Size, output: Layout, output_size: Size) -> None:
        self._size = size
        self._output_size = output_size
        corners = np.array([[complex(*xy) for xy in line.polygon or ()] for line in source.lines])
        corners = corners.reshape(-1, 4)
        along = corners[:, 1] - corners[:, 0]
        self._centres = corners.mean(axis=1)
        self._directions = np.exp(1j * np.angle(along))
        self._widths = np.abs(along)
        self._heights = np.maximum(1, np.abs(corners[:, 3] - corners[:, 0]))
        # A curved line leaves the rectangle around it, so its words mark its place too.
        words = pieces_of(source)
        self._word_centres = np.array([word.centre for word in words], complex)
        self._word_heights = np.array([word.height for word in words])
        self._word_lines = np.array([source.line_at(word.span[0]) for word in words], int)
        self.pieces = pieces_of(output)
        self._fits = self._mapping(_unique(source.text, words), _unique(output.text, self.pieces))

    def height_of(self, line: int) -> float:
        """Return the height of a source line's outline, in the output's pixels."""
        return float(self._heights[line] / self._fits[1][0])

    def in_source(self, point: complex) -> complex:
        """Return the place in the source of a point of the output."""
        (x_zoom, x_shift), (y_zoom, y_shift) = self._fits
        return complex(point.real * x_zoom + x_shift, point.imag * y_zoom + y_shift)

    def in_output(self, point: complex) -> complex:
        """Return the place in the output of a point of the source."""
        (x_zoom, x_shift), (y_zoom, y_shift) = self._fits
        return complex((point.real - x_shift) / x_zoom, (point.imag - y_shift) / y_zoom)

    def line_at(self, point: complex, longer: Mapping[int, float]) -> int | None:
        """Return the nearest line to a point of the output, or None if it is near to none.

        `longer` says by how many of their heights some lines may have grown.
        """
        if not len(self._centres):
            return None
        along, across = self._offsets(point)
        margins = near(self._heights, self._size)
        beyond_end = np.maximum(0, along - self._widths / 2)
        reach = margins.copy()
        for line, heights in longer.items():
            reach[line] += heights * self._heights[line]
        is_near = (beyond_end <= reach) & (across - self._heights / 2 <= margins)
        # A word that lies within a line's outline belongs to it, and not to a taller one beside it.
        outside = np.hypot(beyond_end, np.maximum(0, across - self._heights / 2))
        distance = np.where(is_near, outside + across / self._heights, np.inf)
        distance = np.minimum(distance, self._to_words(point))
        return int(distance.argmin()) if np.isfinite(distance).any() else None

    def is_within(self, point: complex, line: int) -> bool:
        """Whether a point of the output lies inside the outline of a line of the source."""
        along, across = self._offsets(point)
        half_height = self._heights[line] / 2
        is_along = along[line] <= self._widths[line] / 2 + half_height
        return bool((is_along and across[line] <= half_height) or self._to_words(point)[line] < 0.5)

    def _to_words(self, point: complex) -> NDArray[np.float64]:
        """Return how far a point is from each line's nearest word, in heights. Over 1 is inf."""
        to_words = np.abs(self._word_centres - self.in_source(point)) / self._word_heights
        to_lines = np.full(len(self._centres), np.inf)
        np.minimum.at(to_lines, self._word_lines, np.where(to_words <= 1, to_words, np.inf))
        return to_lines

    def _offsets(self, point: complex) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return how far a point is from each line's centre, along that line and across it."""
        offsets = (self.in_source(point) - self._centres) / self._directions
        return np.abs(offsets.real), np.abs(offsets.imag)

    def _mapping(self, before: Mapping[str, complex], after: Mapping[str, complex]) -> list[Fit]:
        """Map each axis of the output to the source, by the words that stand once in both."""
        words = [word for word in before if word in after]
        words = words[:: len(words) // _MOST_ANCHORS + 1]
        wanted = np.array([(before[word].real, before[word].imag) for word in words]).reshape(-1, 2)
        found = np.array([(after[word].real, after[word].imag) for word in words]).reshape(-1, 2)
        size, output_size = np.array(self._size), np.array(self._output_size)

        def resized(scale: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.asarray((found - output_size / 2) * scale + size / 2)

        scale = stretched = size / output_size
        if words:
            padded, cropped = np.full(2, stretched.max()), np.full(2, stretched.min())
            scale = min(
                (stretched, padded, cropped),
                key=lambda each: np.median(np.hypot(*(resized(each) - wanted).T)),
            )
        plain, fitted = [], []
        for axis, offset in enumerate((size - output_size * scale) / 2):
            zoom, shift = _fit(resized(scale)[:, axis], wanted[:, axis], size[axis])
            plain.append((scale[axis], offset))
            fitted.append((zoom * scale[axis], zoom * offset + shift))

        def in_place(fits: list[Fit]) -> int:
            zooms, shifts = np.transpose(fits)
            misses = np.hypot(*(found * zooms + shifts - wanted).T)
            return int((misses <= _IN_PLACE * size.max()).sum())

        # Where there are few words, two or three that stand elsewhere can sway a median.
        return max(fitted, plain, key=in_place)


def _unique(text: str, pieces: Sequence[Piece]) -> dict[str, complex]:
    words = [text[slice(*piece.span)] for piece in pieces]
    times = Counter(words)
    return {
        word: piece.centre
        for word, piece in zip(words, pieces, strict=True)
        if times[word] == 1 and piece.centre is not None
    }


def _fit(found: NDArray[np.float64], wanted: NDArray[np.float64], side: int) -> Fit:
    """Fit a line by medians, which words that have moved alone do not sway."""
    if not len(found):
        return 1.0, 0.0
    runs, rises = found[:, None] - found, wanted[:, None] - wanted
    far_apart = runs > side / 4
    zoom = float(np.median(rises[far_apart] / runs[far_apart])) if far_apart.any() else 1.0
    if abs(zoom - 1) > _MOST_DRIFT:
        zoom = 1.0
    shift = float(np.median(wanted - zoom * found))
    middle_moves = abs((zoom - 1) * side / 2 + shift)
    return (zoom, shift) if middle_moves <= _MOST_DRIFT * side else (1.0, 0.0)
