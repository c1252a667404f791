"""Find the connected areas of a mask, with the box and the size of each."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray


class Components(NamedTuple):
    """Some connected areas. All fields but `labels` have one row for each."""

    labels: NDArray[np.int32]  # for each pixel, the number of its area, or 0 if it is in none
    numbers: NDArray[np.intp]
    boxes: NDArray[np.int32]  # left, top, right, bottom
    areas: NDArray[np.intp]  # in pixels

    def those(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> "Components":
        """Keep the areas that a mask or an array of indices chooses."""
        return Components(self.labels, self.numbers[chosen], self.boxes[chosen], self.areas[chosen])


def components(mask: NDArray[np.uint8], connectivity: int) -> Components:
    """Return the connected areas of the ones in a mask of zeros and ones.

    They are measured by their horizontal runs of pixels. OpenCV's own statistics visit every pixel,
    which takes twice as long.
    """
    count, labels = cv2.connectedComponents(mask, connectivity=connectivity)
    framed = cv2.copyMakeBorder(mask, 0, 0, 1, 1, cv2.BORDER_CONSTANT)
    flat = framed.ravel()
    starts, ends = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T
    rows, lefts = np.divmod(starts, framed.shape[1])
    lengths = ends - starts
    indices = labels[rows, lefts].astype(np.intp) - 1
    lows = np.full((2, count - 1), max(mask.shape))
    highs = np.zeros_like(lows)
    for axis, (low, high) in enumerate([(lefts, lefts + lengths), (rows, rows + 1)]):
        np.minimum.at(lows[axis], indices, low)
        np.maximum.at(highs[axis], indices, high)
    return Components(
        labels=np.asarray(labels, np.int32),
        numbers=np.arange(1, count),
        boxes=np.column_stack([*lows, *highs]).astype(np.int32),
        areas=np.bincount(indices, lengths, count - 1).astype(np.intp),
    )
