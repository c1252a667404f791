"""The half of the plugin that watches the cases end, and closes the session with a verdict."""

import _thread
import threading
import time
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any, NoReturn

import pytest

from glyphgate.errors import GlyphgateError, cause
from glyphgate.plugin.display import display
from glyphgate.plugin.link import ROSTER, Result
from glyphgate.plugin.record import Record
from glyphgate.publish.outcome import EXIT_CODES
from glyphgate.run.deadline import GRACE
from glyphgate.run.ledger import SharedLedger
from glyphgate.run.results import Results, Roster

_RETRIES = 3  # the ledger blames a sample after two crashes; the next try reports that


class Director:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._display = config, display(config)
        self._session: pytest.Session = config.pluginmanager.getplugin("session")
        self._xdist: Any = config.pluginmanager.getplugin("dsession")
        self._records: list[Record] = []
        self._by_node: dict[str, Record] = {}
        self._fault: str | None = None
        self._crashes = Counter[str]()
        self._heard = time.monotonic()
        self._over = threading.Event()
        self._others_running: set[str] = set()

    def start(self, runs: list[Results]) -> None:
        if self._session.testsfailed:
            self._fault = self._fault or "a test module could not be collected"
        if self._fault and not self._config.option.continue_on_collection_errors:
            return self._stop(self._fault)
        held = Counter(path for results in runs for path in results.roster.baselines)
        try:
            if shared := [path for path, users in held.items() if users > 1]:
                raise GlyphgateError(f"two suites would share the baseline {shared[0]}")
            for results in runs:
                self._records.append(record := Record(results))
                self._by_node |= dict.fromkeys(record.cases, record)
        except GlyphgateError as error:
            self.abort(str(error))
        return self._display.begin(self._records)

    def start_from(self, work: Path) -> None:
        ledgers = (SharedLedger(path.parent) for path in sorted(work.glob(f"*/{ROSTER}")))
        runs = [Results(one, Roster.model_validate_json(one.get(ROSTER) or "")) for one in ledgers]
        if any(results.roster.settings.stop_early for results in runs):
            self._xdist.sched.maxschedchunk = 1  # keep the workers near the seeded order
        self.start(runs)
        patience = 3 * max(results.roster.settings.timeout + 2 * GRACE for results in runs)
        threading.Thread(target=self._watch, args=(work, patience), daemon=True).start()

    def abort(self, fault: str) -> NoReturn:
        self._fault = fault
        pytest.exit(fault, 2)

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
        if report.failed and not self._fault:
            result = Result.on(report)
            self._fault = result.detail if result else f"{report.nodeid} could not be collected"
            if self._xdist and not self._config.option.continue_on_collection_errors:
                self._stop(self._fault)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid not in self._by_node:
            self._others_running.add(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._heard = time.monotonic()
        if not (record := self._by_node.get(report.nodeid)):
            if report.when not in ("setup", "call"):
                self._others_running.discard(report.nodeid)
        elif result := Result.on(report):
            self._display.ended(record.note(report.nodeid, *result[:2], report.duration))
            if result.fatal:
                self._fault = self._fault or result.detail
                self._stop(result.detail)
            elif why := record.look():
                self._stop(why)
        elif report.when == "setup":
            record.cases[report.nodeid].seconds = report.duration

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        for record in self._records:
            record.crashed = True
        if crashitem in self._by_node:
            self._crashes[crashitem] += 1
            if self._crashes[crashitem] <= _RETRIES:
                report.outcome = "rerun"  # type: ignore[assignment]
                sched.mark_test_pending(crashitem)
            else:
                Result("error", f"{crashitem} crashed its worker every time").attach(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        retried = str(report.outcome) == "rerun" and report.nodeid in self._by_node
        return ("rerun", "R", "RERUN") if retried else None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self._fault = self._fault or "interrupted; run it again to go on from here"

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._fault = self._fault or cause(excinfo.value)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        cases = (case for record in self._records for case in record.cases.values())
        samples = {case.node for case in cases if case.kind == "sample"}
        with self._display.trimmed(terminalreporter, samples):
            yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so that the verdict is printed last
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        self._over.set()
        cut_short = (
            session.shouldstop or session.shouldfail or getattr(self._xdist, "shouldstop", False)
        )
        cut_short = cut_short or session.exitstatus not in (0, 1)
        yield
        outcomes = [record.close(self._fault, bool(cut_short)) for record in self._records]
        self._display.end(outcomes, self._fault)
        codes = [EXIT_CODES[outcome.verdict] for outcome in outcomes]
        if self._fault or 2 in codes:
            session.exitstatus = 2
        elif 1 in codes:
            session.exitstatus = 1
