"""The seeded bootstrap, which gives the intervals of one run's metrics.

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

_FEWEST = 5  # clusters; with fewer, resampling says nothing
_DRAWS = 2000
_NORMAL = NormalDist()


class _Draws(NamedTuple):
    """A metric's value in each draw, NaN where a draw has nothing to count."""

    values: Array
    clusters: int  # how many clusters count towards the metric

    def interval(self) -> tuple[float, float]:
        """Return the 95% interval, by Hesterberg's expanded percentile method.

        The plain percentile interval is too narrow on small sets.
        """
        z = _NORMAL.inv_cdf(0.975)
        free = self.clusters - 1  # degrees of freedom
        # A series that approximates the quantile of Student's t from the normal one.
        student = z + (z**3 + z) / (4 * free) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * free**2)
        tail = _NORMAL.cdf(-student * (self.clusters / free) ** 0.5)
        low, high = np.nanquantile(self.values, [tail, 1 - tail]).tolist()
        return round(low, 6) + 0.0, round(high, 6) + 0.0  # adding 0.0 turns -0.0 into 0.0


def intervals(
    catalog: Catalog, metrics: Sequence[str], tallies: Sequence[Tally], seed: int
) -> dict[str, tuple[float, float]]:
    """Return the 95% interval of each metric that has enough clusters."""
    names = columns(catalog, metrics)
    table = counts_by_cluster(catalog, names, tallies)
    if len(table) < _FEWEST or not names:
        return {}
    clusters = (table[:, :, 1] > 0).sum(axis=0).tolist()
    drawn = dict(zip(names, map(_Draws, _ratios(table, seed).T, clusters), strict=True))
    for metric in (catalog[name] for name in metrics):
        if metric.derive:
            inputs = [drawn[name] for name in metric.inputs]
            derived = np.vectorize(metric.derive, [float])(*(part.values for part in inputs))
            drawn[metric.name] = _Draws(derived, min(part.clusters for part in inputs))
    usable = [name for name in metrics if name in drawn and drawn[name].clusters >= _FEWEST]
    return {name: drawn[name].interval() for name in usable}


def counts_by_cluster(catalog: Catalog, names: Sequence[str], tallies: Iterable[Tally]) -> Array:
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


def _ratios(counts: Array, seed: int) -> Array:
    """Draw clusters with replacement. Returns each column's pooled ratio, as draws x columns."""
    rng = np.random.default_rng(seed % 2**63)
    size = len(counts)
    flat = counts.reshape(size, -1)
    sums = []
    step = max(1, 2**16 // size)  # small blocks stay in the processor's cache
    for start in range(0, _DRAWS, step):
        rows = min(step, _DRAWS - start)
        picks = rng.integers(0, size, (rows, size), np.int32)
        # Each draw gets its own range of bins, so that one `bincount` counts the picks of all.
        picks += np.arange(0, rows * size, size, dtype=np.int32)[:, None]
        sums.append(np.bincount(picks.ravel(), minlength=rows * size).reshape(rows, size) @ flat)
    total = np.concatenate(sums).reshape(_DRAWS, -1, 2)
    return total[:, :, 0] / np.where(total[:, :, 1] > 0, total[:, :, 1], np.nan)
