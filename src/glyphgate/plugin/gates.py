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


def complete_report(run: Run) -> Report:
    """Return the run's report. Raises if it is incomplete, so that no gate judges such a report."""
    report = run.report
    if report.errors or not (report.complete or report.shard):
        raise GlyphgateError(f"the run is incomplete: {report.incomplete}")
    return report


def sample_test() -> Callable[..., None]:
    """Return the test that runs on every sample. Each call makes a new one, for its own marks."""

    def test_sample(score: object) -> None:
        """The `score` fixture fails this test on an error. The plugin applies the thresholds."""

    return test_sample


def gate_test(
    run: Run, report_for: Callable[[pytest.FixtureRequest], Report]
) -> Callable[..., None]:
    """Return a test with one case for each gate. A shard has only the gate `complete`."""
    settings = run.settings
    suite = run.suite
    gates = {
        "complete": lambda report: GateResult(True, f"{count(report.samples, 'sample')} scored")
    }
    if not settings.shard:
        gates |= threshold_gates(settings, suite.catalog, suite.groups)
    names = list(gates)
    if settings.baseline and not settings.shard:
        names.append(BASELINE)

    @pytest.mark.parametrize("gate", names)
    def test_gate(request: pytest.FixtureRequest, gate: str) -> None:
        report = report_for(request)
        if gate in gates:
            result = gates[gate](report)
            request.node.stash[RESULT] = result
        else:
            result = ReportSnapshot(request.node, run).judge(report)
        if not result.held:
            pytest.fail(result.detail, pytrace=False)

    return test_gate
