"""The seeded bootstrap. The outputs of one prompt, and the frames of one clip, are drawn whole."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from glyphgate.metrics.catalog import METRICS
from glyphgate.scoring.score import Tally

Array = NDArray[np.float64]

FEWEST = 5  # clusters; with fewer, resampling says nothing
DRAWS = 2000
_NORMAL = NormalDist()


def table(tallies: Sequence[Tally], names: Sequence[str]) -> Array:
    """Counts as clusters x metrics x (numerator, denominator), whatever the samples' order."""
    ordered = sorted(tallies, key=lambda tally: tally.id)
    clusters: dict[str, int] = {}
    rows = [clusters.setdefault(tally.cluster or tally.id, len(clusters)) for tally in ordered]
    counts = [[tally.counts.get(name, (0, 0)) for name in names] for tally in ordered]
    summed = np.zeros((len(clusters), len(names), 2))
    np.add.at(summed, rows, np.array(counts, np.float64).reshape(len(rows), len(names), 2))
    summed[:, :, 0] *= [METRICS[name].scale for name in names]
    return summed


def resampled(counts: Array, seed: int, draws: int = DRAWS) -> Array:
    """Each metric's value in each draw; NaN where a draw has nothing to count."""
    chance, size = np.random.default_rng(seed % 2**63), len(counts)
    flat, sums = counts.reshape(size, -1), []
    step = max(1, 2**16 // size)  # small blocks stay in the processor's cache
    for start in range(0, draws, step):
        rows = min(step, draws - start)
        picks = chance.integers(0, size, (rows, size), np.int32)
        picks += np.arange(0, rows * size, size, dtype=np.int32)[:, None]
        sums.append(np.bincount(picks.ravel(), minlength=rows * size).reshape(rows, size) @ flat)
    total = np.concatenate(sums).reshape(draws, -1, 2)
    return total[:, :, 0] / np.where(total[:, :, 1] > 0, total[:, :, 1], np.nan)


def clusters_counted(counts: Array) -> list[int]:
    return [int(number) for number in (counts[:, :, 1] > 0).sum(axis=0)]


def interval(draws: Array, clusters: int, level: float = 0.05) -> tuple[float, float]:
    """Hesterberg's expanded percentile interval: the plain one is too narrow on small sets."""
    z, freedom = _NORMAL.inv_cdf(1 - level / 2), clusters - 1
    student = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    tail = _NORMAL.cdf(-student * (clusters / freedom) ** 0.5)
    low, high = np.nanquantile(draws, [tail, 1 - tail]).tolist()
    return round(low, 6) + 0.0, round(high, 6) + 0.0


def least_visible(draws: Array, level: float) -> float:
    """The true change that a test at `level` catches four times in five."""
    return float((_NORMAL.inv_cdf(1 - level / 2) + _NORMAL.inv_cdf(0.8)) * np.nanstd(draws))


def intervals(
    tallies: Sequence[Tally], names: Sequence[str], seed: int
) -> dict[str, tuple[float, float]]:
    counts = table(tallies, names)
    if len(counts) < FEWEST or not names:
        return {}
    draws = resampled(counts, seed)
    return {
        name: interval(draws[:, column], clusters)
        for column, (name, clusters) in enumerate(zip(names, clusters_counted(counts), strict=True))
        if clusters >= FEWEST
    }
