"""The marks on an image, whatever they are: where text can be, and how large it would be."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, connected_groups

Boxes = NDArray[np.int32]  # rows of left, top, right, bottom

_FAINTEST = 8  # grey levels of an edge on a ground without noise
_SPECK = 5  # pixels
_MOST = 4000  # marks; more are a texture, or a page so full that one look must do
_SIMPLE = 12  # pixels of edge for each of a mark's perimeter: an intricate Han character has less


def extent(boxes: Boxes) -> Boxes:
    """The box around some boxes."""
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def sizes(boxes: Boxes) -> NDArray[np.float64]:
    """About the height of each mark's letters, of which several may have run together."""
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    return np.asarray(
        np.maximum(height, np.minimum(width, 1.5 * height) * (width < 2.5 * height)).clip(
            width / 12
        ),
        float,
    )


def alike(boxes: Boxes) -> bool:
    """Whether most marks are of one size, as the letters of a text are and those of art are not."""
    low, middle, high = np.percentile(sizes(boxes), [25, 50, 90])
    return bool(high < 2.5 * middle and low > 0.45 * middle)


class Ink:
    """Connected edges. On a plain ground each is about a letter.

    With `strong`, only the image's strongest edges count, which finds letters on a texture.
    """

    def __init__(self, image: Pixels, strong: bool = False) -> None:
        steps = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        red, green, blue = cv2.split(steps)
        strength = np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)
        noise = float(np.percentile(strength[::4, ::4], 30))
        least = max(_FAINTEST + 3 * noise, strong * 0.45 * float(strength.max()))
        self._edges = (strength > int(least)).view(np.uint8)
        stats = cv2.connectedComponentsWithStats(self._edges)[2][1:].astype(np.int32)
        stats = stats[stats[:, 2:4].max(axis=1) >= _SPECK]
        boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
        # On a busy image, faint text may have no mark, and a mark may be anything.
        self.busy = len(boxes) > _MOST or (noise > _FAINTEST and not strong)
        self.plain = not self.busy and bool(
            (stats[:, 4] <= 2 * _SIMPLE * stats[:, 2:4].sum(axis=1)).all()
        )
        self.marks: Boxes = boxes if len(boxes) > _MOST else _without_holes(boxes)

    def points(self, marks: Boxes) -> list[NDArray[np.float64]]:
        """The pixels of each of some marks, as x and y."""
        found = []
        for left, top, right, bottom in marks.tolist():
            _, labels, stats, _ = cv2.connectedComponentsWithStats(
                self._edges[top:bottom, left:right]
            )
            own = 1 + (stats[1:, 2] * stats[1:, 3]).argmax()  # its neighbours reach into its box
            found.append(np.argwhere(labels == own)[:, ::-1] + np.array([left, top], float))
        return found


def within(marks: Boxes, quads: Sequence[Quad], snug: float = np.inf) -> NDArray[np.bool_]:
    """Which marks lie in one of the lines. One over `snug` times as thick does not count."""
    middles, spans = (marks[:, :2] + marks[:, 2:]) / 2, marks[:, 2:] - marks[:, :2]
    found = np.zeros(len(marks), bool)
    for quad in quads:
        axes = quad[[1, 3]] - quad[0]
        along = (middles - quad[0]) @ axes.T / np.maximum(1e-6, (axes * axes).sum(axis=1))
        thickness = np.hypot(*axes.T).min()
        # One that is thicker than the line is a frame, or a larger letter.
        own = ((along >= 0) & (along <= 1)).all(axis=1) & (spans.min(axis=1) <= 1.3 * thickness)
        if own.any() and thickness <= snug * np.percentile(spans[own].max(axis=1), 80):
            found |= own
    return found


def _without_holes(boxes: Boxes) -> Boxes:
    """The inside of a large O has an edge of its own. A frame holds more, or smaller things."""
    spans = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    kept = np.ones(len(boxes), bool)
    for n in np.flatnonzero(spans > 24):
        held = (boxes[:, :2] > boxes[n, :2]).all(axis=1) & (boxes[:, 2:] < boxes[n, 2:]).all(axis=1)
        if held.sum() <= 4:
            kept &= ~(held & (spans > spans[n] / 7))
    return boxes[kept]


def clusters(boxes: Boxes) -> Iterator[list[int]]:
    """The places of marks that are near each other for their size, the most numerous first."""
    reach = sizes(boxes)
    gaps = np.maximum(boxes[:, None, :2] - boxes[:, 2:], boxes[:, :2] - boxes[:, None, 2:]).max(
        axis=2
    )
    small, large = np.minimum.outer(reach, reach), np.maximum.outer(reach, reach)
    yield from sorted(
        connected_groups((gaps <= 1.5 * small) & (large < 4 * small)), key=len, reverse=True
    )
