"""Find the marks on an image without a network. They show where text may be, and its size."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import connected_groups
from glyphgate.read.ppocr.search.components import Components, components
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING

Boxes = NDArray[Any]  # rows of left, top, right, bottom

_SMALLEST_MARK = 5  # in pixels; anything smaller is a speck
_MOST_MARKS = 4000  # more than this are a texture, or a page so full that one look must do


def bounding_box(boxes: Boxes) -> Boxes:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def letter_sizes(boxes: Boxes) -> NDArray[np.float64]:
    """Estimate the height of each mark's letters. One mark may be several letters that touch."""
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    # The width says something about the size only if the mark is narrow enough to be one letter.
    by_width = np.where(width < 2.5 * height, np.minimum(width, 1.5 * height), 0)
    return np.asarray(np.maximum(height, by_width).clip(width / 12), float)


def similar_in_size(boxes: Boxes) -> bool:
    """Whether most marks have about the same size. Letters do, and the shapes in artwork do not."""
    low, median, high = np.percentile(letter_sizes(boxes), [25, 50, 90])
    return bool(max(high / median, median / low) < TUNING.size_spread)


class Marks:
    """The connected groups of the edge pixels that are stronger than a threshold."""

    def __init__(self, strength: NDArray[np.uint8], threshold: float) -> None:
        self._strength = strength
        self._threshold = threshold

    @cached_property
    def _components(self) -> Components:
        found = components((self._strength > int(self._threshold)).view(np.uint8), connectivity=8)
        return found.those((found.boxes[:, 2:] - found.boxes[:, :2]).max(axis=1) >= _SMALLEST_MARK)

    @property
    def simple(self) -> bool:
        """Whether there are few enough marks, and each is simple enough, to be letters."""
        boxes, areas = self._components.boxes, self._components.areas
        perimeters = 2 * (boxes[:, 2:] - boxes[:, :2]).sum(axis=1)
        too_dense = areas > TUNING.most_edge_density * perimeters
        return len(boxes) <= _MOST_MARKS and not too_dense.any()

    @cached_property
    def marks(self) -> Boxes:
        boxes = self._components.boxes
        return boxes if len(boxes) > _MOST_MARKS else _without_holes(boxes)


class Ink(Marks):
    """The marks of an image. On a plain background, each mark is roughly one letter."""

    def __init__(self, image: Pixels) -> None:
        gradient = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        red, green, blue = cv2.split(gradient)
        strength = np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)
        noise = float(np.percentile(strength[::4, ::4], 30))
        super().__init__(strength, TUNING.faintest_edge + 3 * noise)
        # In a picture that is not plain, faint text may have no mark, and a mark may be anything.
        self.plain = noise <= TUNING.faintest_edge and self.simple

    @property
    def is_blank(self) -> bool:
        return not len(self._components.boxes)

    @cached_property
    def strong(self) -> Marks:
        """The marks of the strongest edges alone, which finds letters on a texture."""
        threshold = max(self._threshold, TUNING.strong_edge * float(self._strength.max()))
        return Marks(self._strength, threshold)

    @cached_property
    def is_lettering(self) -> bool:
        """Whether the image seems to have nothing but letters of one size, on a plain ground."""
        return self.plain and len(self.marks) > 0 and similar_in_size(self.marks)

    @property
    def is_page(self) -> bool:
        return self.is_lettering and len(self.marks) >= TUNING.page_marks


def within(
    marks: Boxes, lines: Sequence[Strip], most_thickness: float = np.inf, reach: float = 1.3
) -> NDArray[np.bool_]:
    """Return a mask of the marks that lie in any of the lines.

    A mark does not count if it is more than `reach` times as thick as the line. A whole line does
    not count if it is more than `most_thickness` times as thick as four fifths of its marks.
    """
    if not len(lines) or not len(marks):
        return np.zeros(len(marks), bool)
    cells = np.concatenate([line.cells for line in lines])
    centres = (marks[:, :2] + marks[:, 2:]).astype(np.float32) / 2
    widths, heights = (marks[:, 2:] - marks[:, :2]).T
    inside = np.ones((len(cells), len(marks)), bool)  # a row for each cell
    axes = cells[:, [1, 3]] - cells[:, :1]
    lengths = np.linalg.norm(axes, axis=2).clip(1e-3)
    for axis, length in zip(axes.swapaxes(0, 1), lengths.T[..., None], strict=True):
        along = axis @ centres.T - (axis * cells[:, 0]).sum(axis=1, keepdims=True)
        inside &= (along >= 0) & (along <= length**2)
    thickness = np.array([line.thickness for line in lines for _ in line.cells])
    # A mark that is thicker than the line is a frame, or a larger letter.
    inside &= np.minimum(widths, heights) <= reach * thickness[:, None]
    if most_thickness < np.inf:
        fill_it = inside & (np.maximum(widths, heights) * most_thickness >= thickness[:, None])
        inside &= 5 * fill_it.sum(axis=1, keepdims=True) >= inside.sum(axis=1, keepdims=True)
    return np.asarray(inside.any(axis=0))


def _without_holes(boxes: Boxes) -> Boxes:
    """Drop the marks that are only the inner edge of a large letter, such as an O.

    The contents of a frame are kept: they are more numerous, or much smaller than the frame.
    """
    spans = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    kept = np.ones(len(boxes), bool)
    for n in np.flatnonzero(spans > 24):
        held = (boxes[:, :2] > boxes[n, :2]).all(axis=1) & (boxes[:, 2:] < boxes[n, 2:]).all(axis=1)
        if held.sum() <= 4:
            kept &= ~(held & (spans > spans[n] / 7))
    return boxes[kept]


def clusters(boxes: Boxes) -> Iterator[list[int]]:
    """Yield the indices of each group of marks that are close for their size, largest first."""
    sizes = letter_sizes(boxes)
    gaps = np.maximum(boxes[:, None, :2] - boxes[:, 2:], boxes[:, :2] - boxes[:, None, 2:])
    smaller = np.minimum.outer(sizes, sizes)
    larger = np.maximum.outer(sizes, sizes)
    linked = (gaps.max(axis=2) <= TUNING.letter_gap * smaller) & (larger < 4 * smaller)
    yield from sorted(connected_groups(linked), key=len, reverse=True)
