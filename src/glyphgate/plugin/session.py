"""The half of the plugin that watches the cases end, and closes the session with a verdict."""

import _thread
import json
import threading
import time
from collections import Counter
from collections.abc import Generator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NoReturn

import pytest

from glyphgate.errors import GlyphgateError, cause, some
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
    """A plugin object. It computes no score."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._terminal = config, terminal(config)
        self._session: pytest.Session = config.pluginmanager.getplugin("session")
        self._xdist: Any = config.pluginmanager.getplugin("dsession")
        self._suites: list[SuiteLog] = []
        self._by_node: dict[str, SuiteLog] = {}
        self._idle: list[str] = []  # suites of which no case was selected
        self._unstarted: list[str] = []  # the folders of those that could not start
        self._fault: str | None = None
        self._cut_short = False
        self._verdicts: list[Verdict] | None = None
        self._crashes = Counter[str]()
        self._heard = time.monotonic()
        self._over = threading.Event()
        self._others_running: set[str] = set()

    def start(self, runs: list[RunView], idle: Sequence[str], refusal: CaseReport | None) -> None:
        """The cases are collected, and about to run."""
        self._idle += idle
        if refusal:
            self.note_fault(refusal)
        if self._session.testsfailed:
            self._fault = self._fault or "a test module could not be collected"
        self._unstarted += [str(view.collected.out) for view in runs]
        for folder in {view.collected.within for view in runs}:
            withdraw(folder, "a later command has written its runs to the folders within this one")
        if self._fault and not self._config.option.continue_on_collection_errors:
            return self._stop(self._fault)
        held = Counter(path for view in runs for path in view.collected.baselines)
        try:
            if shared := [path for path, users in held.items() if users > 1]:
                raise GlyphgateError(f"two suites would share the baseline {shared[0]}")
            for view in runs:
                self._suites.append(suite := SuiteLog(view))
                self._unstarted.remove(str(view.collected.out))
                self._by_node |= dict.fromkeys([*suite.cases, *view.collected.others], suite)
        except GlyphgateError as error:
            self.abort(str(error))
        return self._terminal.begin(sum(len(view.collected.schedule) for view in runs))

    def start_from(self, work: Path, worker: str) -> None:
        """The same, from what an xdist worker has left in the work folder."""
        ledgers = (SharedLedger(path.parent) for path in sorted(work.glob(f"*/{COLLECTED}")))
        runs = [
            RunView(one, CollectedRun.model_validate_json(one.get(COLLECTED) or ""))
            for one in ledgers
        ]
        runs.sort(key=lambda view: view.collected.place)
        if any(view.collected.settings.stops_early for view in runs):
            self._xdist.sched.maxschedchunk = 1  # keep the workers near the seeded order
        idle, refusal = json.loads((work / worker).read_bytes())
        self.start(runs, idle, refusal and CaseReport(*refusal))
        if runs:
            patience = 3 * max(view.collected.settings.timeout + 2 * GRACE for view in runs)
            threading.Thread(target=self._watch, args=(work, patience), daemon=True).start()

    def note_fault(self, ended: CaseReport) -> None:
        self._fault = self._fault or ended.detail
        self._unstarted += ended.folders

    def abort(self, fault: str) -> NoReturn:
        self._fault = self._fault or fault
        pytest.exit(self._fault, 2)

    def _stop(self, why: str) -> None:
        (self._xdist or self._session).shouldstop = why

    def _watch(self, work: Path, patience: float) -> None:
        """A worker that is frozen cannot enforce its own time limit."""
        progress = None
        while not self._over.wait(1):
            touched = [path.stat().st_mtime_ns for path in work.glob("*/")]
            if touched != progress or self._others_running:
                progress, self._heard = touched, time.monotonic()
            elif time.monotonic() - self._heard > patience:
                self._fault = f"no worker has answered for {patience:g} s; see --timeout"
                return _thread.interrupt_main()
        return None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            otherwise = CaseReport("error", f"{report.nodeid} could not be collected")
            self.note_fault(CaseReport.on(report) or otherwise)
            if self._xdist and not self._config.option.continue_on_collection_errors:
                self._stop(otherwise.detail)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid not in self._by_node or nodeid not in self._by_node[nodeid].cases:
            self._others_running.add(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._heard = time.monotonic()
        if report.when not in ("setup", "call"):
            self._others_running.discard(report.nodeid)
        suite, ended = self._by_node.get(report.nodeid), CaseReport.on(report)
        if ended and suite:
            self._terminal.ended(case := suite.note(report.nodeid, ended, report.duration))
            if not ended.fatal and (why := suite.reason_to_give_up(case)):
                ended = ended._replace(detail=why, fatal=True)
            if not ended.fatal and (why := suite.reason_to_stop_early()):
                self._stop(why)
        elif suite and report.nodeid in suite.cases:
            suite.cases[report.nodeid].seconds += report.duration
        elif suite and report.failed:
            suite.note_other_failure(report.nodeid)
        if ended and (ended.fatal or not suite):
            why = (
                f"{report.nodeid} is the only test of its suite, so must take report as an argument"
            )
            self.note_fault(ended if ended.fatal else ended._replace(detail=why))
            self._stop(ended.detail or why)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        for suite in self._suites:
            suite.crashed = True
        if crashitem in self._by_node and crashitem in self._by_node[crashitem].cases:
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
        correct_summary(
            self._config,
            [path for suite in self._suites for path in suite.published.refused_baselines],
        )
        cases = (case for suite in self._suites for case in suite.cases.values())
        with self._terminal.trimmed(
            terminalreporter, {c.node for c in cases if c.kind == "sample"}
        ):
            yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so that the verdict is printed last
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        self._over.set()
        stopped = session.shouldstop or session.shouldfail or getattr(self._xdist, "shouldstop", "")
        self._cut_short = bool(stopped) or session.exitstatus not in (0, 1)
        yield
        verdicts = self._close()
        codes = [verdict.exit_code for verdict in verdicts]
        if worst := 2 if self._fault else max(codes, default=0):
            session.exitstatus = worst
        shown = [(v, s.published.folder) for v, s in zip(verdicts, self._suites, strict=True)]
        self._terminal.end(shown, self._last_line(verdicts))

    def _close(self) -> list[Verdict]:
        if self._verdicts is not None:
            return self._verdicts
        self._verdicts, config = [], self._config
        if only_listing(config):
            self._fault = None
            return []
        typed = invocation(config)
        asked = _flags_that_ask_for_checks(typed)
        if asked and not (self._suites or self._idle or self._fault):
            self._fault = f"no test has a glyphgate marker, so {some(asked)} would check nothing"
        for suite in self._suites:
            self._verdicts.append(suite.close(self._fault, self._cut_short, self._outside()))
        judged = [verdict.result != "no verdict" for verdict in self._verdicts]
        for suite in compress(self._suites, judged):
            suite.end_epoch(all(judged))
        if not self._suites and "out" in typed.options and "merge" not in typed.options:
            self._unstarted.append(str(Path(typed.home, typed.options["out"])))
        spared = named_files(typed.words)
        for folder in set(self._unstarted) - {str(suite.collected.out) for suite in self._suites}:
            withdraw(Path(folder), self._fault or "no case was selected", spared)
        return self._verdicts

    def _outside(self) -> list[str]:
        """What fails the session, though it is none of the suites' doing."""
        ours = any(c.status in ("failed", "error") for s in self._suites for c in s.all_cases())
        failing = self._session.exitstatus and not (ours or self._fault or self._cut_short)
        return ["pytest has failed for a reason outside this suite."] * bool(failing)

    def _last_line(self, verdicts: list[Verdict]) -> str | None:
        """One for the whole session, where the last suite's own would not agree with its end."""
        if not verdicts and self._fault:
            return f"NO VERDICT: {self._fault}"
        order = ("no verdict", "failed", "not judged", "passed")
        worst = min(verdicts, key=lambda verdict: order.index(verdict.result), default=None)
        if worst is not None and not worst.exit_code and (status := self._session.exitstatus):
            word = "FAILED" if status == pytest.ExitCode.TESTS_FAILED else "NO VERDICT"
            return f"{word}: no gate failed, but pytest exits with {int(status)} for another reason"
        if self._idle and (worst is None or worst.passed):
            return f"NOT JUDGED: every case of {some(self._idle)} was deselected"
        if worst is None:
            return (
                "NOT JUDGED: no test has a glyphgate marker"
                if invocation(self._config).is_for_glyphgate and not only_listing(self._config)
                else None
            )
        if worst.result == verdicts[-1].result:
            return None
        return f"{worst.result.upper()}: {worst.report.suite}: {worst.reason}"


def _flags_that_ask_for_checks(typed: Invocation) -> list[str]:
    """Options that only say how to use the machine may stand in a session without a suite."""
    harmless = {option.name for option in GROUPS["this machine"]}
    flags = [OPTIONS[name].flag(PYTEST_PREFIX) for name in typed.options if name not in harmless]
    return [*flags, "--glyphgate-suite"] if typed.suite else flags


def session_log(config: pytest.Config) -> SessionLog:
    """The session's one log, registered on first use."""
    found: SessionLog | None = config.pluginmanager.get_plugin("glyphgate-session")
    if found is None:
        config.pluginmanager.register(found := SessionLog(config), "glyphgate-session")
    return found
