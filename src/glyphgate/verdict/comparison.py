"""Hold one run against another, by tolerance or by a paired test."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel

from glyphgate.errors import GlyphgateError, count
from glyphgate.metrics.catalog import METRICS, PRIMARY, values
from glyphgate.report import resampling
from glyphgate.suite.settings import Gating
from glyphgate.suite.targets import Target, distance, paired_targets
from glyphgate.verdict.baseline import Baseline

_LISTED = 50


class Change(BaseModel):
    old: float
    new: float
    delta: float
    interval: tuple[float, float] | None = None  # 95%, paired
    verdict: Literal["better", "worse", "unclear"] = "unclear"  # by that interval
    tolerance: float | None = None
    margin: float | None = None  # set where the paired test is a gate
    gate: Literal["held", "improved", "failed"] | None = None


class Changes(BaseModel):
    metrics: dict[str, Change]


class Moved(BaseModel):
    id: str
    subset: str | None
    old: float
    new: float


class Comparison(Changes):
    """It is also `comparison.json`."""

    glyphgate: Literal["comparison"] = "comparison"
    format: Literal[1] = 1
    samples: int
    subsets: dict[str, Changes]
    passed: bool = True
    ranked_by: str | None = None
    samples_lost: int = 0
    samples_gained: int = 0
    lost: list[Moved] = []
    gained: list[Moved] = []
    notes: list[str] = []

    def changes(self) -> Iterator[tuple[Target, Change]]:
        for subset, part in ((None, self), *self.subsets.items()):
            for name, change in part.metrics.items():
                yield Target(subset, name), change

    def where(self, gate: str) -> list[Target]:
        return [target for target, change in self.changes() if change.gate == gate]


def compare(old: Baseline, new: Baseline, gating: Gating, what: str = "the baseline") -> Comparison:
    old.check_comparable(new.signature, what)
    if [row[:3] for row in sorted(old.samples)] != [row[:3] for row in sorted(new.samples)]:
        raise GlyphgateError(f"{what} is damaged: its samples are not those of its signature")
    protocol = new.signature["protocol"]
    gated = (
        paired_targets(gating, protocol, new.subsets) if gating.baseline_test == "paired" else []
    )
    level = gating.level / max(1, len(gated))  # Bonferroni

    result = Comparison(samples=len(new.samples), metrics={}, subsets={})
    for subset in (None, *new.subsets):
        changes, draws = _changes(old, new, subset, gating.seed, level if gated else 0.05)
        for name, change in changes.items():
            target = Target(subset, name)
            if target in gated:
                _hold_to_margin(change, target, draws.get(name), gating, level)
            if change.gate != "failed":
                _hold_to_tolerance(change, target, gating)
        if subset is None:
            result.metrics = changes
            watched = next((t.metric for t in gated if t.subset is None), PRIMARY[protocol])
            if watched in draws:
                result.notes += _sensitivity(watched, *draws[watched], gating, level)
        else:
            result.subsets[subset] = Changes(metrics=changes)

    compared = {target for target, _ in result.changes()}
    if absent := [str(target) for target in gated if target not in compared]:
        raise GlyphgateError(f"{absent[0]} is gated, but was not measured in both runs")
    if added := [name for name in new.metrics if name not in old.metrics]:
        result.notes.append(f"Not in {what}, so not compared: {', '.join(added)}.")
    result.passed = not result.where("failed")
    _rank(result, old, new, PRIMARY[protocol])
    return result


Draws = dict[str, tuple[resampling.Array, int]]  # a metric's resampled changes, and its clusters


def _changes(
    old: Baseline, new: Baseline, subset: str | None, seed: int, level: float
) -> tuple[dict[str, Change], Draws]:
    before, after = (
        run.metrics if subset is None else run.subsets.get(subset) for run in (old, new)
    )
    if before is None or after is None:
        raise GlyphgateError(f"the subset {subset} is not in both runs")
    if lost := [name for name in before if name not in after]:
        raise GlyphgateError(f"{Target(subset, lost[0])} was measured before, but not in this run")
    changes = {
        name: Change(old=value, new=after[name], delta=round(after[name] - value, 6) + 0.0)
        for name, value in before.items()
    }
    names = [name for name in old.columns if name in before]
    tables = [
        resampling.table([t for t in run.tallies if subset in (None, t.subset)], names)
        for run in (old, new)
    ]
    draws: Draws = {}
    if names and len(tables[0]) >= resampling.FEWEST:
        many = min(50_000, max(resampling.DRAWS, round(100 / level)))
        both = resampling.resampled(np.concatenate(tables, axis=1), seed, many)
        counted = map(min, *map(resampling.clusters_counted, tables))
        for column, (name, clusters) in enumerate(zip(names, counted, strict=True)):
            if clusters >= resampling.FEWEST:
                draws[name] = both[:, len(names) + column] - both[:, column], clusters
                changes[name].interval = bounds = resampling.interval(*draws[name])
                worst, best = sorted(METRICS[name].sign * bound for bound in bounds)
                changes[name].verdict = (
                    "worse" if best < 0 else "better" if worst > 0 else "unclear"
                )
    return changes, draws


def _hold_to_margin(
    change: Change,
    target: Target,
    draws: tuple[resampling.Array, int] | None,
    gating: Gating,
    level: float,
) -> None:
    if draws is None:
        raise GlyphgateError(
            f"a paired test of {target} needs {resampling.FEWEST} prompts or more; use a tolerance"
        )
    change.margin = margin = distance(gating.margin, target) or 0.0
    bounds = resampling.interval(*draws, level)
    worst, best = sorted(METRICS[target.metric].sign * bound for bound in bounds)
    _judge(change, best < -margin, worst > margin, gating.strict)


def _hold_to_tolerance(change: Change, target: Target, gating: Gating) -> None:
    metric, tolerance = METRICS[target.metric], distance(gating.tolerance, target)
    if tolerance is None and gating.baseline_test == "tolerance":
        tolerance = metric.tolerance
    if tolerance is not None:
        change.tolerance, gain = tolerance, metric.sign * change.delta
        _judge(change, gain < -tolerance, gain > tolerance, gating.strict)


def _judge(change: Change, worse: bool, better: bool, strict: bool) -> None:
    change.gate = "failed" if worse or (better and strict) else "improved" if better else "held"


def _sensitivity(
    name: str, draws: resampling.Array, clusters: int, gating: Gating, level: float
) -> list[str]:
    metric, least = METRICS[name], resampling.least_visible(draws, level)
    if least < 1e-6:
        return []
    least += distance(gating.margin, Target(None, name)) or 0
    unit = " points" if metric.scale == 100 else ""
    return [
        f"With {count(clusters, 'prompt')}, drops in {name} under {metric.show(least)}{unit} "
        "can go unnoticed by the paired test."
    ]


def _rank(result: Comparison, old: Baseline, new: Baseline, primary: str) -> None:
    """List the samples that moved most, by a metric that failed if there is one."""
    failed = [target.metric for target in result.where("failed")]
    name = next((name for name in (*failed, primary, *old.columns) if name in old.columns), None)
    if name is None:
        return
    before = {tally.id: values(tally.counts).get(name) for tally in old.tallies}
    moved = [
        Moved(id=tally.id, subset=tally.subset, old=was, new=now)
        for tally in new.tallies
        if (was := before[tally.id]) is not None
        and (now := values(tally.counts).get(name)) is not None
        and abs(now - was) > 1e-5
    ]
    sign = METRICS[name].sign
    moved.sort(key=lambda sample: (sign * (sample.new - sample.old), sample.id))
    lost = [sample for sample in moved if sign * (sample.new - sample.old) < 0]
    gained = moved[len(lost) :][::-1]
    result.ranked_by, result.samples_lost, result.samples_gained = name, len(lost), len(gained)
    result.lost, result.gained = lost[:_LISTED], gained[:_LISTED]
