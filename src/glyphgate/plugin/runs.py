"""Which run a test belongs to: the one for its marker's suite and settings."""

import inspect
import os
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pytest

from glyphgate.errors import GlyphgateError
from glyphgate.options.flags import PYTEST_PREFIX, typed_options
from glyphgate.plugin.invocation import invocation
from glyphgate.plugin.state import MARKER, this_worker, worker_input
from glyphgate.run.ledger import Ledger, SharedLedger
from glyphgate.run.merge import Shards
from glyphgate.run.resources import Resources
from glyphgate.run.run import Run
from glyphgate.run.view import Role
from glyphgate.run.workers import provide_gpus
from glyphgate.suite.layers import anchored, layer
from glyphgate.suite.load import load_suite
from glyphgate.suite.spec import SuiteSpec
from glyphgate.verdict.thresholds import Bound, bounds


@dataclass(eq=False)
class MarkedRun:
    """A run, and the tests that were collected for it, selected or not."""

    spec: SuiteSpec
    run: Run
    tests: list[pytest.Function] = field(default_factory=list)
    hosts: list[set[str]] = field(default_factory=list)  # the marks where cases were added
    has_own_samples: bool = False
    generator_fixture: object = None
    generator_known: bool = False
    within: Path | None = None  # the folder that it was given, if it has to share that

    def adopt_fixture(self) -> object:
        """If the user's `glyphgate_generator` makes the outputs, tell the suite and return it."""
        function = getattr(self.generator_fixture, "func", None)
        if (
            not function
            or function.__module__.startswith("glyphgate.")
            or self.run.settings.generator
        ):
            return None
        self.run.suite = self.run.suite.with_fixture(Path(inspect.getfile(function)))
        return self.generator_fixture

    @cached_property
    def floors(self) -> list[Bound]:
        suite = self.run.suite
        if suite.settings.shard:  # the allowance is a share of all samples, so the merge applies it
            return []
        return bounds(suite.settings, suite.catalog, suite.groups, each=True)


Node = pytest.Item | pytest.Collector
RUN = pytest.StashKey[MarkedRun]()  # on every test under a marker
ROLE = pytest.StashKey[Role]()  # on those that take `score` or `report`


class Runs:
    """The runs of one session."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._invocation = config, invocation(config)
        self._home = Path(self._invocation.home)
        if self._invocation.suite or self._invocation.specs:
            os.chdir(self._home)  # a remote worker must find a command's relative paths
        self._by_mark: dict[tuple[int, Path], tuple[pytest.Mark, MarkedRun]] = {}
        self._specs: dict[str, SuiteSpec] = {}
        self.by_key: dict[str, MarkedRun] = {}
        capture = config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            self._terminal = None if worker_input(config) else os.dup(2)
        self._resources = Resources(this_worker(config), self._terminal)

    def close(self) -> None:
        self._resources.close()
        if self._terminal is not None:
            os.close(self._terminal)

    def of(self, node: Node) -> MarkedRun:
        if not (mark := node.get_closest_marker(MARKER)):
            raise GlyphgateError(
                f'{node.name} has no suite; add: pytestmark = pytest.mark.glyphgate("suite.toml")'
            )
        if (found := (id(mark), node.path)) not in self._by_mark:
            spec = self._spec(mark, node)
            if spec.key not in self.by_key:
                self.by_key[spec.key] = MarkedRun(spec, self._open(spec))
            self._by_mark[found] = mark, self.by_key[spec.key]
        return self._by_mark[found][1]

    def check_one_marker(self, node: Node) -> None:
        """pytest would show us only one of several, and the others' gates would be lost."""
        marks = [mark for mark in node.own_markers if mark.name == MARKER]
        if marks[1:] and len({self._spec(mark, node).key for mark in marks}) > 1:
            raise GlyphgateError(
                f"{node.name} has {len(marks)} glyphgate markers, and a test belongs to one suite; "
                "join their settings in one marker, or give each a test of its own"
            )

    def likely_folders(self) -> tuple[str, ...]:
        """Where the suites that were met so far would have written."""
        specs = self._specs.values()
        folders = ((spec.likely_folder(), spec.name) for spec in specs)
        return tuple(str(each) for out, name in folders if out for each in (out, out / name))

    def separate_folders(self) -> None:
        """Runs that were given one folder get one each inside it."""
        runs = self.by_key.values()
        folders = Counter(marked.run.out for marked in runs)
        names = Counter((marked.run.out, marked.run.suite.name) for marked in runs)
        for marked in runs:
            out, name = marked.run.out, marked.run.suite.name
            if folders[out] > 1:
                marked.within = out
                marked.run.out = out / (
                    name if names[out, name] == 1 else f"{name}-{marked.spec.key}"
                )

    def _spec(self, mark: pytest.Mark, node: Node) -> SuiteSpec:
        """Resolve a marker. Its spec is noted at once, for `likely_folders`."""
        flags = typed_options(self._config.option, PYTEST_PREFIX)
        if self._config.getoption("update_snapshots", False):
            flags["snapshot_update"] = True
        if mark.args and isinstance(mark.args[0], SuiteSpec):  # `glyphgate run` has resolved it
            spec = mark.args[0].overridden(layer(flags, self._home, "the command line"))
            self._specs[spec.source] = spec
            return spec

        folder, source = node.path.parent, ""
        if mark.args:
            source = anchored(mark.args[0], folder)
        elif self._invocation.suite:
            source = anchored(self._invocation.suite, self._home)
        self._specs[source] = SuiteSpec.placing_only(source, self._home, flags)
        if len(mark.args) > 1:
            raise GlyphgateError("the glyphgate marker takes one suite, and settings by keyword")
        marker = layer(mark.kwargs, folder, f"the marker in {node.path.name}")
        typed = layer(flags, self._home, "the command line")
        self._specs[source] = replace(self._specs[source], marker=marker)
        self._specs[source] = SuiteSpec.of(source, self._home, typed, marker)
        return self._specs[source]

    def _open(self, spec: SuiteSpec) -> Run:
        told, shared = worker_input(self._config), self._resources
        ledger = SharedLedger(Path(told["work"], spec.key)) if told else Ledger()
        if told and not spec.chosen.merge:
            provide_gpus(spec.chosen, this_worker(self._config), told["auto"])
        shards = Shards(spec) if spec.chosen.merge else None
        suite = shards.suite if shards else load_suite(spec)
        _ = suite.schedule  # it refuses more shards than samples
        out = suite.settings.out or spec.default_folder(suite.name, suite.settings.shard)
        return Run(suite, ledger, shared, out, shards)
