"""Bounds on the aggregate, and on each sample."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, some
from glyphgate.metrics.catalog import METRICS, values
from glyphgate.report.model import Report
from glyphgate.suite.settings import Gating
from glyphgate.suite.targets import Target, targets

_ROUNDING = 1e-9  # a value that equals its bound must not fail on its last bit


class Finding(NamedTuple):
    held: bool
    detail: str


class Bound(NamedTuple):
    target: Target
    least: bool
    value: float

    def __str__(self) -> str:
        return f"{self.target}{'>=' if self.least else '<='}{self.value:g}"

    def check(self, value: float) -> Finding:
        room = value - self.value if self.least else self.value - value
        shown = f"{self.target} is {METRICS[self.target.metric].show(value)}"
        if room >= -_ROUNDING:
            return Finding(True, shown)
        side = "below the least" if self.least else "above the greatest"
        return Finding(False, f"{shown}, {side} allowed, {self.value:g}")

    def judge(self, report: Report) -> Finding:
        report.value(self.target.metric)  # only the whole report knows why one is missing
        return self.check(report.part(self.target.subset).value(self.target.metric))


def bounds(
    least: Mapping[str, float], greatest: Mapping[str, float], subsets: Collection[str]
) -> list[Bound]:
    return list(
        dict.fromkeys(
            Bound(target, table is least, value)
            for table in (least, greatest)
            for name, value in table.items()
            for target in targets(name, subsets)
        )
    )


def misses(floors: list[Bound], subset: str | None, metrics: Mapping[str, float]) -> list[str]:
    """How one sample misses the per-sample bounds."""
    return [finding.detail for _, finding in _apply(floors, subset, metrics) if not finding.held]


def judge_allowance(gating: Gating, report: Report) -> Finding:
    floors = bounds(gating.sample_min, gating.sample_max, report.subsets)
    used: set[Bound] = set()
    judged, under = 0, []
    for tally in report.tallies:
        findings = dict(_apply(floors, tally.subset, values(tally.counts)))
        used.update(findings)
        judged += bool(findings)
        if not all(finding.held for finding in findings.values()):
            under.append(tally.id)
    if idle := [floor for floor in floors if floor not in used]:
        raise GlyphgateError(f"no sample has a value for {idle[0].target}")
    allowed = int(gating.allowance * judged + _ROUNDING)
    named = f": {some(under)}" if under else ""
    detail = f"{len(under):,} of {judged:,} samples miss their bounds, {allowed:,} may{named}"
    return Finding(len(under) <= allowed, detail)


def _apply(
    floors: list[Bound], subset: str | None, metrics: Mapping[str, float]
) -> Iterator[tuple[Bound, Finding]]:
    for floor in floors:
        if floor.target.subset in (None, subset) and floor.target.metric in metrics:
            yield floor, floor.check(metrics[floor.target.metric])
