"""A test for regression that may be looked at after every sample.

It bets, prompt after prompt in random order, that the new model is the worse. If it is not, the
bettor's wealth does not grow on average, and so reaches 1 / level with a chance of at most level
(Ville's inequality; see Waudby-Smith and Ramdas 2024, "Estimating means by betting").
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from glyphgate.errors import GlyphgateError, count
from glyphgate.metrics.catalog import METRICS
from glyphgate.scoring.score import Tally
from glyphgate.suite.settings import Gating
from glyphgate.suite.targets import Target, distance, paired_targets
from glyphgate.verdict.baseline import Baseline

# Several bettors share the wealth, each with a fixed share of the greatest safe stake.
_STAKES = np.array([0.1, 0.25, 0.5, 0.75, 0.95])
_UNEVEN = ("word_precision", "word_f1")  # their denominators depend on the model


class _Bet:
    def __init__(self, target: Target, margin: float, old: Sequence[Tally]) -> None:
        self.target, self._metric = target, METRICS[target.metric]
        self._margin = margin / self._metric.scale
        best = (
            self._metric.high if self._metric.sign > 0 else self._metric.low
        ) / self._metric.scale
        # The most that one prompt could gain sets the stake that can never lose everything.
        room: Counter[str] = Counter()
        for tally in old:
            perfect = best * tally.counts[target.metric][1]
            room[tally.cluster or tally.id] -= self._drop(tally, perfect)  # type: ignore[assignment]
        weight = np.mean([tally.counts[target.metric][1] for tally in old])
        self._scale = max(*room.values(), 0.1 * weight)
        self._wealth = np.zeros(len(_STAKES))  # as logarithms

    def _drop(self, old: Tally, numerator: float) -> float:
        if self.target.subset not in (None, old.subset):
            return 0.0
        was, weight = old.counts[self.target.metric]
        return self._metric.sign * (was - numerator) - self._margin * weight

    def settle(self, pairs: Sequence[tuple[Tally, Tally]]) -> float:
        name = self.target.metric
        drop = sum(self._drop(old, new.counts.get(name, (0, 0))[0]) for old, new in pairs)
        self._wealth += np.log1p(_STAKES * max(-1, drop / self._scale))
        return float(np.exp(self._wealth).mean())


class SequentialTest:
    def __init__(self, baseline: Baseline, gating: Gating) -> None:
        self._old = {tally.id: tally for tally in baseline.tallies}
        self._sizes = Counter(tally.cluster or tally.id for tally in baseline.tallies)
        self._pending: list[tuple[Tally, Tally]] = []
        self._seen = 0
        self._bets = []
        for target in paired_targets(gating, baseline.signature["protocol"], baseline.subsets):
            if target.metric in _UNEVEN or target.metric not in baseline.columns:
                raise GlyphgateError(f"--stop-early cannot watch {target}; gate another metric")
            self._bets.append(_Bet(target, _margin(gating, target), baseline.tallies))
        self._goal = len(self._bets) / gating.level

    def add(self, new: Tally) -> str | None:
        """Take the next sample of the seeded order. Returns why to stop, once it is time."""
        self._pending.append((self._old[new.id], new))
        self._seen += 1
        if len(self._pending) < self._sizes[new.cluster or new.id]:
            return None
        pairs, self._pending = self._pending, []
        for bet in self._bets:
            if bet.settle(pairs) >= self._goal:
                evidence = count(self._seen, "sample")
                return f"{bet.target} is worse than the baseline, as {evidence} show"
        return None


def _margin(gating: Gating, target: Target) -> float:
    if gating.baseline_test == "paired":
        return distance(gating.margin, target) or 0.0
    tolerance = distance(gating.tolerance, target)
    return METRICS[target.metric].tolerance if tolerance is None else tolerance
