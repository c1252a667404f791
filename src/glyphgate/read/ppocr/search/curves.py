"""Unroll letters that follow an arc or a wave into a straight line.

A detector marks such text with a shapeless patch, so the path is fitted to the letters' own ink.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from glyphgate.read.ppocr.search.strips import Quads
from glyphgate.read.ppocr.search.tuning import TUNING

Array = NDArray[np.float64]
Offsets = NDArray[np.complexfloating]  # x + iy

_SHORTEST = 3  # in line heights; a wave must be twice this long, and an arc half this long
_MOST_POINTS = 1200  # with more, BLAS starts threads that spin on the cores that the networks need


def _cells(points: Array, height: float) -> Quads:
    """Cut the band along a centre line into short cells. The points are one pixel apart."""
    along = np.gradient(points, axis=0)
    normals = along[:, ::-1] * (-1, 1) / np.hypot(*along.T)[:, None]
    reach = normals * (0.5 + TUNING.arc_margin) * height
    steps = np.linspace(0, len(points) - 1, 3 + int(len(points) / height)).astype(int)
    upper, lower = (points - reach)[steps], (points + reach)[steps]
    return np.stack([upper[:-1], upper[1:], lower[1:], lower[:-1]], axis=1).astype(np.float32)


def bands(marks: list[Array]) -> Iterator[Quads]:
    """Yield the cells of each bent line that some marks may form. A mark is given as its pixels.

    A wave and a circle are both fitted, and judged by how thin a band around each holds the ink.
    """
    points = np.concatenate(marks)
    points = points[:: 1 + len(points) // _MOST_POINTS]
    middle = points.mean(axis=0)
    # The wave is fitted along the ink's principal axis, which is made to point to the right.
    along = np.linalg.eigh(np.cov((points - middle).T))[1][:, 1]
    if along[0] < 0:
        along *= -1
    axes = np.array([along, along[::-1] * (-1, 1)])
    x, y = ((points - middle) @ axes.T).T
    _, straight_height = _band(y)
    wave = np.polynomial.Polynomial.fit(x, y, min(6, len(marks) // 2 + 1))
    shift, wave_height = _band(y - wave(x))
    offsets = points[:, 0] + 1j * points[:, 1]
    centre = _fit_centre(offsets)
    ring = offsets - centre
    _, ring_height = _band(np.abs(ring))
    if min(wave_height, ring_height) > TUNING.bent_band * straight_height:
        return  # a rectangle holds the marks nearly as well
    if ring_height < 1.15 * wave_height:
        yield from _arcs(centre, ring)
    elif np.ptp(x) > 2 * _SHORTEST * wave_height:
        steps = np.linspace(
            x.min() - TUNING.arc_margin * wave_height,
            x.max() + TUNING.arc_margin * wave_height,
            400,
        )
        curve = np.column_stack([steps, shift + wave(steps.clip(x.min(), x.max()))]) @ axes + middle
        # Resample the curve, so that its points are one pixel apart.
        lengths = np.concatenate([[0], np.hypot(*np.diff(curve, axis=0).T).cumsum()])
        even = [np.interp(np.arange(lengths[-1]), lengths, axis) for axis in curve.T]
        yield _cells(np.column_stack(even), wave_height)


def _fit_centre(points: Offsets) -> complex:
    """Return the centre of the circle that fits the points best, by least squares."""
    centred = points - points.mean()
    ones = np.ones(len(centred))
    x, y, _ = np.linalg.lstsq(
        np.column_stack([2 * centred.real, 2 * centred.imag, ones]), abs(centred) ** 2
    )[0]
    centre = complex(x, y)
    # For a short arc of thick letters, that first guess lies too near the arc, so refine it.
    for _ in range(4):
        direction = (centred - centre) / abs(centred - centre).clip(1e-6)
        x, y, _ = np.linalg.lstsq(
            np.column_stack([direction.real, direction.imag, ones]), abs(centred - centre)
        )[0]
        centre += complex(x, y)
    return centre + complex(points.mean())


def _arcs(centre: complex, ring: Offsets) -> Iterator[Quads]:
    """Yield the cells of the line that some ink on a circle forms.

    Ink that fills most of the circle may be a badge's two lines, of which the lower one runs the
    other way round. So it is also tried as two.
    """
    ring = ring[np.argsort(np.angle(ring))]
    gaps = np.diff(np.angle(ring), append=np.angle(ring[0]) + 2 * np.pi)
    first = int(gaps.argmax()) + 1  # start after the widest gap
    ring = np.roll(ring, -first)
    gaps = np.roll(gaps, -first)[:-1]
    runs = [ring]
    if gaps.sum() > 1.4 * np.pi:
        runs += np.split(ring, [gaps.argmax() + 1])
    for run in runs:
        radius, height = _band(np.abs(run))
        angles = np.unwrap(np.angle(run))
        slack = TUNING.arc_margin * height / radius
        if radius > height and np.ptp(angles) * radius > _SHORTEST * height / 2:
            steps = np.arange(angles[0] - slack, angles[-1] + slack, 1 / radius)
            if np.sin(steps).mean() > 0.3:  # the line is on the lower part of the circle
                steps = steps[::-1]
            points = centre + radius * np.exp(1j * steps)
            yield _cells(np.column_stack([points.real, points.imag]), height)


def _band(offsets: Array) -> tuple[float, float]:
    """Return the middle and the height of the band that holds nearly all of the offsets."""
    low, high = np.percentile(offsets, [0.5, 99.5]).tolist()
    return (low + high) / 2, max(4, high - low)
