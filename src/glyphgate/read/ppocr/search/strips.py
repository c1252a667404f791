"""A strip says which pixels the recogniser reads as one line, and where they are in the image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, box_quad
from glyphgate.read.ppocr.search.tuning import TUNING

Quads = NDArray[np.float32]  # any number of `Quad`s


@dataclass(frozen=True, eq=False)
class Strip:
    """Cells of the image that are brought to one height and laid side by side.

    A straight line has one cell. An arc has many short ones, and spaced or stacked letters have one
    each. A cell's corners start at the text's own top left, so they also give its direction.
    """

    cells: Quads
    heat: float = 0.0  # the detector's confidence, or 0 if it did not outline this strip
    needs: float = 0.0  # the confidence that a reading of it needs to be considered
    turned: bool = False  # whether it was turned from the direction in which it was found

    @cached_property
    def _sizes(self) -> NDArray[np.float32]:
        """The width and the height of each cell, through its middle."""
        a, b, c, d = self.cells.swapaxes(0, 1)
        axes = np.stack([b - a + c - d, d - a + c - b], axis=1) / 2
        return np.asarray(np.linalg.norm(axes, axis=2).clip(1e-3), np.float32)

    @cached_property
    def length(self) -> float:
        return float(self._sizes[:, 0].sum())

    @cached_property
    def height(self) -> float:
        return float(self._sizes[:, 1].min())

    @cached_property
    def thickness(self) -> float:
        return min(self.length, self.height)

    @cached_property
    def area(self) -> float:
        return float(self._sizes.prod(axis=1).sum())

    @property
    def straight(self) -> bool:
        return len(self.cells) == 1

    @cached_property
    def box(self) -> NDArray[np.float32]:
        """The left, top, right and bottom of the whole strip."""
        return np.concatenate([self.cells.min(axis=(0, 1)), self.cells.max(axis=(0, 1))])

    @property
    def outline(self) -> Quad:
        """A straight strip's rectangle, or else a level box, as there is no single direction."""
        return self.cells[0] if self.straight else box_quad(self.box.tolist())

    @cached_property
    def core(self) -> "Strip":
        """The middle of the strip, which a neighbouring line does not reach."""
        margin = (TUNING.core - 1) / 2
        return self.grown(margin * self.thickness / self.height, margin)

    def quarter_turned(self, turns: int) -> "Strip":
        """Return a straight strip as it is read after some quarter turns counter-clockwise."""
        return replace(self, cells=np.roll(self.cells, -turns, axis=1), turned=True)

    def grown(self, ends: float, sides: float, shear: float = 0.0) -> "Strip":
        """Add margins at the ends, in thicknesses, and at the sides, in heights."""
        cells = self.cells.copy()
        down = cells[:, [3, 2]] - cells[:, [0, 1]]
        along = cells[:, 1] - cells[:, 0]
        along *= self.thickness / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-3)
        shift = along[:, None] * shear / 2 * self.straight - down * sides
        cells[:, [0, 1]] += shift
        cells[:, [3, 2]] -= shift
        cells[0, [0, 3]] -= along[0] * ends
        cells[-1, [1, 2]] += along[-1] * ends
        return replace(self, cells=cells)

    @cached_property
    def _edges(self) -> NDArray[np.float64]:
        """Where each cell begins, and where the last one ends, in line heights."""
        return np.concatenate([[0], (self._sizes[:, 0] / self._sizes[:, 1]).cumsum()])

    @property
    def aspect(self) -> float:
        """The strip's width over its height, when its cells are laid side by side."""
        return float(self._edges[-1])

    def pixels(self, image: Pixels, width: int, height: int) -> Pixels:
        """Cut out the cells, and join them into one upright line of the given size."""
        widths = np.diff(np.rint(self._edges * width / self.aspect)).astype(int).clip(1)
        pieces = []
        for cell, own_width, own_height in zip(self.cells, widths, self._sizes[:, 1], strict=True):
            # Large letters are cut at a multiple of the final size, and are then averaged down.
            factor = min(4, ceil(own_height / height - 0.25)) or 1
            size = (int(own_width) * factor, height * factor)
            # Corners lie on pixels' edges, and OpenCV counts from their centres.
            to_image = cv2.getPerspectiveTransform(box_quad((0, 0, *size)) - 0.5, cell - 0.5)
            flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            piece = cv2.warpPerspective(image, to_image, size, None, flags, cv2.BORDER_REPLICATE)
            pieces.append(cv2.resize(piece, (own_width, height), interpolation=cv2.INTER_AREA))
        return np.asarray(np.hstack(pieces), np.uint8)

    def places(self, spans: Sequence[tuple[float, float]]) -> Quads:
        """Return the corners in the image of some stretches, given as shares of the strip's width.

        Each stretch is placed in the cell that holds its middle.
        """
        edges = self._edges / self.aspect
        shares = np.array(spans).reshape(-1, 2)
        index = (np.searchsorted(edges, shares.mean(axis=1)) - 1).clip(0, len(self.cells) - 1)
        within = (shares - edges[index, None]) / np.diff(edges)[index, None]
        a, b, c, d = self.cells[index].swapaxes(0, 1)[:, :, None]
        top = a + (b - a) * within[..., None]
        bottom = d + (c - d) * within[..., None]
        return np.concatenate([top, bottom[:, ::-1]], axis=1).astype(np.float32)

    def shared_area(self, other: "Strip") -> float:
        """Return the area that two strips have in common."""
        lows, highs = self.cells.min(axis=1), self.cells.max(axis=1)
        near = (lows[:, None] < other.cells.max(axis=1)) & (
            highs[:, None] > other.cells.min(axis=1)
        )
        return sum(
            float(cv2.intersectConvexConvex(self.cells[i], other.cells[j])[0])
            for i, j in np.argwhere(near.all(axis=2)).tolist()
        )


def touching(strips: Sequence[Strip], others: Sequence[Strip]) -> NDArray[np.bool_]:
    """Return a matrix that says which of `strips` and of `others` have boxes that meet."""
    a, b = (np.array([strip.box for strip in some]).reshape(-1, 4) for some in (strips, others))
    return np.asarray(((a[:, None, :2] < b[:, 2:]) & (a[:, None, 2:] > b[:, :2])).all(axis=2))
