"""Bounds on the aggregate, and on each sample."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from glyphgate.errors import GlyphgateError, count, list_some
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
    # A gate that has held may have had no chance to fail. Then this is the status of its case.
    undecided: Literal["too small", "inconclusive"] | None = None


Gate = Callable[[Report], GateResult]


class Bound(NamedTuple):
    """A minimum or a maximum for a metric, in the aggregate or for each sample."""

    target: Target
    metric: Metric
    is_minimum: bool
    value: float
    per_sample: bool

    def __str__(self) -> str:
        prefix = "each " if self.per_sample else ""
        operator = ">=" if self.is_minimum else "<="
        return f"{prefix}{self.target}{operator}{self.value:g}"

    @property
    def can_fail(self) -> bool:
        return self.value > self.metric.low if self.is_minimum else self.value < self.metric.high

    def check(self, value: float) -> GateResult:
        room = value - self.value if self.is_minimum else self.value - value
        held = room >= -_ROUNDING
        detail = f"{self.target} is {self.metric.show(value)}"
        if not held:
            side = "below the least" if self.is_minimum else "above the greatest"
            detail += f", {side} allowed, {self.value:g}"
        checked = (str(self),) if self.can_fail else ()
        return GateResult(held, detail, checked)

    def judge(self, report: Report) -> GateResult:
        # This raises if the metric is missing. Only the whole report can say why it is.
        report.value(self.target.metric)
        return self.check(report.part(self.target.subset).value(self.target.metric))


def threshold_value(level: float | str, metric: Metric) -> float:
    """Return a bound in its metric's unit. A percentage is a share of the metric's top value."""
    return float(level[:-1]) / (100 / metric.high) if isinstance(level, str) else level


def bounds(gating: Gating, catalog: Catalog, groups: Collection[str], each: bool) -> list[Bound]:
    """Return the bounds on each sample if `each` is true, and else those on the aggregate."""
    minimums = gating.sample_min if each else gating.min
    maximums = gating.sample_max if each else gating.max
    all_bounds = []
    for table, is_minimum in ((minimums, True), (maximums, False)):
        for name, level in table.items():
            for target in targets(name, groups):
                metric = catalog[target.metric]
                all_bounds.append(
                    Bound(target, metric, is_minimum, threshold_value(level, metric), each)
                )
    return list(dict.fromkeys(all_bounds))


def threshold_gates(gating: Gating, catalog: Catalog, groups: Collection[str]) -> dict[str, Gate]:
    """Return gates by name: one for each bound on the aggregate, and one for all sample bounds."""
    overall = bounds(gating, catalog, groups, each=False)
    gates: dict[str, Gate] = {str(bound): bound.judge for bound in overall}
    sample_bounds = bounds(gating, catalog, groups, each=True)
    if sample_bounds:
        gates["allowance"] = partial(_judge_samples, sample_bounds, gating.allowance)
    return gates


def failed_bounds(
    sample_bounds: list[Bound], subsets: Sequence[str | None], metrics: Mapping[str, float]
) -> list[str]:
    """Describe each per-sample bound that one sample fails."""
    return [
        result.detail for _, result in _apply(sample_bounds, subsets, metrics) if not result.held
    ]


def _judge_samples(sample_bounds: list[Bound], allowance: float, report: Report) -> GateResult:
    """Pass if the share of samples that fail a bound is at most `allowance`."""
    catalog = report.measured
    used: set[int] = set()
    judged = 0
    failing = []
    for tally in report.tallies:
        results = dict(_apply(sample_bounds, tally.subsets, values(catalog, tally.counts)))
        used.update(results)
        if results:
            judged += 1
        if not all(result.held for result in results.values()):
            failing.append(tally.id)
    for number, bound in enumerate(sample_bounds):
        if number not in used:
            raise GlyphgateError(f"no sample has a value for {bound.target}")
    allowed = int(allowance * judged + _ROUNDING)
    checked = tuple(str(bound) for bound in sample_bounds if bound.can_fail)
    return GateResult(len(failing) <= allowed, _describe_failing(failing, judged, allowed), checked)


def _describe_failing(failing: list[str], judged: int, allowed: int) -> str:
    verb = "fails" if len(failing) == 1 else "fail"
    limit = f"at most {allowed:,} may fail" if allowed else "none is allowed to"
    detail = f"{len(failing):,} of {count(judged, 'sample')} {verb} a threshold, and {limit}"
    return f"{detail}: {list_some(failing)}" if failing else detail


def _apply(
    sample_bounds: list[Bound], subsets: Sequence[str | None], metrics: Mapping[str, float]
) -> Iterator[tuple[int, GateResult]]:
    """Check each bound that applies to a sample. Yields the bound's index and the result."""
    for number, bound in enumerate(sample_bounds):
        if bound.target.covers(subsets) and bound.target.metric in metrics:
            yield number, bound.check(metrics[bound.target.metric])
