"""Find rows of letters without a network, whichever way they run or bend.

A *blob* is a connected area that is lighter, or darker, than what is around it. A *chain* is a
smooth row of blobs of about one size. The detector misses some small or bent lines, and these
usually show as chains.
"""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.search.components import components
from glyphgate.read.ppocr.search.tuning import TUNING

_MOST_BLOBS = 1500  # of one kind; the smallest are left out
_MOST_POINTS = 100  # of one blob, to fit a curve to
_SHORTEST = 3  # blobs in a chain


class Blobs:
    """The light blobs of an image, or the dark ones."""

    def __init__(self, image: Pixels, mask: NDArray[np.uint8]) -> None:
        self._image = image
        found = components(mask, connectivity=4)
        sizes = (found.boxes[:, 2:] - found.boxes[:, :2]).max(axis=1)
        solid = found.areas > TUNING.least_fill * sizes**2
        kept = np.flatnonzero((sizes >= TUNING.least_blob) & solid)
        largest_first = kept[np.argsort(-sizes[kept], kind="stable")]
        self._labels, self._names, self.boxes, areas = found.those(largest_first[:_MOST_BLOBS])
        widths, heights = (self.boxes[:, 2:] - self.boxes[:, :2]).T
        # Upright, and neither a solid shape nor a thin frame.
        fill = areas / (widths * heights)
        self.letter_shaped = (
            (widths < heights) & (fill > TUNING.letter_fill[0]) & (fill < TUNING.letter_fill[1])
        )

    def points(self, index: int) -> NDArray[np.float64]:
        """Return the x and y of a sample of a blob's pixels."""
        left, top, right, bottom = self.boxes[index].tolist()
        inside = self._labels[top:bottom, left:right] == self._names[index]
        points = np.argwhere(inside)[:, ::-1] + np.array([left + 0.5, top + 0.5])
        return np.asarray(points[:: 1 + len(points) // _MOST_POINTS], float)

    @cached_property
    def colours(self) -> NDArray[np.float32]:
        """The mean colour of each blob, from every other pixel of every other row."""
        every_other = self._labels[::2, ::2].ravel()
        inside = np.flatnonzero(every_other > 0)
        rows, columns = np.divmod(inside, (self._labels.shape[1] + 1) // 2)
        pixels = self._image.reshape(-1, 3).take(2 * (rows * self._image.shape[1] + columns), 0)
        labels = every_other[inside].astype(np.intp)
        length = self._names.max(initial=0) + 1
        sums = [np.bincount(labels, channel, length)[self._names] for channel in pixels.T]
        counts = np.bincount(labels, minlength=length)[self._names].clip(1)
        return np.asarray(np.column_stack(sums) / counts[:, None], np.float32)

    @cached_property
    def chains(self) -> list[list[int]]:
        """The indices of each chain's blobs, in their order along it."""
        middles = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        centres = [complex(x, y) for x, y in middles.tolist()]
        chain_of = {index: [index] for index in range(len(centres))}  # only by a chain's two ends
        for a, b in self._neighbours():
            if a not in chain_of or b not in chain_of or chain_of[a] is chain_of[b]:
                continue
            first = chain_of[a] if chain_of[a][-1] == a else chain_of[a][::-1]
            second = chain_of[b] if chain_of[b][0] == b else chain_of[b][::-1]
            if _join_smoothly([centres[n] for n in first[-4:]], [centres[n] for n in second[:4]]):
                del chain_of[a], chain_of[b]
                chain_of[first[0]] = chain_of[second[-1]] = first + second
        return [
            chain for end, chain in chain_of.items() if end == chain[0] and len(chain) >= _SHORTEST
        ]

    def _neighbours(self) -> Iterator[tuple[int, int]]:
        """Yield the pairs of blobs that could be neighbouring letters, the closest first."""
        boxes = self.boxes.astype(np.float32)
        x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
        sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
        # Blobs are sorted by size, so in the upper triangle the first of a pair is the larger.
        squared = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
        a, b = np.nonzero(np.triu(squared < (TUNING.chain_pitch * sizes[:, None]) ** 2, 1))
        pitches = np.sqrt(squared[a, b]) / sizes[a]
        alike = (sizes[a] < TUNING.chain_spread * sizes[b]) & (pitches > 0.2)
        alike &= abs(self.colours[a] - self.colours[b]).max(axis=1) < TUNING.chain_colour
        order = np.argsort((pitches * np.sqrt(sizes[a] / sizes[b]))[alike], kind="stable")
        return zip(a[alike][order].tolist(), b[alike][order].tolist(), strict=True)


def light_and_dark_blobs(image: Pixels) -> list[Blobs]:
    """Split the pixels near each strong edge at the middle of the grey levels around them."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    window = np.ones((TUNING.blob_window, TUNING.blob_window), np.uint8)
    above = cv2.subtract(grey, cv2.erode(grey, window))
    below = cv2.subtract(cv2.dilate(grey, window), grey)
    contrasting = cv2.add(above, below) >= TUNING.blob_contrast
    light = above > below
    return [Blobs(image, (contrasting & side).view(np.uint8)) for side in (light, ~light)]


def _join_smoothly(first: list[complex], second: list[complex]) -> bool:
    """Whether one row of centres goes on in the direction of another."""
    link = second[0] - first[-1]
    directions = [row[-1] - row[0] for row in (first, second) if len(row) > 1]
    return all(
        (link * direction.conjugate()).real > TUNING.straightness * abs(link * direction)
        for direction in directions
    )
