"""The half of the plugin that collects and runs cases: the only process, or an xdist worker."""

import json
from collections.abc import Generator
from pathlib import Path

import cv2
import pytest

from glyphgate.errors import GlyphgateError, RunError
from glyphgate.files import digest, write
from glyphgate.plugin import collection, selection
from glyphgate.plugin.collection import GENERATOR
from glyphgate.plugin.gates import whole_report
from glyphgate.plugin.reporting import SCORE, USED, Phase
from glyphgate.plugin.runs import ROLE, RUN, MarkedRun, Runs
from glyphgate.plugin.session import session_log
from glyphgate.plugin.snapshot import ReportSnapshot
from glyphgate.plugin.state import CaseReport, only_listing, this_worker, worker_input
from glyphgate.publish.diffs import printable
from glyphgate.report.model import Report
from glyphgate.run.clashes import check_apart
from glyphgate.run.ledger import COLLECTED
from glyphgate.run.run import Run
from glyphgate.run.view import RunView
from glyphgate.scoring.score import Score


class Fixtures:
    """A plugin object, registered when the first marker is seen."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._runs = config, Runs(config)
        if told := worker_input(config):
            cv2.setNumThreads(this_worker(config).threads)
        else:
            session_log(config)
        self._work = told and Path(told["work"])

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        try:
            samples = self._runs.of(metafunc.definition).run.suite.schedule
        except GlyphgateError:
            return  # `complete` meets the same error, and reports it for the whole module
        metafunc.parametrize("score", samples, indirect=True, ids=[s.id for s in samples])

    def complete(self, host: collection.Host, report: pytest.CollectReport) -> pytest.CollectReport:
        """Add the suite's cases to a module or a class, or fail it with the suite's error."""
        detail = f"{host.nodeid} could not be collected"
        try:
            if report.passed:
                report.result += collection.enrol(host, report.result, self._runs, self._whole)
        except GlyphgateError as error:
            report = pytest.CollectReport(
                host.nodeid, "failed", printable(detail := str(error)), []
            )
        if report.failed:
            CaseReport("error", detail, folders=self._runs.likely_folders()).attach(report)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        selection.drop_spare_samples(items)

    @pytest.hookimpl(tryfirst=True)  # before xdist sends the controller its list
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        selection.arrange(session)
        self._runs.separate_folders()
        if only_listing(self._config):
            return None
        members: dict[MarkedRun, list[pytest.Item]] = {}
        for item in session.items:
            if RUN in item.stash:
                members.setdefault(item.stash[RUN], []).append(item)
        members = {k: items for k, items in members.items() if any(ROLE in i.stash for i in items)}
        idle = [m.run.suite.name for m in self._runs.by_key.values() if m not in members]
        views, refusal = list[RunView](), None
        try:
            fixtures = {marked: marked.adopt_fixture() for marked in members}
            check_apart([(marked.run.suite, fixture) for marked, fixture in fixtures.items()])
            together = digest(sorted(marked.run.suite.owner.sources for marked in members))
            for marked, items in members.items():
                marked.run.session = together
                found = selection.collected(marked, items, self._config)
                found.place = len(views)
                views.append(RunView(marked.run.ledger, found))
        except GlyphgateError as error:
            refusal = CaseReport("error", str(error), True, (), self._runs.likely_folders())
            views, session.items[:] = [], []
        if not self._work:
            return session_log(self._config).start(views, idle, refusal)
        try:
            for view in views:
                view.ledger.put(COLLECTED, view.collected.model_dump_json().encode())
            name = self._config.workerinput["workerid"]  # type: ignore[attr-defined]
            write(self._work / name, json.dumps([idle, refusal]))
        except GlyphgateError as error:  # so the controller must hear of it through xdist
            report = pytest.CollectReport("glyphgate", "failed", str(error), [])
            CaseReport("error", str(error), folders=self._runs.likely_folders()).attach(report)
            self._config.hook.pytest_collectreport(report=report)
            session.items.clear()
        return None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        ours = ROLE in item.stash or USED in item.stash
        if not ours or (call.when != "call" and not call.excinfo):
            return (yield)
        phase = Phase(item, call)
        return phase.told_in((yield))

    def pytest_unconfigure(self) -> None:
        self._runs.close()

    def score(self, request: pytest.FixtureRequest) -> Score:
        run = self._run(request)
        if not hasattr(request, "param"):
            raise GlyphgateError("score must be an argument of the test")
        score = run.score(request.param)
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
        if "report_snapshot" not in request.node.fixturenames or ROLE not in request.node.stash:
            raise GlyphgateError("report_snapshot must be an argument of the test")
        return ReportSnapshot(request.node, run)

    def _whole(self, request: pytest.FixtureRequest) -> Report:
        return whole_report(self._run(request))

    def _run(self, request: pytest.FixtureRequest) -> Run:
        request.node.stash[USED] = True
        marked = request.node.stash.get(RUN, None) or self._runs.of(request.node)
        if marked.generator_known and marked.run.generator is None:
            return marked.run
        generator = request.getfixturevalue(GENERATOR)
        if not marked.generator_known:
            marked.run.generator, marked.generator_known = generator, True
        elif marked.run.generator != generator:
            raise RunError(
                f'{GENERATOR} must make one generator for a run: give it scope="session"'
            )
        return marked.run
