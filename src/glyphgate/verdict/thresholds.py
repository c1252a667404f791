"""Bounds on the aggregate, and on each sample."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, some
from glyphgate.metrics.metric import Catalog, Metric, values
from glyphgate.report.model import Report
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.targets import Target, targets

_ROUNDING = 1e-9  # a value that equals its bound must not fail on its last bit


class GateResult(NamedTuple):
    """Whether a gate held, and which items of the checklist it has checked."""

    held: bool
    detail: str
    checked: tuple[str, ...] = ()


Gate = Callable[[Report], GateResult]


class Bound(NamedTuple):
    """The least or the greatest value allowed, in the aggregate or for `each` sample."""

    target: Target
    metric: Metric
    least: bool
    value: float
    each: bool

    def __str__(self) -> str:
        return f"{'each ' * self.each}{self.target}{'>=' if self.least else '<='}{self.value:g}"

    @property
    def can_fail(self) -> bool:
        return self.value > self.metric.low if self.least else self.value < self.metric.high

    def check(self, value: float) -> GateResult:
        room = value - self.value if self.least else self.value - value
        detail = f"{self.target} is {self.metric.show(value)}"
        if not (held := room >= -_ROUNDING):
            detail += f", {'below the least' if self.least else 'above the greatest'} allowed"
            detail += f", {self.value:g}"
        return GateResult(held, detail, (str(self),) * self.can_fail)

    def judge(self, report: Report) -> GateResult:
        report.value(self.target.metric)  # only the whole report knows why one is missing
        return self.check(report.part(self.target.subset).value(self.target.metric))


def level_of(level: float | str, metric: Metric) -> float:
    """A bound in its metric's unit. A percentage is that share of the metric's greatest value."""
    return float(level[:-1]) / (100 / metric.high) if isinstance(level, str) else level


def bounds(gating: Gating, catalog: Catalog, groups: Collection[str], each: bool) -> list[Bound]:
    """Those on `each` sample, or else those on the aggregate."""
    tables = (gating.sample_min, gating.sample_max) if each else (gating.min, gating.max)
    found = (
        Bound(target, metric := catalog[target.metric], least, level_of(level, metric), each)
        for table, least in zip(tables, (True, False), strict=True)
        for name, level in table.items()
        for target in targets(name, groups)
    )
    return list(dict.fromkeys(found))


def threshold_gates(gating: Gating, catalog: Catalog, groups: Collection[str]) -> dict[str, Gate]:
    """By name: a gate for each bound on the aggregate, and one for all those on samples."""
    gates: dict[str, Gate] = {str(b): b.judge for b in bounds(gating, catalog, groups, each=False)}
    if floors := bounds(gating, catalog, groups, each=True):
        gates["allowance"] = partial(_judge_samples, floors, gating.allowance)
    return gates


def misses(
    floors: list[Bound], subsets: Sequence[str | None], metrics: Mapping[str, float]
) -> list[str]:
    """How one sample misses the per-sample bounds."""
    return [result.detail for _, result in _apply(floors, subsets, metrics) if not result.held]


def _judge_samples(floors: list[Bound], allowance: float, report: Report) -> GateResult:
    used: set[int] = set()
    judged, under, catalog = 0, [], report.measured
    for tally in report.tallies:
        results = dict(_apply(floors, tally.subsets, values(catalog, tally.counts)))
        used.update(results)
        judged += bool(results)
        if not all(result.held for result in results.values()):
            under.append(tally.id)
    if idle := [floor for number, floor in enumerate(floors) if number not in used]:
        raise GlyphgateError(f"no sample has a value for {idle[0].target}")
    allowed = int(allowance * judged + _ROUNDING)
    named = f": {some(under)}" if under else ""
    detail = f"{len(under):,} of {judged:,} samples miss their bounds, {allowed:,} may{named}"
    return GateResult(len(under) <= allowed, detail, tuple(str(f) for f in floors if f.can_fail))


def _apply(
    floors: list[Bound], subsets: Sequence[str | None], metrics: Mapping[str, float]
) -> Iterator[tuple[int, GateResult]]:
    for number, floor in enumerate(floors):
        if floor.target.covers(subsets) and floor.target.metric in metrics:
            yield number, floor.check(metrics[floor.target.metric])
