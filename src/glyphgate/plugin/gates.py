"""The cases that a suite's settings call for, beside those that the user wrote."""

from collections.abc import Callable

import pytest

from glyphgate.errors import GlyphgateError, count
from glyphgate.plugin.snapshot import ReportSnapshot
from glyphgate.report.model import Report
from glyphgate.run.run import Run
from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.thresholds import GateResult, threshold_gates

RESULT = pytest.StashKey[GateResult]()


def whole_report(run: Run) -> Report:
    """No gate ever sees a report that lacks a sample."""
    report = run.report
    if report.errors or not (report.complete or report.shard):
        raise GlyphgateError(f"the run is incomplete: {report.incomplete}")
    return report


def sample_test() -> Callable[..., None]:
    """A new function each time, since each gets marks of its own."""

    def test_sample(score: object) -> None:
        """The fixture fails it if there is no score, and the plugin applies the sample bounds."""

    return test_sample


def gate_test(
    run: Run, report_for: Callable[[pytest.FixtureRequest], Report]
) -> Callable[..., None]:
    """A test with one case for each gate. A shard has only the first."""
    settings, suite = run.settings, run.suite
    gates = {
        "complete": lambda report: GateResult(True, f"{count(report.samples, 'sample')} scored")
    }
    if not settings.shard:
        gates |= threshold_gates(settings, suite.catalog, suite.groups)
    names = [*gates, *[BASELINE] * bool(settings.baseline and not settings.shard)]

    @pytest.mark.parametrize("gate", names)
    def test_gate(request: pytest.FixtureRequest, gate: str) -> None:
        report = report_for(request)
        if gate in gates:
            request.node.stash[RESULT] = result = gates[gate](report)
        else:
            result = ReportSnapshot(request.node, run).judge(report)
        if not result.held:
            pytest.fail(result.detail, pytrace=False)

    return test_gate
