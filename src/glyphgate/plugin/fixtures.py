"""The half of the plugin that collects and runs cases. Under xdist, it lives in each worker."""

import json
from collections.abc import Generator
from pathlib import Path

import cv2
import pytest

from glyphgate.errors import GlyphgateError, RunError
from glyphgate.files import digest, write
from glyphgate.plugin import collection, selection
from glyphgate.plugin.collection import GENERATOR
from glyphgate.plugin.gates import complete_report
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
    """The hooks and fixtures for marked tests. It is registered when the first marker is seen."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._runs = Runs(config)
        self._work_folder: Path | None = None  # set only in an xdist worker
        from_controller = worker_input(config)
        if from_controller:
            cv2.setNumThreads(this_worker(config).threads)
            self._work_folder = Path(from_controller["work"])
        else:
            session_log(config)

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        try:
            samples = self._runs.of(metafunc.definition).run.suite.schedule
        except GlyphgateError:
            return  # `complete` meets the same error, and reports it for the whole module
        ids = [sample.id for sample in samples]
        metafunc.parametrize("score", samples, indirect=True, ids=ids)

    def complete(self, host: collection.Host, report: pytest.CollectReport) -> pytest.CollectReport:
        """Add the suite's cases to a module or a class, or fail it with the suite's error."""
        detail = f"{host.nodeid} could not be collected"
        try:
            if report.passed:
                report.result += collection.cases_to_add(
                    host, report.result, self._runs, self._complete_report
                )
        except GlyphgateError as error:
            detail = str(error)
            report = pytest.CollectReport(host.nodeid, "failed", printable(detail), [])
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
            return
        selected = _selected_tests(session.items)
        deselected_suites = [
            marked.run.suite.name for marked in self._runs.by_key.values() if marked not in selected
        ]
        refusal = None
        try:
            views = self._prepare_runs(selected)
        except GlyphgateError as error:
            refusal = CaseReport(
                "error", str(error), fatal=True, folders=self._runs.likely_folders()
            )
            views = []
            session.items.clear()
        if not self._work_folder:
            session_log(self._config).start(views, deselected_suites, refusal)
            return
        # The controller reads all this from the work folder, in `SessionLog.start_from`.
        try:
            for view in views:
                view.ledger.put(COLLECTED, view.collected.model_dump_json().encode())
            name = self._config.workerinput["workerid"]  # type: ignore[attr-defined]
            write(self._work_folder / name, json.dumps([deselected_suites, refusal]))
        except GlyphgateError as error:  # the folder cannot be written, so report through xdist
            report = pytest.CollectReport("glyphgate", "failed", str(error), [])
            CaseReport("error", str(error), folders=self._runs.likely_folders()).attach(report)
            self._config.hook.pytest_collectreport(report=report)
            session.items.clear()

    def _prepare_runs(self, selected: dict[MarkedRun, list[pytest.Item]]) -> list[RunView]:
        """Check the runs against each other, and describe each for the reporting process."""
        suites = []
        for marked in selected:
            fixture = marked.adopt_fixture()  # it may replace the run's suite
            suites.append((marked.run.suite, fixture))
        check_apart(suites)
        session_digest = digest(sorted(marked.run.suite.owner.sources for marked in selected))
        views = []
        for place, (marked, items) in enumerate(selected.items()):
            marked.run.session = session_digest
            collected = selection.describe_run(marked, items, self._config)
            collected.place = place
            views.append(RunView(marked.run.ledger, collected))
        return views

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        ours = ROLE in item.stash or USED in item.stash
        if not ours or (call.when != "call" and not call.excinfo):
            return (yield)
        phase = Phase(item, call)
        report = yield
        phase.annotate(report)
        return report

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
        return self._complete_report(request)

    def snapshot(self, request: pytest.FixtureRequest) -> ReportSnapshot:
        run = self._run(request)
        if "report_snapshot" not in request.node.fixturenames or ROLE not in request.node.stash:
            raise GlyphgateError("report_snapshot must be an argument of the test")
        return ReportSnapshot(request.node, run)

    def _complete_report(self, request: pytest.FixtureRequest) -> Report:
        return complete_report(self._run(request))

    def _run(self, request: pytest.FixtureRequest) -> Run:
        """Return the run of a test, and give that run the generator from the user's fixture."""
        request.node.stash[USED] = True
        marked = request.node.stash.get(RUN, None) or self._runs.of(request.node)
        if marked.generator_known and marked.run.generator is None:
            return marked.run
        generator = request.getfixturevalue(GENERATOR)
        if not marked.generator_known:
            marked.run.generator = generator
            marked.generator_known = True
        elif marked.run.generator != generator:
            raise RunError(
                f'{GENERATOR} must make one generator for a run: give it scope="session"'
            )
        return marked.run


def _selected_tests(items: list[pytest.Item]) -> dict[MarkedRun, list[pytest.Item]]:
    """Group the selected tests by run. A run with no sample or gate among them is left out."""
    by_run: dict[MarkedRun, list[pytest.Item]] = {}
    for item in items:
        if RUN in item.stash:
            by_run.setdefault(item.stash[RUN], []).append(item)
    return {
        marked: tests
        for marked, tests in by_run.items()
        if any(ROLE in test.stash for test in tests)
    }
