"""Tell a case that failed from one that has no verdict, and say why in the case's report."""

from typing import NoReturn

import pytest

from glyphgate.errors import GlyphgateError, RunError, cause
from glyphgate.plugin.collection import ROLE
from glyphgate.plugin.gates import DETAIL
from glyphgate.plugin.link import Result
from glyphgate.plugin.snapshot import ReportSnapshot
from glyphgate.publish.diffs import explain, printable
from glyphgate.publish.outcome import Status
from glyphgate.scoring.score import Score, UndefinedError
from glyphgate.verdict.thresholds import misses

SCORE = pytest.StashKey[Score]()

_JUDGEMENTS = (AssertionError, pytest.fail.Exception, pytest.skip.Exception)


class Ending:
    """Made before pytest builds its report on a phase of a test, since it may change the ending."""

    def __init__(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        self._item, self._call, self._entry = item, call, item.stash[ROLE].entry
        self._score = item.stash.get(SCORE, None)
        self._error: Result | None = None
        raised = call.excinfo.value if call.excinfo else None
        if raised is None or isinstance(raised, UndefinedError):
            self._apply_floors(raised)
        elif isinstance(raised, GlyphgateError):
            self._error = Result("error", str(raised), isinstance(raised, RunError))
            self._end_with(pytest.fail.Exception(printable(str(raised)), pytrace=False))
        elif not isinstance(raised, _JUDGEMENTS):
            self._error = Result("error", f"{item.name}: {cause(raised)}")

    def _apply_floors(self, undefined: UndefinedError | None) -> None:
        score = self._score
        if score and (missed := misses(self._entry.floors, score.subset, score.metrics)):
            allowed = self._entry.run.settings.allowance
            ending = pytest.xfail.Exception if allowed else pytest.fail.Exception
            self._end_with(ending("; ".join(missed), pytrace=False))
        elif undefined:
            self._end_with(pytest.skip.Exception(str(undefined), _use_item_location=True))

    def _end_with(self, ending: BaseException) -> None:
        """Without a traceback, which would tell the user nothing and is slow to lay out."""

        def end() -> NoReturn:
            raise ending

        self._call.excinfo = pytest.CallInfo.from_call(end, self._call.when).excinfo

    def told_in(self, report: pytest.TestReport) -> pytest.TestReport:
        status: Status = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        if report.passed:
            status = "passed"
        elif report.failed and report.when != "call":
            status = "error"
        snapshot = getattr(self._item, "funcargs", {}).get("report_snapshot")
        finding = snapshot.finding if isinstance(snapshot, ReportSnapshot) else None
        detail = finding.detail if finding else self._item.stash.get(DETAIL, "")
        if self._call.excinfo and (not finding or finding.held):
            detail = str(self._call.excinfo.value)
        detail, _, table = detail.partition("\n")
        if report.failed and finding and not finding.held:
            _add_section(report, "old against new", table)  # pytest would cut so long a diff short
        if report.failed and self._score and not self._error:
            _add_section(report, "what was read", shown := "\n".join(explain(self._score)))
            detail = f"{detail}\n{shown}"
        (self._error or Result(status, detail)).attach(report)
        return report


def _add_section(report: pytest.TestReport, title: str, content: str) -> None:
    if add := getattr(report.longrepr, "addsection", None):
        add(title, content)
