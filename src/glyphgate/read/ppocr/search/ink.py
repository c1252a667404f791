"""Find the marks on an image without a network. They show where text may be, and its size."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, connected_groups

Boxes = NDArray[np.int32]  # rows of left, top, right, bottom

_FAINTEST_EDGE = 8  # in grey levels, on a background without noise
_SMALLEST_MARK = 5  # in pixels; anything smaller is a speck
_MOST_MARKS = 4000  # more than this are a texture, or a page so full that one look must do
# The most edge pixels that a letter has for each pixel of its box's perimeter. Even an intricate
# Han character has fewer.
_MOST_EDGE_DENSITY = 12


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
    return bool(high < 2.5 * median and low > 0.45 * median)


class Ink:
    """The marks of an image. On a plain background, each mark is roughly one letter.

    With `strong`, only the image's strongest edges count, which finds letters on a texture.

    Attributes:
        marks: The box of each mark.
        busy: Whether the image is noisy or has very many marks. Faint text may then have no
            mark, and a mark may be anything.
        plain: Whether the image is not busy, and every mark is simple enough to be a letter.
    """

    def __init__(self, image: Pixels, strong: bool = False) -> None:
        gradient = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        red, green, blue = cv2.split(gradient)
        strength = np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)
        noise = float(np.percentile(strength[::4, ::4], 30))
        threshold = _FAINTEST_EDGE + 3 * noise
        if strong:
            threshold = max(threshold, 0.45 * float(strength.max()))
        self._edges = (strength > int(threshold)).view(np.uint8)
        # Each row has a mark's left, top, width, height and pixel count. Row 0 is the background.
        stats = cv2.connectedComponentsWithStats(self._edges)[2][1:].astype(np.int32)
        stats = stats[stats[:, 2:4].max(axis=1) >= _SMALLEST_MARK]
        boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
        too_many = len(boxes) > _MOST_MARKS
        simple = stats[:, 4] <= 2 * _MOST_EDGE_DENSITY * stats[:, 2:4].sum(axis=1)
        self.busy = too_many or (noise > _FAINTEST_EDGE and not strong)
        self.plain = not self.busy and bool(simple.all())
        self.marks: Boxes = boxes if too_many else _without_holes(boxes)

    def points(self, marks: Boxes) -> list[NDArray[np.float64]]:
        """Return the x and y of the pixels of each given mark."""
        points = []
        for left, top, right, bottom in marks.tolist():
            _, labels, stats, _ = cv2.connectedComponentsWithStats(
                self._edges[top:bottom, left:right]
            )
            # Neighbours may reach into the mark's box, so take the largest component.
            label = 1 + (stats[1:, 2] * stats[1:, 3]).argmax()
            points.append(np.argwhere(labels == label)[:, ::-1] + np.array([left, top], float))
        return points


def within(
    marks: Boxes, quads: Sequence[Quad], most_thickness: float = np.inf
) -> NDArray[np.bool_]:
    """Return a mask of the marks that lie in any of the lines that `quads` outline.

    A line is ignored if it is more than `most_thickness` times as thick as its marks are large.
    """
    centres = (marks[:, :2] + marks[:, 2:]) / 2
    spans = marks[:, 2:] - marks[:, :2]
    in_any = np.zeros(len(marks), bool)
    for quad in quads:
        axes = quad[[1, 3]] - quad[0]
        along = (centres - quad[0]) @ axes.T / np.maximum(1e-6, (axes * axes).sum(axis=1))
        thickness = np.hypot(*axes.T).min()
        # A mark that is thicker than the line is a frame, or a larger letter.
        inside = ((along >= 0) & (along <= 1)).all(axis=1) & (spans.min(axis=1) <= 1.3 * thickness)
        if not inside.any():
            continue
        if thickness <= most_thickness * np.percentile(spans[inside].max(axis=1), 80):
            in_any |= inside
    return in_any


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
    linked = (gaps.max(axis=2) <= 1.5 * smaller) & (larger < 4 * smaller)
    yield from sorted(connected_groups(linked), key=len, reverse=True)
