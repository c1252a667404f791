"""Connect the xdist controller with its workers.

The controller collects nothing, so it learns that a session uses glyphgate only from what
workers leave in the work folder. Until then it imports nothing heavy, and writes nothing.
"""

import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from glyphgate.plugin.invocation import INVOCATION, invocation
from glyphgate.plugin.state import AUTO, MARKER, CaseReport, WorkerInput, only_listing

if TYPE_CHECKING:
    from glyphgate.plugin.session import SessionLog


class Controller:
    """A plugin object in xdist's controller."""

    def __init__(self, config: pytest.Config, specs: list[Any]) -> None:
        self._config = config
        self._specs = specs
        self._invocation = invocation(config)
        parent = Path(tempfile.gettempdir())
        if not all(spec.popen for spec in specs):  # remote workers cannot see the temporary folder
            parent = Path(
                self._invocation.home, self._invocation.options.get("out", "glyphgate-runs")
            )
        self._work = parent / f".glyphgate-work-{os.urandom(8).hex()}"
        self._collection_errors: list[pytest.CollectReport] = []
        self._started = False

    def configure(self, node: Any) -> None:
        """Send a worker the command line, the work folder and its place among its host's workers.

        A worker that replaces a dead one has the same spec, and so takes over its place and GPU.
        """
        worker_spec = node.gateway.spec
        neighbours = [id(spec) for spec in self._specs if _host(spec) == _host(worker_spec)]
        place = neighbours.index(id(worker_spec)), len(neighbours)
        node.workerinput[INVOCATION] = tuple(self._invocation)
        node.workerinput[MARKER] = WorkerInput(
            work=str(self._work), place=place, auto=AUTO in self._config.stash
        )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._collection_errors.append(report)
        if report.failed and (self._started or CaseReport.on(report)):
            self._forward_collection_errors()

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        if only_listing(self._config) or not self._work.exists():
            return
        if not (self._work / node.gateway.id).exists():
            self._abort_for_missing_worker(node)
        elif not self._started:
            self._started = True
            self._forward_collection_errors()
            self._log.start_from(self._work, node.gateway.id)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._started or only_listing(self._config):
            return
        ended = CaseReport.on(report)
        if ended and ended.fatal:  # as from a test that takes `report` and has no marker
            self._log.note_fault(ended)
        elif ended:
            self._abort_for_missing_worker(getattr(report, "node", None))

    def pytest_unconfigure(self) -> None:
        shutil.rmtree(self._work, ignore_errors=True)

    @property
    def _log(self) -> "SessionLog":
        from glyphgate.plugin.session import session_log

        return session_log(self._config)

    def _forward_collection_errors(self) -> None:
        while self._collection_errors:
            self._log.pytest_collectreport(self._collection_errors.pop(0))

    def _abort_for_missing_worker(self, node: Any) -> None:
        self._log.abort(
            f"the worker {node.gateway.id} did not report to {self._work}; every worker must "
            "collect the same suites, and see that folder under the same path"
        )


def _host(spec: Any) -> str:
    return str(spec.ssh or spec.via or (spec.socket or "").rpartition(":")[0])


def controller(config: pytest.Config) -> Controller:
    """Return the session's controller. It is registered on first use."""
    plugin: Controller | None = config.pluginmanager.get_plugin("glyphgate-controller")
    if plugin is None:
        specs = config.pluginmanager.getplugin("dsession").nodemanager.specs
        plugin = Controller(config, specs)
        config.pluginmanager.register(plugin, "glyphgate-controller")
    return plugin
