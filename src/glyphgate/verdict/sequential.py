"""A test for regression that may be looked at after every sample.

It bets, prompt after prompt in random order, that the new model is the worse. If it is not, the
bettor's wealth does not grow on average, and so reaches 1 / level with a chance of at most level
(Ville's inequality; see Waudby-Smith and Ramdas 2024, "Estimating means by betting").
"""

from collections import Counter
from collections.abc import Sequence
from math import isfinite

import numpy as np

from glyphgate.errors import GlyphgateError, count
from glyphgate.metrics.metric import Metric
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.targets import Target, default_gates, distance, tested

# Several bettors share the wealth, each with a fixed share of the greatest safe stake.
_STAKES = np.array([0.1, 0.25, 0.5, 0.75, 0.95])


class _Bet:
    def __init__(self, target: Target, metric: Metric, margin: float, old: Sequence[Tally]) -> None:
        self.target, self._metric = target, metric
        self._margin, best = margin / metric.scale, metric.best / metric.scale
        # The most that one prompt could gain sets the stake that can never lose everything.
        room: Counter[str] = Counter()
        for tally in old:
            perfect = best * tally.counts[target.metric][1]
            room[tally.cluster or tally.id] -= self._drop(tally, perfect)  # type: ignore[assignment]
        weight = np.mean([tally.counts[target.metric][1] for tally in old])
        self._scale = max(*room.values(), 0.1 * weight)
        self._wealth = np.zeros(len(_STAKES))  # as logarithms

    def _drop(self, old: Tally, numerator: float) -> float:
        if not self.target.covers(old.subsets):
            return 0.0
        was, weight = old.counts[self.target.metric]
        return self._metric.sign * (was - numerator) - self._margin * weight

    def settle(self, pairs: Sequence[tuple[Tally, Tally]]) -> float:
        name = self.target.metric
        drop = sum(self._drop(old, new.counts.get(name, (0, 0))[0]) for old, new in pairs)
        self._wealth += np.log1p(_STAKES * max(-1, drop / self._scale))
        return float(np.exp(self._wealth).mean())


class SequentialTest:
    """`baseline` holds only samples that the run will score."""

    def __init__(self, baseline: Baseline, gating: Gating) -> None:
        self._old = {tally.id: tally for tally in baseline.tallies}
        self._sizes = Counter(tally.cluster or tally.id for tally in baseline.tallies)
        self._pending: list[tuple[Tally, Tally]] = []
        self._seen = 0
        self._bets = []
        metrics = {name: baseline.catalog[name] for name in baseline.metrics}
        watchable = [name for name, metric in metrics.items() if _watchable(metric)]
        defaults = default_gates(baseline.primary, watchable) or [baseline.primary]
        for target in tested(gating, defaults, baseline.groups):
            if target.metric not in watchable:
                raise GlyphgateError(f"--stop-early cannot watch {target}; gate another metric")
            metric = metrics[target.metric]
            self._bets.append(
                _Bet(target, metric, _margin(gating, target, metric), baseline.tallies)
            )
        self._goal = len(self._bets) / gating.level

    def add(self, new: Tally) -> str | None:
        """Take the next sample of the seeded order. Returns why to stop, once it is time."""
        if new.id not in self._old:
            return None
        self._pending.append((self._old[new.id], new))
        self._seen += 1
        if len(self._pending) < self._sizes[new.cluster or new.id]:
            return None
        pairs, self._pending = self._pending, []
        if won := [str(bet.target) for bet in self._bets if bet.settle(pairs) >= self._goal]:
            worse = f"{' and '.join(won[:3])} {'are' if won[1:] else 'is'} worse than the baseline"
            return f"{worse}, as {count(self._seen, 'sample')} show"
        return None


def _watchable(metric: Metric) -> bool:
    summed = metric.per_sample and metric.fixed_denominator and not metric.inputs
    return summed and isfinite(metric.best)


def _margin(gating: Gating, target: Target, metric: Metric) -> float:
    if gating.baseline_test == "paired":
        return distance(gating.margin, target) or 0.0
    tolerance = distance(gating.tolerance, target)
    return (metric.tolerance or 0.0) if tolerance is None else tolerance
