"""A test for a regression that stays valid if its result is checked after every sample.

It bets, prompt after prompt in random order, that the new model is worse. If the model is not, the
bettor's wealth does not grow on average, and so reaches 1 / level with a chance of at most level
(Ville's inequality; see Waudby-Smith and Ramdas 2024, "Estimating means by betting").
"""

from collections import Counter
from collections.abc import Sequence
from math import isfinite

import numpy as np

from glyphgate.errors import GlyphgateError, count, list_all
from glyphgate.metrics.metric import Metric
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.targets import Target, default_gates, setting_for, tested

# Several bettors share the wealth, each with a fixed share of the greatest safe stake.
_STAKES = np.array([0.1, 0.25, 0.5, 0.75, 0.95])


class _Bet:
    """The bet that one target has dropped by more than `margin`."""

    def __init__(self, target: Target, metric: Metric, margin: float, old: Sequence[Tally]) -> None:
        self.target = target
        self._metric = metric
        self._margin = margin / metric.scale
        best = metric.best / metric.scale
        # The bet loses most when a prompt becomes perfect. Drops are divided by the greatest such
        # gain, so that no single prompt can take all the wealth.
        possible_gain: Counter[str] = Counter()
        for tally in old:
            perfect = best * tally.counts[target.metric][1]
            possible_gain[tally.cluster or tally.id] -= self._drop(tally, perfect)  # type: ignore[assignment]
        weight = np.mean([tally.counts[target.metric][1] for tally in old])
        self._scale = max(*possible_gain.values(), 0.1 * weight)
        self._wealth = np.zeros(len(_STAKES))  # as logarithms

    def _drop(self, old: Tally, numerator: float) -> float:
        """Return how far a sample's numerator has dropped from `old`, less the margin."""
        if not self.target.covers(old.subsets):
            return 0.0
        was, weight = old.counts[self.target.metric]
        return self._metric.sign * (was - numerator) - self._margin * weight

    def settle(self, pairs: Sequence[tuple[Tally, Tally]]) -> float:
        """Settle the bet on one prompt's old and new samples. Returns the wealth so far."""
        name = self.target.metric
        drop = sum(self._drop(old, new.counts.get(name, (0, 0))[0]) for old, new in pairs)
        self._wealth += np.log1p(_STAKES * max(-1, drop / self._scale))
        return float(np.exp(self._wealth).mean())


class SequentialTest:
    """Decides when a run can stop early. `baseline` must hold only samples that the run scores."""

    def __init__(self, baseline: Baseline, gating: Gating) -> None:
        self._old = {tally.id: tally for tally in baseline.tallies}
        self._sizes = Counter(tally.cluster or tally.id for tally in baseline.tallies)
        self._pending: list[tuple[Tally, Tally]] = []
        self._seen = 0
        self._bets = []
        metrics = {name: baseline.catalog[name] for name in baseline.metrics}
        watchable = [name for name, metric in metrics.items() if _watchable(metric)]
        defaults = default_gates(baseline.primary, metrics, watchable) or [baseline.primary]
        for target in tested(gating, defaults, baseline.groups):
            if target.metric not in watchable:
                raise GlyphgateError(f"--stop-early cannot watch {target}; gate another metric")
            metric = metrics[target.metric]
            self._bets.append(
                _Bet(target, metric, _margin(gating, target, metric), baseline.tallies)
            )
        self._goal = len(self._bets) / gating.level

    def add(self, new: Tally) -> str | None:
        """Add the next sample in the seeded order. Returns the reason to stop, or None to go on."""
        if new.id not in self._old:
            return None
        self._pending.append((self._old[new.id], new))
        self._seen += 1
        if len(self._pending) < self._sizes[new.cluster or new.id]:
            return None
        pairs = self._pending
        self._pending = []
        worse = []
        for bet in self._bets:
            if bet.settle(pairs) >= self._goal:
                worse.append(str(bet.target))
        if not worse:
            return None
        verb = "are" if len(worse) > 1 else "is"
        return (
            f"{list_all(worse[:3])} {verb} worse than the baseline, "
            f"as {count(self._seen, 'sample')} show"
        )


def _watchable(metric: Metric) -> bool:
    """Whether the test is valid for a metric: a plain sum over samples, with a best value."""
    summed = metric.per_sample and metric.fixed_denominator and not metric.inputs
    return summed and isfinite(metric.best)


def _margin(gating: Gating, target: Target, metric: Metric) -> float:
    if gating.baseline_test == "paired":
        return setting_for(gating.margin, target) or 0.0
    tolerance = setting_for(gating.tolerance, target)
    return (metric.tolerance or 0.0) if tolerance is None else tolerance
