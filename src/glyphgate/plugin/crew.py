"""The xdist controller's dealings with its workers.

The controller collects nothing, so it learns that a session uses glyphgate only from the rosters
that workers leave in the work folder. Until then it stays light, and writes nothing.
"""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pytest

from glyphgate.plugin.link import MARKER, Briefing, Result, director, only_listing


class Crew:
    def __init__(self, config: pytest.Config, specs: list[Any]) -> None:
        self._config, self._specs = config, specs
        self._home = config.invocation_params.dir
        parent = Path(tempfile.gettempdir())
        if not all(spec.popen for spec in specs):
            parent = self._home / (config.option.glyphgate_out or "glyphgate-runs")
        self._work = parent / f".glyphgate-work-{os.urandom(8).hex()}"
        self._uncollected: list[pytest.CollectReport] = []
        self._started = False

    def brief(self, node: Any) -> None:
        """A worker that replaces a dead one has its spec, and so takes its seat and its GPU."""
        own = node.gateway.spec
        neighbours = [id(spec) for spec in self._specs if _host(spec) == _host(own)]
        seat = neighbours.index(id(own)), len(neighbours)
        node.workerinput[MARKER] = Briefing(work=str(self._work), home=str(self._home), seat=seat)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._uncollected.append(report)
        if report.failed and (self._started or Result.on(report)):
            self._hand_over()

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        if only_listing(self._config) or not self._work.exists():
            return
        if not (self._work / node.gateway.id).exists():
            self._unshared(node)
        elif not self._started:
            self._started = True
            self._hand_over()
            director(self._config).start_from(self._work)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._started and Result.on(report) and not only_listing(self._config):
            self._unshared(getattr(report, "node", None))

    def pytest_unconfigure(self) -> None:
        shutil.rmtree(self._work, ignore_errors=True)

    def _hand_over(self) -> None:
        while self._uncollected:
            director(self._config).pytest_collectreport(self._uncollected.pop(0))

    def _unshared(self, node: Any) -> None:
        director(self._config).abort(
            f"the worker {node.gateway.id} did not report to {self._work}; every worker must "
            "collect the same suites, and see that folder under the same path"
        )


def _host(spec: Any) -> str:
    return str(spec.ssh or spec.via or (spec.socket or "").rpartition(":")[0])


def crew(config: pytest.Config) -> Crew:
    found: Crew | None = config.pluginmanager.get_plugin("glyphgate-crew")
    if found is None:
        specs = config.pluginmanager.getplugin("dsession").nodemanager.specs
        config.pluginmanager.register(found := Crew(config, specs), "glyphgate-crew")
    return found
