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

# In heights of the line.
_GAP = 2.0  # between two lines on one circle
_MARGIN = 0.3
_SHORTEST = 3


class Path(NamedTuple):
    """The middle of a bent line, a point for each pixel of its length."""

    points: Array
    reach: float  # of the line to each side

    def _across(self, offsets: Array) -> NDArray[np.float32]:
        along = np.gradient(self.points, axis=0)
        normals = along[:, ::-1] * (-1, 1) / np.hypot(*along.T)[:, None]
        return np.asarray(self.points + offsets[:, None, None] * normals, np.float32)

    def unrolled(self, image: Pixels) -> Pixels:
        where = self._across(np.arange(-self.reach, self.reach))
        strip = cv2.remap(image, where, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        return np.asarray(strip, np.uint8)

    def pieces(self) -> list[Quad]:
        """The line as short straight pieces."""
        steps = np.linspace(0, len(self.points) - 1, 2 + int(len(self.points) / self.reach / 2))
        upper, lower = self._across(np.array([-self.reach, self.reach]))[:, steps.astype(int)]
        return list(np.stack([upper[:-1], upper[1:], lower[1:], lower[:-1]], axis=1))

    def box(self) -> Quad:
        """Level, since a bent line runs no one way."""
        corners = np.concatenate(self.pieces())
        return box_quad([*corners.min(axis=0), *corners.max(axis=0)])


def paths(marks: list[Array]) -> Iterator[Path]:
    """The ways in which some marks, each given by its pixels, may be bent lines."""
    points = np.concatenate(marks)
    middle = points.mean(axis=0)
    along = np.linalg.eigh(np.cov((points - middle).T))[1][:, 1]
    along *= 1 if along[0] >= 0 else -1
    axes = np.array([along, along[::-1] * (-1, 1)])
    x, y = ((points - middle) @ axes.T).T
    wave = np.polynomial.Polynomial.fit(x, y, 6)
    shift, wave_height = _band(y - wave(x))
    centre, ring = _ring(marks)
    ring_height, straight_height = _band(np.abs(ring))[1], _band(y)[1]
    if min(wave_height, ring_height) > 0.62 * straight_height:
        return  # a rectangle holds them nearly as well
    if ring_height < 1.15 * wave_height:
        yield from _arcs(centre, ring)
    elif np.ptp(x) > 2 * _SHORTEST * wave_height:
        steps = np.linspace(x.min() - _MARGIN * wave_height, x.max() + _MARGIN * wave_height, 400)
        curve = np.column_stack([steps, shift + wave(steps.clip(x.min(), x.max()))]) @ axes + middle
        lengths = np.concatenate([[0], np.hypot(*np.diff(curve, axis=0).T).cumsum()])
        even = [np.interp(np.arange(lengths[-1]), lengths, axis) for axis in curve.T]
        yield Path(np.column_stack(even), (0.5 + _MARGIN) * wave_height)


def _ring(marks: list[Array]) -> tuple[complex, Offsets]:
    """A circle's centre, and the pixels around it. Marks well inside are a badge's middle."""
    for _ in range(2):
        points = np.concatenate(marks) @ (1, 1j)
        centre = _centre(points[:: 1 + len(points) // 2000])
        radius = np.median(abs(points - centre))
        marks = [mark for mark in marks if abs(mark @ (1, 1j) - centre).max() > 0.8 * radius]
    return centre, np.concatenate(marks) @ (1, 1j) - centre


def _centre(points: Offsets) -> complex:
    own = points - points.mean()
    ones = np.ones(len(own))
    x, y, _ = np.linalg.lstsq(np.column_stack([2 * own.real, 2 * own.imag, ones]), abs(own) ** 2)[0]
    centre = complex(x, y)
    for _ in range(8):  # that first guess is too near for a short arc of thick letters
        way = (own - centre) / abs(own - centre).clip(1e-6)
        x, y, _ = np.linalg.lstsq(np.column_stack([way.real, way.imag, ones]), abs(own - centre))[0]
        centre += complex(x, y)
    return centre + complex(points.mean())


def _arcs(centre: complex, ring: Offsets) -> Iterator[Path]:
    """A badge has two lines on one circle, the lower of which runs the other way round."""
    radius, height = _band(np.abs(ring))
    ring = ring[np.argsort(np.angle(ring))]
    gaps = np.diff(np.angle(ring), append=np.angle(ring[0]) + 2 * np.pi)
    first = int(gaps.argmax()) + 1
    ring, gaps = np.roll(ring, -first), np.roll(gaps, -first)[:-1]
    runs = np.split(ring, np.flatnonzero(gaps * radius > _GAP * height) + 1)
    if len(runs) == 1 and gaps.sum() > 1.4 * np.pi:
        runs += np.split(ring, [gaps.argmax() + 1])
    for run in runs:
        radius, height = _band(np.abs(run))
        angles, slack = np.unwrap(np.angle(run)), _MARGIN * height / radius
        if radius > height and np.ptp(angles) * radius > _SHORTEST * height / 2:
            steps = np.arange(angles[0] - slack, angles[-1] + slack, 1 / radius)
            points = centre + radius * np.exp(
                1j * steps[:: -1 if np.sin(steps).mean() > 0.3 else 1]
            )
            yield Path(np.column_stack([points.real, points.imag]), (0.5 + _MARGIN) * height)


def _band(offsets: Array) -> tuple[float, float]:
    """The middle and the height of a line's ink."""
    low, high = np.percentile(offsets, [0.5, 99.5]).tolist()
    return (low + high) / 2, max(4, high - low)
