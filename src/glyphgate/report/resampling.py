"""The seeded bootstrap. The outputs of one prompt, and the frames of one clip, are drawn whole."""

from array import array
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glyphgate.metrics.metric import Catalog, columns
from glyphgate.scoring.tally import Tally

Array = NDArray[np.float64]

FEWEST = 5  # clusters; with fewer, resampling says nothing
DRAWS = 2000
_NORMAL = NormalDist()


class Draws(NamedTuple):
    """A metric's value in each draw, NaN where a draw has nothing to count."""

    values: Array
    clusters: int  # that count towards it

    def __sub__(self, earlier: "Draws") -> "Draws":
        """The change in each draw."""
        return Draws(self.values - earlier.values, min(self.clusters, earlier.clusters))

    def interval(self, level: float = 0.05) -> tuple[float, float]:
        """Hesterberg's expanded percentile interval: the plain one is too narrow on small sets."""
        z, free = _NORMAL.inv_cdf(1 - level / 2), self.clusters - 1
        student = z + (z**3 + z) / (4 * free) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * free**2)
        tail = _NORMAL.cdf(-student * (self.clusters / free) ** 0.5)
        low, high = np.nanquantile(self.values, [tail, 1 - tail]).tolist()
        return round(low, 6) + 0.0, round(high, 6) + 0.0

    def least_visible(self, level: float) -> float:
        """The true change that a test at `level` catches four times in five."""
        spread = float(np.nanstd(self.values))
        return (_NORMAL.inv_cdf(1 - level / 2) + _NORMAL.inv_cdf(0.8)) * spread


def resampled(
    catalog: Catalog,
    metrics: Sequence[str],
    runs: Sequence[Iterable[Tally]],
    seed: int,
    draws: int = DRAWS,
) -> list[dict[str, Draws]]:
    """For each run, the metrics that have enough clusters. All runs get the same draws."""
    names = columns(catalog, metrics)
    tables = [_table(catalog, names, tallies) for tallies in runs]
    if len(tables[0]) < FEWEST or not names:
        return [{} for _ in runs]
    ratios = np.split(_ratios(np.concatenate(tables, axis=1), seed, draws), len(runs), axis=1)
    found = []
    for table, ratio in zip(tables, ratios, strict=True):
        clusters = (table[:, :, 1] > 0).sum(axis=0).tolist()
        counted = dict(zip(names, map(Draws, ratio.T, clusters), strict=True))
        for metric in (catalog[name] for name in metrics):
            if metric.derive:
                inputs = [counted[name] for name in metric.inputs]
                derived = np.vectorize(metric.derive, [float])(*(one.values for one in inputs))
                counted[metric.name] = Draws(derived, min(one.clusters for one in inputs))
        found.append({n: counted[n] for n in metrics if n in counted and counted[n][1] >= FEWEST})
    return found


def intervals(
    catalog: Catalog, metrics: Sequence[str], tallies: Sequence[Tally], seed: int
) -> dict[str, tuple[float, float]]:
    """The 95% interval of each metric that has enough clusters."""
    (found,) = resampled(catalog, metrics, [tallies], seed)
    return {name: draws.interval() for name, draws in found.items()}


def _table(catalog: Catalog, names: Sequence[str], tallies: Iterable[Tally]) -> Array:
    """Counts as clusters x columns x (numerator, denominator), whatever the samples' order."""
    ids, own_clusters, counts = [], [], array("d")
    for tally in tallies:
        ids.append(tally.id)
        own_clusters.append(tally.cluster or tally.id)
        counts.extend(number for name in names for number in tally.counts.get(name, (0, 0)))
    order = sorted(range(len(ids)), key=ids.__getitem__)
    clusters: dict[str, int] = {}
    rows = [clusters.setdefault(own_clusters[place], len(clusters)) for place in order]
    summed = np.zeros((len(clusters), len(names), 2))
    each = np.asarray(counts).reshape(len(ids), len(names), 2)
    np.add.at(summed, np.array(rows, int), each[order])
    summed[:, :, 0] *= [catalog[name].scale if name in catalog else 1 for name in names]
    return summed


def _ratios(counts: Array, seed: int, draws: int) -> Array:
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
