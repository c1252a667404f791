"""Tell a case that failed from one that has no verdict, and say why in pytest's report on it."""

from typing import NoReturn

import pytest

from glyphgate.errors import GlyphgateError, RunError, brief, cause
from glyphgate.plugin import internals
from glyphgate.plugin.gates import RESULT
from glyphgate.plugin.runs import RUN
from glyphgate.plugin.snapshot import SNAPSHOT
from glyphgate.plugin.state import CaseReport
from glyphgate.publish.diffs import explain, printable
from glyphgate.publish.text import comparison_lines
from glyphgate.scoring.score import Score, UndefinedError
from glyphgate.verdict.thresholds import misses
from glyphgate.verdict.verdict import Status

SCORE = pytest.StashKey[Score]()
USED = pytest.StashKey[bool]()  # on a test that asked for one of our fixtures, in whatever way

_JUDGEMENTS = (AssertionError, pytest.fail.Exception, pytest.skip.Exception)


class Phase:
    """A test's setup, call or teardown. Made before pytest reports on it, as it may change how."""

    def __init__(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        self._item, self._call = item, call
        self._score = item.stash.get(SCORE, None)
        if self._score:  # pytest keeps every item to the end
            del item.stash[SCORE]
        self._error: CaseReport | None = None
        self._status: Status | None = None
        raised = call.excinfo.value if call.excinfo else None
        if raised is None or isinstance(raised, UndefinedError):
            self._apply_floors(raised)
        elif isinstance(raised, GlyphgateError):
            fatal = isinstance(raised, RunError) or RUN not in item.stash
            self._error = CaseReport("error", cause(raised), fatal)
            self._end_with(pytest.fail.Exception(printable(str(raised)), pytrace=False))
        elif not isinstance(raised, _JUDGEMENTS):
            self._error = CaseReport("error", f"{item.name}: {cause(raised)}")

    def _apply_floors(self, undefined: UndefinedError | None) -> None:
        score, marked = self._score, self._item.stash.get(RUN, None)
        if score and marked and (missed := misses(marked.floors, score.subsets, score.metrics)):
            if marked.run.settings.allowance:
                self._status = "allowed"
            ending = pytest.xfail.Exception if self._status else pytest.fail.Exception
            self._end_with(ending("; ".join(missed), pytrace=False))
        elif undefined:
            self._status = "empty"
            self._end_with(internals.skip_at_the_test(str(undefined)))

    def _end_with(self, ending: BaseException) -> None:
        """Without a traceback, which would tell the user nothing and is slow to lay out."""

        def end() -> NoReturn:
            raise ending

        self._call.excinfo = pytest.CallInfo.from_call(end, self._call.when).excinfo

    def told_in(self, report: pytest.TestReport) -> pytest.TestReport:
        snapshot = self._item.stash.get(SNAPSHOT, None)
        result = snapshot.result if snapshot else self._item.stash.get(RESULT, None)
        status: Status = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        if report.passed:
            status = "updated" if snapshot and result and snapshot.update_snapshots else "passed"
        elif report.failed and report.when != "call":
            status = "error"
        detail = result.detail if result else ""
        if self._call.excinfo and (not result or result.held):
            detail = str(self._call.excinfo.value).partition("\n")[0]
            detail = brief(detail)
        if report.failed and snapshot and snapshot.comparison and not snapshot.comparison.passed:
            table = "\n".join(comparison_lines(snapshot.comparison))
            _add_section(report, "old against new", table)  # pytest would cut so long a diff short
        if report.failed and self._score and not self._error:
            _add_section(report, "what was read", shown := "\n".join(explain(self._score)))
            detail = f"{detail}\n{shown}"
        checked = result.checked if result and result.held else ()
        (self._error or CaseReport(self._status or status, detail, False, checked)).attach(report)
        return report


def _add_section(report: pytest.TestReport, title: str, content: str) -> None:
    if add := getattr(report.longrepr, "addsection", None):
        add(title, content)
    elif isinstance(report.longrepr, str):
        report.longrepr += f"\n{content}"
