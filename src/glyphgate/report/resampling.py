"""The seeded bootstrap.

It draws whole clusters: the outputs of one prompt, and the frames of one clip, stay together.
"""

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
    clusters: int  # how many clusters count towards the metric

    def __sub__(self, earlier: "Draws") -> "Draws":
        """The change in each draw."""
        return Draws(self.values - earlier.values, min(self.clusters, earlier.clusters))

    def interval(self, level: float = 0.05) -> tuple[float, float]:
        """Return the confidence interval, by Hesterberg's expanded percentile method.

        The plain percentile interval is too narrow on small sets.
        """
        z = _NORMAL.inv_cdf(1 - level / 2)
        free = self.clusters - 1  # degrees of freedom
        # A series that approximates the quantile of Student's t from the normal one.
        student = z + (z**3 + z) / (4 * free) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * free**2)
        tail = _NORMAL.cdf(-student * (self.clusters / free) ** 0.5)
        low, high = np.nanquantile(self.values, [tail, 1 - tail]).tolist()
        return round(low, 6) + 0.0, round(high, 6) + 0.0  # adding 0.0 turns -0.0 into 0.0

    def least_visible(self, level: float) -> float:
        """Return the smallest true change that a test at `level` detects four times in five."""
        spread = float(np.nanstd(self.values))
        return (_NORMAL.inv_cdf(1 - level / 2) + _NORMAL.inv_cdf(0.8)) * spread


def resampled(
    catalog: Catalog,
    metrics: Sequence[str],
    runs: Sequence[Iterable[Tally]],
    seed: int,
    draws: int = DRAWS,
) -> list[dict[str, Draws]]:
    """Return, for each run, the draws of every metric that has enough clusters.

    The same clusters are drawn for all runs, so the draws of two runs can be subtracted.
    """
    names = columns(catalog, metrics)
    tables = [_table(catalog, names, tallies) for tallies in runs]
    if len(tables[0]) < FEWEST or not names:
        return [{} for _ in runs]
    ratios = np.split(_ratios(np.concatenate(tables, axis=1), seed, draws), len(runs), axis=1)
    results = []
    for table, ratio in zip(tables, ratios, strict=True):
        clusters = (table[:, :, 1] > 0).sum(axis=0).tolist()
        drawn = dict(zip(names, map(Draws, ratio.T, clusters), strict=True))
        for name in metrics:
            metric = catalog[name]
            if metric.derive:
                inputs = [drawn[input_name] for input_name in metric.inputs]
                derived = np.vectorize(metric.derive, [float])(*(part.values for part in inputs))
                drawn[metric.name] = Draws(derived, min(part.clusters for part in inputs))
        usable = [name for name in metrics if name in drawn and drawn[name].clusters >= FEWEST]
        results.append({name: drawn[name] for name in usable})
    return results


def intervals(
    catalog: Catalog, metrics: Sequence[str], tallies: Sequence[Tally], seed: int
) -> dict[str, tuple[float, float]]:
    """Return the 95% interval of each metric that has enough clusters."""
    (drawn,) = resampled(catalog, metrics, [tallies], seed)
    return {name: draws.interval() for name, draws in drawn.items()}


def _table(catalog: Catalog, names: Sequence[str], tallies: Iterable[Tally]) -> Array:
    """Sum the counts into an array of clusters x columns x (numerator, denominator).

    The samples are sorted by id first, so that their order cannot change the result.
    """
    ids = []
    cluster_names = []
    counts = array("d")
    for tally in tallies:
        ids.append(tally.id)
        cluster_names.append(tally.cluster or tally.id)
        counts.extend(number for name in names for number in tally.counts.get(name, (0, 0)))
    order = sorted(range(len(ids)), key=ids.__getitem__)
    clusters: dict[str, int] = {}
    rows = [clusters.setdefault(cluster_names[index], len(clusters)) for index in order]
    summed = np.zeros((len(clusters), len(names), 2))
    per_sample = np.asarray(counts).reshape(len(ids), len(names), 2)
    np.add.at(summed, np.array(rows, int), per_sample[order])
    summed[:, :, 0] *= [catalog[name].scale if name in catalog else 1 for name in names]
    return summed


def _ratios(counts: Array, seed: int, draws: int) -> Array:
    """Draw clusters with replacement. Returns each column's pooled ratio, as draws x columns."""
    rng = np.random.default_rng(seed % 2**63)
    size = len(counts)
    flat = counts.reshape(size, -1)
    sums = []
    step = max(1, 2**16 // size)  # small blocks stay in the processor's cache
    for start in range(0, draws, step):
        rows = min(step, draws - start)
        picks = rng.integers(0, size, (rows, size), np.int32)
        # Each draw gets its own range of bins, so that one `bincount` counts the picks of all.
        picks += np.arange(0, rows * size, size, dtype=np.int32)[:, None]
        sums.append(np.bincount(picks.ravel(), minlength=rows * size).reshape(rows, size) @ flat)
    total = np.concatenate(sums).reshape(draws, -1, 2)
    return total[:, :, 0] / np.where(total[:, :, 1] > 0, total[:, :, 1], np.nan)
