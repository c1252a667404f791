"""The paired test: a permutation test, which is exact however few the prompts are.

If a model has not changed, it is chance which of a prompt's two scores is the old one. So the test
swaps old and new for every possible set of prompts, and asks how many of those swaps give a change
as bad as the one that was seen. The outputs of one prompt are swapped together.

With many prompts it tries a subgroup of all the swaps, for which the test is just as exact. Each
swap also gives the change within the prompts that it swaps, and the order statistics of those
changes bound the true one (Hartigan 1969, "Using subsample values as typical values").

A `tail` is the accepted chance of a false alarm, for one metric and in one direction.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import ceil, floor, log2
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glyphgate.metrics.metric import Catalog, Metric, columns
from glyphgate.report.resampling import Array, counts_by_cluster
from glyphgate.scoring.tally import Tally

_USUAL_BITS = 13  # 2 ** 13 swaps are tried, and more at a very low level
_TINY = 1e-9  # a smaller difference is an error of rounding
_POWER = 0.8  # how often a test should catch the drop that we say it can catch
_quantile = NormalDist().inv_cdf


def prompts_needed(tail: float) -> int:
    """Return the fewest prompts with which a change can have a chance of at most `tail`."""
    return ceil(log2(1 / tail) - _TINY)


class Swaps(NamedTuple):
    """A group of 2 ** `bits` swaps.

    Swap number n swaps a prompt if the prompt's code shares an odd number of bits with n.
    """

    codes: NDArray[np.int64]
    bits: int

    @classmethod
    def for_tests(cls, tests: Sequence["PairedScores"], tail: float, seed: int) -> "Swaps":
        """Choose enough swaps to tell a chance of `tail`, for tests on the same prompts."""
        counted = np.any([test.counted for test in tests], axis=0)
        changed = np.any([test.gains != 0 for test in tests], axis=0)
        bits = min(int(counted.sum()), max(_USUAL_BITS, prompts_needed(tail / 8)))
        # The prompts that changed get a bit each, so that all their swaps are tried if possible.
        order = np.argsort(~changed, kind="stable")
        order = order[counted[order]]
        available = 1 << np.arange(bits)
        if len(order) > bits:
            others = np.random.default_rng(seed % 2**63).permutation(1 << bits)
            available = np.concatenate([available, others[(others & (others - 1)) > 0]])
        codes = np.zeros(len(counted), np.int64)
        codes[order] = np.resize(available, len(order))
        return cls(codes, bits)

    def signed_sums(self, rows: Array) -> Array:
        """Add up the prompts' rows once for each swap, with the swapped ones negated.

        That is a Walsh-Hadamard transform, which takes the same time for any number of prompts.
        """
        sums = np.zeros((1 << self.bits, rows.shape[1]))
        np.add.at(sums, self.codes, rows)
        for bit in range(self.bits):
            halves = sums.reshape(-1, 2, (1 << bit) * rows.shape[1])
            halves[:, 0], halves[:, 1] = halves[:, 0] + halves[:, 1], halves[:, 0] - halves[:, 1]
        return sums


class PairedScores:
    """One metric's counts in two runs, as arrays of prompts x inputs x (numerator, denominator)."""

    def __init__(self, metric: Metric, old: Array, new: Array, seed: int) -> None:
        self.metric = metric
        self._seed = seed
        weights = (old + new)[:, :, 1].max(axis=1)
        self.counted = weights > 0  # whether each prompt counts towards the metric
        self._weights = self.counted * 1.0 if metric.derive else weights
        self._differences = new - old
        self._middle = (old + new).sum(axis=0) / 2
        gains = metric.sign * self._change(self._differences)
        self.gains = np.where(abs(gains) > _TINY, gains, 0)  # what each prompt adds to the change
        self.prompts = int(self.counted.sum())
        self.worse = int((self.gains < 0).sum())
        self.better = int((self.gains > 0).sum())

    def swapped(self, swaps: Swaps) -> "Swapped":
        flat = self._differences.reshape(len(self._weights), -1)
        sums = swaps.signed_sums(np.column_stack([flat, self._weights]))
        changes = self._change(sums[:, :-1].reshape(len(sums), -1, 2))
        return Swapped(changes, (1 - sums[:, -1] / max(_TINY, sums[0, -1])) / 2)

    def interval(self, tail: float = 0.025) -> tuple[float, float] | None:
        """Return the confidence interval of the change, or None if there are too few prompts."""
        if self.prompts < prompts_needed(tail):
            return None
        if not self._differences.any():
            return 0.0, 0.0
        return self.swapped(Swaps.for_tests([self], tail, self._seed)).interval(tail)

    def least_visible(self, tail: float) -> float:
        """Return the smallest true change that the test detects four times in five."""
        return (_quantile(1 - tail) + _quantile(_POWER)) * self._standard_error

    def prompts_to_settle(self, excess: float, tail: float) -> int:
        """Estimate how many prompts would show a drop that is `excess` beyond its margin."""
        # The test assumes that nothing changed, so it measures the spread around 0.
        variance = self.prompts * self._standard_error**2 + excess**2
        needed = variance * ((_quantile(1 - tail) + _quantile(_POWER)) / excess) ** 2
        return max(ceil(needed), prompts_needed(tail), ceil(1.2 * self.prompts))

    @cached_property
    def _standard_error(self) -> float:
        return float(self.swapped(Swaps.for_tests([self], 0.5, self._seed)).estimates().std())

    def _change(self, differences: Array) -> Array:
        """Return the metric's change for each row of differences between the runs' sums."""
        new, old = self._middle + differences / 2, self._middle - differences / 2
        return self._value(new) - self._value(old)

    def _value(self, counts: Array) -> Array:
        numerators, denominators = counts[:, :, 0], counts[:, :, 1]
        ratios = numerators / np.where(denominators > _TINY, denominators, np.inf)
        if self.metric.derive and len(ratios):
            return np.asarray(np.vectorize(self.metric.derive, [float])(*ratios.T))
        return ratios[:, 0]


class Swapped(NamedTuple):
    """A metric under each swap. The first swaps nothing, and so has the real change."""

    changes: Array
    shares: Array  # of the metric's weight that is swapped

    def estimates(self) -> Array:
        """Return the change within the prompts of each swap that swaps any."""
        swaps_some = self.shares > _TINY
        lost = self.changes[0] - self.changes[swaps_some]
        return np.asarray(lost / (2 * self.shares[swaps_some]))

    def interval(self, tail: float) -> tuple[float, float] | None:
        """Return the confidence interval, or None if no change could have so small a chance."""
        estimates = np.sort(self.estimates())
        # A swap of nothing is always as bad as the real change.
        rank = floor(tail * len(self.changes) + _TINY) - (len(self.changes) - len(estimates))
        if rank < 0:
            return None
        low, high = estimates[[rank, -1 - rank]].tolist()
        return round(low, 6) + 0.0, round(high, 6) + 0.0  # adding 0.0 turns -0.0 into 0.0

    def chances(self, sign: int, margin: float) -> Array:
        """Return each swap's p-value for `sign` times the change being below minus the margin."""
        gains = sign * self.changes + margin * (1 - 2 * self.shares)
        return np.searchsorted(np.sort(gains), gains + _TINY, "right") / len(gains)


class JointTest:
    """Tests several changes on the same prompts, with one rate of false alarms for them all.

    `tail` is the p-value at which one of them is significant. `strict` says that an improvement can
    fail too. On noisy outputs, the level is divided among the metrics (Bonferroni). That would hide
    a few broken prompts, which move several metrics alike. So if a metric has changed in only a
    few, each swap is given the smallest of its p-values, and `tail` is the highest that few enough
    swaps reach (Westfall and Young 1993).
    """

    def __init__(
        self,
        tests: Sequence[PairedScores],
        margins: Sequence[float],
        level: float,
        strict: bool,
        seed: int,
    ) -> None:
        self.safe_tail = level / 2 / len(tests)  # it is never stricter than this
        swaps = Swaps.for_tests(tests, self.safe_tail, seed)
        self.swapped = [test.swapped(swaps) for test in tests]
        self.is_one_way = not any(margins) and not (
            any(test.worse for test in tests) and any(test.better for test in tests)
        )
        changed = [test.worse + test.better for test in tests if test.worse or test.better]
        if self.is_one_way:  # one swap alone is as extreme, and it is the same for all the metrics
            self.tail = level / 2 if strict else level
        elif min(changed, default=0) > _USUAL_BITS:
            self.tail = level / 2 / len(changed)
        else:
            least = np.ones(1 << swaps.bits)
            for test, swapped, margin in zip(tests, self.swapped, margins, strict=True):
                for sign in (1, -1) if strict else (test.metric.sign,):
                    least = np.minimum(least, swapped.chances(sign, margin))
            allowed = floor((level if strict else level / 2) * len(least) + _TINY)
            self.tail = min(level / 2, float(np.sort(least)[allowed]) - 0.5 / len(least))


def paired_scores(
    catalog: Catalog, metrics: Sequence[str], old: Iterable[Tally], new: Iterable[Tally], seed: int
) -> dict[str, PairedScores]:
    """Pair two runs of the same samples, for each of the metrics that a sample has a value of."""
    names = columns(catalog, metrics)
    before, after = (counts_by_cluster(catalog, names, tallies) for tallies in (old, new))
    paired = {}
    for metric in (catalog[name] for name in metrics):
        if metric.per_sample:
            own = [names.index(name) for name in columns(catalog, [metric.name])]
            paired[metric.name] = PairedScores(metric, before[:, own], after[:, own], seed)
    return paired
