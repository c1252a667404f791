"""The half of the plugin that collects and runs cases: the only process, or an xdist worker."""

from collections.abc import Generator
from pathlib import Path

import pytest

from glyphgate.errors import GlyphgateError, RunError
from glyphgate.files import write
from glyphgate.plugin import collection
from glyphgate.plugin.collection import GENERATOR, ROLE
from glyphgate.plugin.endings import SCORE, Ending
from glyphgate.plugin.gates import whole_report
from glyphgate.plugin.link import ROSTER, Result, briefing, director, only_listing
from glyphgate.plugin.runs import Entry, Runs
from glyphgate.plugin.snapshot import BaselineGate, ReportSnapshot, baseline_path
from glyphgate.publish.diffs import printable
from glyphgate.report.model import Report
from glyphgate.run.results import Results
from glyphgate.run.run import Run
from glyphgate.scoring.score import Score


class Cases:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._runs = config, Runs(config)
        self._told = briefing(config)
        if not self._told and not only_listing(config):
            director(config)

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        try:
            samples = self._runs.of(metafunc.definition).run.suite.schedule
        except GlyphgateError:
            return  # `complete` meets the same error, and reports it for the whole module
        metafunc.parametrize("score", samples, indirect=True, ids=[s.id for s in samples])

    def complete(
        self, collector: pytest.Module | pytest.Class, report: pytest.CollectReport
    ) -> pytest.CollectReport:
        try:
            if report.passed:
                report.result += collection.enrol(collector, report.result, self._runs, self._whole)
        except GlyphgateError as error:
            report = pytest.CollectReport(collector.nodeid, "failed", printable(str(error)), [])
            Result("error", str(error)).attach(report)
        if report.failed and not Result.on(report):
            Result("error", f"{collector.nodeid} could not be collected").attach(report)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        collection.drop_spare_samples(items)

    @pytest.hookimpl(tryfirst=True)  # before xdist sends the controller its list
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        collection.arrange(session)
        self._runs.separate_folders()
        rosters = collection.rosters(session.items)
        if only_listing(self._config):
            return
        if not self._told:
            results = [Results(entry.run.ledger, roster) for entry, roster in rosters.items()]
            director(self._config).start(results)
        elif rosters:
            for entry, roster in rosters.items():
                entry.run.ledger.put(ROSTER, roster.model_dump_json().encode())
            write(Path(self._told["work"], self._config.workerinput["workerid"]), "")  # type: ignore[attr-defined]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if ROLE not in item.stash or (call.when != "call" and not call.excinfo):
            return (yield)
        ending = Ending(item, call)
        return ending.told_in((yield))

    def pytest_unconfigure(self) -> None:
        for entry in self._runs.entries.values():
            entry.run.close()

    def score(self, request: pytest.FixtureRequest) -> Score:
        score = self._run(request).score(request.param)
        if score.error is not None:
            raise GlyphgateError(f"{score.id}: {score.error}")
        request.node.stash[SCORE] = score
        return score

    def report(self, request: pytest.FixtureRequest) -> Report:
        if self._run(request).settings.shard:
            pytest.skip("a shard is not judged; the merge applies the gates")
        return self._whole(request)

    def snapshot(self, request: pytest.FixtureRequest) -> ReportSnapshot:
        run = self._run(request)
        return ReportSnapshot(request.node, BaselineGate(run, baseline_path(run, request.node)))

    def _whole(self, request: pytest.FixtureRequest) -> Report:
        return whole_report(self._run(request))

    def _run(self, request: pytest.FixtureRequest) -> Run:
        role = request.node.stash.get(ROLE, None)
        if not role:
            self._runs.of(request.node)  # it names the marker, if that is what is missing
            raise GlyphgateError(f"{request.fixturename} must be an argument of the test")
        entry: Entry = role.entry
        if entry.generator_known and entry.run.generator is None:
            return entry.run
        generator = request.getfixturevalue(GENERATOR)
        if not entry.generator_known:
            entry.run.generator, entry.generator_known = generator, True
        elif entry.run.generator != generator:
            raise RunError(
                f'{GENERATOR} must make one generator for a run: give it scope="session"'
            )
        return entry.run
