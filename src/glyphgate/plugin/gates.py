"""The cases that a suite's settings call for, beside those that the user wrote."""

from collections.abc import Callable
from functools import partial

import pytest

from glyphgate.errors import GlyphgateError, count
from glyphgate.plugin.snapshot import BaselineGate
from glyphgate.report.model import Report
from glyphgate.run.run import Run
from glyphgate.verdict.thresholds import Finding, bounds, judge_allowance

COMPLETE, BASELINE = "complete", "baseline"
DETAIL = pytest.StashKey[str]()

Gate = Callable[[Report], Finding]


def gates_of(run: Run) -> dict[str, Gate]:
    settings = run.settings
    gates: dict[str, Gate] = {COMPLETE: _complete}
    if settings.shard:
        return gates
    for bound in bounds(settings.min, settings.max, run.suite.subsets):
        gates[str(bound)] = bound.judge
    if settings.sample_min or settings.sample_max:
        gates["allowance"] = partial(judge_allowance, settings)
    if settings.baseline:
        gates[BASELINE] = BaselineGate(run, settings.baseline).judge
    return gates


def whole_report(run: Run) -> Report:
    """No gate ever sees a report that lacks a sample."""
    report = run.report
    if report.errors or not (report.complete or report.shard):
        raise GlyphgateError(f"the run is incomplete: {report.incomplete}")
    return report


def _complete(report: Report) -> Finding:
    return Finding(True, f"{count(report.samples, 'sample')} scored")


def sample_test() -> Callable[..., None]:
    def test_sample(score: object) -> None:
        """The fixture fails it if there is no score, and the plugin applies the sample bounds."""

    return test_sample


def gate_test(
    gates: dict[str, Gate], report_for: Callable[[pytest.FixtureRequest], Report]
) -> Callable[..., None]:
    @pytest.mark.parametrize("gate", gates)
    def test_gate(request: pytest.FixtureRequest, gate: str) -> None:
        held, detail = gates[gate](report_for(request))
        request.node.stash[DETAIL] = detail
        if not held:
            pytest.fail(detail, pytrace=False)

    return test_gate
