"""Tell a case that failed from one that has no verdict, and say why in pytest's report on it."""

from typing import NoReturn

import pytest

from glyphgate.errors import GlyphgateError, RunError, cause, shorten_message
from glyphgate.plugin import internals
from glyphgate.plugin.gates import RESULT
from glyphgate.plugin.runs import RUN
from glyphgate.plugin.snapshot import SNAPSHOT
from glyphgate.plugin.state import CaseReport
from glyphgate.publish.diffs import explain, printable
from glyphgate.scoring.score import Score, UndefinedError
from glyphgate.verdict.thresholds import failed_bounds
from glyphgate.verdict.verdict import Status

SCORE = pytest.StashKey[Score]()
USED = pytest.StashKey[bool]()  # on a test that asked for one of our fixtures, in whatever way

# A test raises these on purpose. Any other exception means that it has no verdict.
_JUDGEMENTS = (AssertionError, pytest.fail.Exception, pytest.skip.Exception)


class Phase:
    """A test's setup, call or teardown.

    Create it before pytest reports on the phase, because it may replace the phase's exception.
    """

    def __init__(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        self._item = item
        self._call = call
        self._score = item.stash.get(SCORE, None)
        if self._score:  # free it, since pytest keeps every item until the session ends
            del item.stash[SCORE]
        self._error: CaseReport | None = None
        self._status: Status | None = None
        raised = call.excinfo.value if call.excinfo else None
        if raised is None or isinstance(raised, UndefinedError):
            self._apply_sample_bounds(raised)
        elif isinstance(raised, GlyphgateError):
            fatal = isinstance(raised, RunError) or RUN not in item.stash
            self._error = CaseReport("error", cause(raised), fatal)
            self._end_with(pytest.fail.Exception(printable(str(raised)), pytrace=False))
        elif not isinstance(raised, _JUDGEMENTS):
            self._error = CaseReport("error", f"{item.name}: {cause(raised)}")

    def _apply_sample_bounds(self, undefined: UndefinedError | None) -> None:
        """Fail a sample that misses a threshold. Skip one whose test used an undefined metric."""
        score = self._score
        marked = self._item.stash.get(RUN, None)
        if score and marked:
            missed = failed_bounds(marked.sample_bounds, score.subsets, score.metrics)
            if missed:
                message = "; ".join(missed)
                if marked.run.settings.allowance:
                    self._status = "allowed"
                    self._end_with(pytest.xfail.Exception(message, pytrace=False))
                else:
                    self._end_with(pytest.fail.Exception(message, pytrace=False))
                return
        if undefined:
            self._status = "empty"
            self._end_with(internals.skip_at_the_test(str(undefined)))

    def _end_with(self, ending: BaseException) -> None:
        """Make the phase end with this exception.

        The test's traceback is dropped: it would tell the user nothing, and is slow to format.
        """

        def end() -> NoReturn:
            raise ending

        self._call.excinfo = pytest.CallInfo.from_call(end, self._call.when).excinfo

    def annotate(self, report: pytest.TestReport) -> None:
        """Attach a `CaseReport` to pytest's report, and add the details of a failure."""
        snapshot = self._item.stash.get(SNAPSHOT, None)
        result = snapshot.result if snapshot else self._item.stash.get(RESULT, None)
        status: Status = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        if report.passed and snapshot and result:
            status = "updated" if snapshot.update_snapshots else result.undecided or "passed"
        elif report.passed:
            status = "passed"
        elif report.failed and report.when != "call":
            status = "error"
        detail = result.detail if result else ""
        if self._call.excinfo and (not result or result.held):
            detail = str(self._call.excinfo.value).partition("\n")[0]
            detail = shorten_message(detail)
        if report.failed and self._score and not self._error:
            explanation = "\n".join(explain(self._score))
            _add_section(report, "what was read", explanation)
            detail = f"{detail}\n{explanation}"
        checked = result.checked if result and result.held else ()
        case_report = self._error or CaseReport(self._status or status, detail, checked=checked)
        case_report.attach(report)


def _add_section(report: pytest.TestReport, title: str, content: str) -> None:
    add_section = getattr(report.longrepr, "addsection", None)
    if add_section:
        add_section(title, content)
    elif isinstance(report.longrepr, str):
        report.longrepr += f"\n{content}"
