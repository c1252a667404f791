"""Find the run that a test belongs to. Markers with the same suite and settings share a run."""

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
    # For each module or class to which the run's cases were added, the marks that they got there.
    host_marks: list[set[str]] = field(default_factory=list)
    has_own_samples: bool = False  # whether a test of the user's takes `score`
    generator_fixture: object = None  # pytest's definition of `glyphgate_generator`
    generator_known: bool = False  # whether that fixture has been evaluated
    within: Path | None = None  # the run folder's parent, if several runs were given that folder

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
    def sample_bounds(self) -> list[Bound]:
        """The thresholds that each sample must meet."""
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
        self._config = config
        self._invocation = invocation(config)
        self._home = Path(self._invocation.home)
        if self._invocation.suite or self._invocation.specs:
            os.chdir(self._home)  # a remote worker must find a command's relative paths
        # A key holds a mark's id. The value keeps the mark alive, so that its id is not reused.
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
        """Return the run of a node's closest marker. The suite is loaded on first use."""
        mark = node.get_closest_marker(MARKER)
        if not mark:
            raise GlyphgateError(
                f'{node.name} has no suite; add: pytestmark = pytest.mark.glyphgate("suite.toml")'
            )
        key = (id(mark), node.path)
        if key not in self._by_mark:
            spec = self._spec(mark, node)
            if spec.key not in self.by_key:
                self.by_key[spec.key] = MarkedRun(spec, self._open(spec))
            self._by_mark[key] = mark, self.by_key[spec.key]
        return self._by_mark[key][1]

    def check_one_marker(self, node: Node) -> None:
        """Raise if a node has differing markers: pytest uses one, so the others' gates are lost."""
        marks = [mark for mark in node.own_markers if mark.name == MARKER]
        if len(marks) > 1 and len({self._spec(mark, node).key for mark in marks}) > 1:
            raise GlyphgateError(
                f"{node.name} has {len(marks)} glyphgate markers, and a test belongs to one suite; "
                "join their settings in one marker, or give each a test of its own"
            )

    def likely_folders(self) -> tuple[str, ...]:
        """Return the run folders that the suites seen so far would probably have written to."""
        folders = []
        for spec in self._specs.values():
            out = spec.likely_folder()
            name = spec.name
            if out:
                folders += [str(out), str(out / name)]
        return tuple(folders)

    def separate_folders(self) -> None:
        """Where several runs were given the same folder, give each a subfolder of it."""
        runs = self.by_key.values()
        folders = Counter(marked.run.out for marked in runs)
        names = Counter((marked.run.out, marked.run.suite.name) for marked in runs)
        for marked in runs:
            out = marked.run.out
            name = marked.run.suite.name
            if folders[out] > 1:
                if names[out, name] > 1:
                    name = f"{name}-{marked.spec.key}"
                marked.within = out
                marked.run.out = out / name

    def _spec(self, mark: pytest.Mark, node: Node) -> SuiteSpec:
        """Resolve a marker.

        The spec is recorded after each step, so that `likely_folders` works if a later step raises.
        """
        flags = typed_options(self._config.option, PYTEST_PREFIX)
        if self._config.getoption("update_snapshots", False):
            flags["snapshot_update"] = True
        if mark.args and isinstance(mark.args[0], SuiteSpec):  # `glyphgate run` has resolved it
            spec = mark.args[0].overridden(layer(flags, self._home, "the command line"))
            self._specs[spec.source] = spec
            return spec

        folder = node.path.parent
        source = ""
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
        from_controller = worker_input(self._config)
        ledger = Ledger()
        if from_controller:
            ledger = SharedLedger(Path(from_controller["work"], spec.key))
            if not spec.chosen.merge:
                provide_gpus(spec.chosen, this_worker(self._config), from_controller["auto"])
        shards = Shards(spec) if spec.chosen.merge else None
        suite = shards.suite if shards else load_suite(spec)
        _ = suite.schedule  # it refuses more shards than samples
        out = suite.settings.out or spec.default_folder(suite.name, suite.settings.shard)
        return Run(suite, ledger, self._resources, out, shards)
