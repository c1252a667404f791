"""The half of the plugin that watches the cases end, and closes the session with a verdict."""

import _thread
import json
import threading
import time
from collections import Counter
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pytest

from glyphgate.errors import GlyphgateError, cause, list_some
from glyphgate.options.declarations import GROUPS, OPTIONS
from glyphgate.options.flags import PYTEST_PREFIX
from glyphgate.plugin.invocation import Invocation, invocation
from glyphgate.plugin.snapshot import correct_summary
from glyphgate.plugin.state import CaseReport, only_listing
from glyphgate.plugin.suite_log import SuiteLog
from glyphgate.plugin.terminal import terminal
from glyphgate.publish.folder import withdraw
from glyphgate.publish.withdrawal import named_files
from glyphgate.run.ledger import COLLECTED, SharedLedger
from glyphgate.run.view import CollectedRun, RunView
from glyphgate.run.watchdog import GRACE
from glyphgate.verdict.verdict import Verdict

# The ledger gives up a batch after two crashes, and blames a sample after two more.
_RETRIES = 4


class SessionLog:
    """The hooks that follow a session in the reporting process. They compute no score."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._terminal = terminal(config)
        self._session: pytest.Session = config.pluginmanager.getplugin("session")
        self._xdist: Any = config.pluginmanager.getplugin("dsession")
        self._suites: list[SuiteLog] = []
        self._by_node: dict[str, SuiteLog] = {}
        self._deselected_suites: list[str] = []  # suites of which no case was selected
        # The folders of runs that could not start. An earlier verdict in them must be withdrawn.
        self._stale_folders: list[str] = []
        self._fault: str | None = None  # the first reason why the session can have no verdict
        self._cut_short = False
        self._verdicts: list[Verdict] | None = None
        self._crashes = Counter[str]()  # by node id
        self._last_activity = time.monotonic()
        self._finished = threading.Event()
        self._others_running: set[str] = set()  # running tests that are neither samples nor gates

    def start(
        self, runs: list[RunView], deselected_suites: Sequence[str], refusal: CaseReport | None
    ) -> None:
        """Claim the runs' folders, once the cases are collected and before they run.

        `refusal` is an error from the collection that keeps all runs from starting.
        """
        self._deselected_suites += deselected_suites
        if refusal:
            self.note_fault(refusal)
        if self._session.testsfailed:
            self._fault = self._fault or "a test module could not be collected"
        self._stale_folders += [str(view.collected.out) for view in runs]
        for folder in {view.collected.within for view in runs}:
            withdraw(folder, "a later command has written its runs to the folders within this one")
        if self._fault and not self._config.option.continue_on_collection_errors:
            self._stop(self._fault)
            return
        try:
            _check_no_shared_baseline(runs)
            for view in runs:
                suite = SuiteLog(view)
                self._suites.append(suite)
                self._stale_folders.remove(str(view.collected.out))
                self._by_node |= dict.fromkeys([*suite.cases, *view.collected.others], suite)
        except GlyphgateError as error:
            self.abort(str(error))
        self._terminal.begin(sum(len(view.collected.schedule) for view in runs))

    def start_from(self, work: Path, worker: str) -> None:
        """Call `start` with what an xdist worker has left in the work folder."""
        runs = []
        for path in sorted(work.glob(f"*/{COLLECTED}")):
            ledger = SharedLedger(path.parent)
            collected = CollectedRun.model_validate_json(ledger.get(COLLECTED) or "")
            runs.append(RunView(ledger, collected))
        runs.sort(key=lambda view: view.collected.place)
        if any(view.collected.settings.stops_early for view in runs):
            self._xdist.sched.maxschedchunk = 1  # keep the workers near the seeded order
        deselected_suites, refusal = json.loads((work / worker).read_bytes())
        self.start(runs, deselected_suites, CaseReport(*refusal) if refusal else None)
        if runs:
            patience = 3 * max(view.collected.settings.timeout + 2 * GRACE for view in runs)
            threading.Thread(target=self._watch_workers, args=(work, patience), daemon=True).start()

    def note_fault(self, ended: CaseReport) -> None:
        self._fault = self._fault or ended.detail
        self._stale_folders += ended.folders

    def abort(self, fault: str) -> NoReturn:
        self._fault = self._fault or fault
        pytest.exit(self._fault, 2)

    def _stop(self, reason: str) -> None:
        (self._xdist or self._session).shouldstop = reason

    def _watch_workers(self, work: Path, patience: float) -> None:
        """Interrupt the session if no worker makes progress for `patience` seconds.

        A worker that is frozen cannot enforce its own time limit.
        """
        last_mtimes = None
        while not self._finished.wait(1):
            mtimes = [path.stat().st_mtime_ns for path in work.glob("*/")]
            if mtimes != last_mtimes or self._others_running:
                last_mtimes = mtimes
                self._last_activity = time.monotonic()
            elif time.monotonic() - self._last_activity > patience:
                self._fault = f"no worker has answered for {patience:g} s; see --timeout"
                _thread.interrupt_main()
                return

    def _is_case(self, node: str) -> bool:
        """Return whether a test is a sample or a gate of one of the runs."""
        return node in self._by_node and node in self._by_node[node].cases

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            default = CaseReport("error", f"{report.nodeid} could not be collected")
            self.note_fault(CaseReport.on(report) or default)
            if self._xdist and not self._config.option.continue_on_collection_errors:
                self._stop(default.detail)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self._is_case(nodeid):
            self._others_running.add(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._last_activity = time.monotonic()
        if report.when not in ("setup", "call"):
            self._others_running.discard(report.nodeid)
        suite = self._by_node.get(report.nodeid)
        ended = CaseReport.on(report)
        if ended and suite:
            ended = self._record_case(suite, report, ended)
        elif suite and report.nodeid in suite.cases:
            suite.cases[report.nodeid].seconds += report.duration
        elif suite and report.failed:
            suite.note_other_failure(report.nodeid)
        if ended and (ended.fatal or not suite):
            # Without a fatal error, this is a test that asked for `report` only while it ran.
            unknown_suite = (
                f"{report.nodeid} is the only test of its suite, so must take report as an argument"
            )
            self.note_fault(ended if ended.fatal else ended._replace(detail=unknown_suite))
            self._stop(ended.detail or unknown_suite)

    def _record_case(
        self, suite: SuiteLog, report: pytest.TestReport, ended: CaseReport
    ) -> CaseReport:
        """Record how a case ended. Returns `ended`, made fatal if the run should be given up."""
        case = suite.note(report.nodeid, ended, report.duration)
        self._terminal.ended(case)
        if ended.fatal:
            return ended
        reason = suite.reason_to_give_up(case)
        if reason:
            return ended._replace(detail=reason, fatal=True)
        reason = suite.reason_to_stop_early()
        if reason:
            self._stop(reason)
        return ended

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        for suite in self._suites:
            suite.crashed = True
        if self._is_case(crashitem):
            self._crashes[crashitem] += 1
            if self._crashes[crashitem] <= _RETRIES:
                report.outcome = "rerun"  # type: ignore[assignment]
                sched.mark_test_pending(crashitem)
            else:
                CaseReport("error", f"{crashitem} crashed its worker every time").attach(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        retried = str(report.outcome) == "rerun" and report.nodeid in self._by_node
        return ("rerun", "R", "RERUN") if retried else None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self._fault = self._fault or "interrupted"

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._fault = self._fault or cause(excinfo.value)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        self._close()
        refused_baselines = []
        sample_nodes: set[str] = set()
        for suite in self._suites:
            refused_baselines += suite.published.refused_baselines
            sample_nodes.update(case.node for case in suite.cases.values() if case.kind == "sample")
        correct_summary(self._config, refused_baselines)
        with self._terminal.trimmed(terminalreporter, sample_nodes):
            yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so that the verdict is printed last
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        self._finished.set()
        stopped = session.shouldstop or session.shouldfail or getattr(self._xdist, "shouldstop", "")
        self._cut_short = bool(stopped) or session.exitstatus not in (0, 1)
        yield
        verdicts = self._close()
        codes = [verdict.exit_code for verdict in verdicts]
        worst = 2 if self._fault else max(codes, default=0)
        if worst:
            session.exitstatus = worst
        folders = [suite.published.folder for suite in self._suites]
        self._terminal.end(list(zip(verdicts, folders, strict=True)), self._last_line(verdicts))

    def _close(self) -> list[Verdict]:
        """Judge and publish every run, on the first call only. Returns the verdicts."""
        if self._verdicts is not None:
            return self._verdicts
        self._verdicts = []
        if only_listing(self._config):
            self._fault = None
            return []
        typed = invocation(self._config)
        flags = _flags_that_ask_for_checks(typed)
        if flags and not (self._suites or self._deselected_suites or self._fault):
            self._fault = (
                f"no test has a glyphgate marker, so {list_some(flags)} would check nothing"
            )
        for suite in self._suites:
            notes = self._notes_on_outside_failure()
            self._verdicts.append(suite.close(self._fault, self._cut_short, notes))
        all_judged = all(verdict.result != "no verdict" for verdict in self._verdicts)
        for suite, verdict in zip(self._suites, self._verdicts, strict=True):
            if verdict.result != "no verdict":
                suite.end_epoch(all_judged)
        self._withdraw_stale_verdicts(typed)
        return self._verdicts

    def _withdraw_stale_verdicts(self, typed: Invocation) -> None:
        if not self._suites and "out" in typed.options and "merge" not in typed.options:
            self._stale_folders.append(str(Path(typed.home, typed.options["out"])))
        spared = named_files(typed.words)
        written = {str(suite.collected.out) for suite in self._suites}
        for folder in set(self._stale_folders) - written:
            withdraw(Path(folder), self._fault or "no case was selected", spared)

    def _notes_on_outside_failure(self) -> list[str]:
        """Return a note if pytest has failed, and none of the suites is the cause."""
        if not self._session.exitstatus or self._fault or self._cut_short:
            return []
        for suite in self._suites:
            if any(case.status in ("failed", "error") for case in suite.all_cases()):
                return []
        return ["pytest has failed for a reason outside this suite."]

    def _last_line(self, verdicts: list[Verdict]) -> str | None:
        """Return a last line for the session, or None if the last suite's verdict serves as one."""
        if not verdicts and self._fault:
            return f"NO VERDICT: {self._fault}"
        order = ("no verdict", "failed", "not judged", "passed")
        worst = min(verdicts, key=lambda verdict: order.index(verdict.result), default=None)
        status = self._session.exitstatus
        if worst is not None and not worst.exit_code and status:
            word = "FAILED" if status == pytest.ExitCode.TESTS_FAILED else "NO VERDICT"
            return f"{word}: no gate failed, but pytest exits with {int(status)} for another reason"
        if self._deselected_suites and (worst is None or worst.passed):
            return f"NOT JUDGED: every case of {list_some(self._deselected_suites)} was deselected"
        if worst is None:
            if invocation(self._config).is_for_glyphgate and not only_listing(self._config):
                return "NOT JUDGED: no test has a glyphgate marker"
            return None
        if worst.result == verdicts[-1].result:
            return None
        return f"{worst.result.upper()}: {worst.report.suite}: {worst.reason}"


def _check_no_shared_baseline(runs: list[RunView]) -> None:
    uses = Counter(path for view in runs for path in view.collected.baselines)
    for path, times in uses.items():
        if times > 1:
            raise GlyphgateError(f"two suites would share the baseline {path}")


def _flags_that_ask_for_checks(typed: Invocation) -> list[str]:
    """Return the typed flags that make no sense without a suite.

    Options that only say how to use the hardware are harmless in a session without one.
    """
    harmless = {option.name for option in GROUPS["this machine"]}
    flags = [OPTIONS[name].flag(PYTEST_PREFIX) for name in typed.options if name not in harmless]
    return [*flags, "--glyphgate-suite"] if typed.suite else flags


def session_log(config: pytest.Config) -> SessionLog:
    """Return the session's log. It is registered on first use."""
    log: SessionLog | None = config.pluginmanager.get_plugin("glyphgate-session")
    if log is None:
        log = SessionLog(config)
        config.pluginmanager.register(log, "glyphgate-session")
    return log
