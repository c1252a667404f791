"""Unroll letters that follow an arc or a wave into a straight line.

A detector marks such text with a shapeless patch, so the path is fitted to the letters' own ink.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, box_quad

Array = NDArray[np.float64]
Offsets = NDArray[np.complexfloating]  # x + iy

# These are measured in line heights.
_GAP = 2.0  # a wider gap separates two lines on one circle
_MARGIN = 0.3  # added on every side of a line
_SHORTEST = 3  # a wave must be twice this long, and an arc half this long


class Path(NamedTuple):
    """The centre line of bent text, with one point for each pixel of its length."""

    points: Array
    reach: float  # how far the text extends to each side, in pixels

    def _parallels(self, offsets: Array) -> NDArray[np.float32]:
        """Return a copy of the path for each offset, shifted sideways by that many pixels."""
        along = np.gradient(self.points, axis=0)
        normals = along[:, ::-1] * (-1, 1) / np.hypot(*along.T)[:, None]
        return np.asarray(self.points + offsets[:, None, None] * normals, np.float32)

    def unrolled(self, image: Pixels) -> Pixels:
        """Return the pixels along the path as a straight strip."""
        where = self._parallels(np.arange(-self.reach, self.reach))
        strip = cv2.remap(image, where, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        return np.asarray(strip, np.uint8)

    def pieces(self) -> list[Quad]:
        """Return short straight pieces that together cover the text."""
        steps = np.linspace(0, len(self.points) - 1, 2 + int(len(self.points) / self.reach / 2))
        upper, lower = self._parallels(np.array([-self.reach, self.reach]))[:, steps.astype(int)]
        return list(np.stack([upper[:-1], upper[1:], lower[1:], lower[:-1]], axis=1))

    def box(self) -> Quad:
        """Return a bounding box. It is level, since bent text has no single direction."""
        corners = np.concatenate(self.pieces())
        return box_quad([*corners.min(axis=0), *corners.max(axis=0)])


def paths(marks: list[Array]) -> Iterator[Path]:
    """Yield the bent lines that a group of marks may form. Each mark is given as its pixels.

    A wave and a circle are both fitted, and judged by how thin a band around each holds the ink.
    """
    points = np.concatenate(marks)
    middle = points.mean(axis=0)
    # The wave is fitted along the ink's principal axis, which is made to point to the right.
    along = np.linalg.eigh(np.cov((points - middle).T))[1][:, 1]
    if along[0] < 0:
        along *= -1
    axes = np.array([along, along[::-1] * (-1, 1)])
    x, y = ((points - middle) @ axes.T).T
    wave = np.polynomial.Polynomial.fit(x, y, 6)
    shift, wave_height = _band(y - wave(x))
    centre, ring = _fit_ring(marks)
    _, ring_height = _band(np.abs(ring))
    _, straight_height = _band(y)
    if min(wave_height, ring_height) > 0.62 * straight_height:
        return  # a rectangle holds the marks nearly as well
    if ring_height < 1.15 * wave_height:
        yield from _arcs(centre, ring)
    elif np.ptp(x) > 2 * _SHORTEST * wave_height:
        steps = np.linspace(x.min() - _MARGIN * wave_height, x.max() + _MARGIN * wave_height, 400)
        curve = np.column_stack([steps, shift + wave(steps.clip(x.min(), x.max()))]) @ axes + middle
        # Resample the curve, so that its points are one pixel apart.
        lengths = np.concatenate([[0], np.hypot(*np.diff(curve, axis=0).T).cumsum()])
        even = [np.interp(np.arange(lengths[-1]), lengths, axis) for axis in curve.T]
        yield Path(np.column_stack(even), (0.5 + _MARGIN) * wave_height)


def _fit_ring(marks: list[Array]) -> tuple[complex, Offsets]:
    """Fit a circle to the marks. Return its centre, and their pixels as offsets from the centre.

    Marks that lie well inside the circle are left out, since they are the middle of a badge.
    """
    for _ in range(2):
        points = np.concatenate(marks) @ (1, 1j)
        centre = _fit_centre(points[:: 1 + len(points) // 2000])
        radius = np.median(abs(points - centre))
        marks = [mark for mark in marks if abs(mark @ (1, 1j) - centre).max() > 0.8 * radius]
    return centre, np.concatenate(marks) @ (1, 1j) - centre


def _fit_centre(points: Offsets) -> complex:
    """Return the centre of the circle that fits the points best, by least squares."""
    centred = points - points.mean()
    ones = np.ones(len(centred))
    x, y, _ = np.linalg.lstsq(
        np.column_stack([2 * centred.real, 2 * centred.imag, ones]), abs(centred) ** 2
    )[0]
    centre = complex(x, y)
    # For a short arc of thick letters, that first guess lies too near the arc, so refine it.
    for _ in range(8):
        direction = (centred - centre) / abs(centred - centre).clip(1e-6)
        x, y, _ = np.linalg.lstsq(
            np.column_stack([direction.real, direction.imag, ones]), abs(centred - centre)
        )[0]
        centre += complex(x, y)
    return centre + complex(points.mean())


def _arcs(centre: complex, ring: Offsets) -> Iterator[Path]:
    """Split the ink on a circle into lines at its gaps, and yield a path for each.

    A badge has two lines on one circle, and the lower one runs the other way round.
    """
    radius, height = _band(np.abs(ring))
    ring = ring[np.argsort(np.angle(ring))]
    gaps = np.diff(np.angle(ring), append=np.angle(ring[0]) + 2 * np.pi)
    first = int(gaps.argmax()) + 1  # start after the widest gap
    ring = np.roll(ring, -first)
    gaps = np.roll(gaps, -first)[:-1]
    runs = np.split(ring, np.flatnonzero(gaps * radius > _GAP * height) + 1)
    if len(runs) == 1 and gaps.sum() > 1.4 * np.pi:
        # Text that fills most of the circle may be two lines, so also try it as two.
        runs += np.split(ring, [gaps.argmax() + 1])
    for run in runs:
        radius, height = _band(np.abs(run))
        angles = np.unwrap(np.angle(run))
        slack = _MARGIN * height / radius
        if radius > height and np.ptp(angles) * radius > _SHORTEST * height / 2:
            steps = np.arange(angles[0] - slack, angles[-1] + slack, 1 / radius)
            if np.sin(steps).mean() > 0.3:  # the line is on the lower part of the circle
                steps = steps[::-1]
            points = centre + radius * np.exp(1j * steps)
            yield Path(np.column_stack([points.real, points.imag]), (0.5 + _MARGIN) * height)


def _band(offsets: Array) -> tuple[float, float]:
    """Return the middle and the height of the band that holds nearly all of the offsets."""
    low, high = np.percentile(offsets, [0.5, 99.5]).tolist()
    return (low + high) / 2, max(4, high - low)
