"""Which run a test belongs to: the one for its marker's suite and settings."""

import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pytest
from _pytest.nodes import Node

from glyphgate.errors import GlyphgateError
from glyphgate.plugin.link import MARKER, PREFIX, briefing, home, take_seat
from glyphgate.run.ledger import Ledger, SharedLedger
from glyphgate.run.run import Run
from glyphgate.run.shards import MergedRun, Shards
from glyphgate.suite.layers import anchored, layer
from glyphgate.suite.options import given
from glyphgate.suite.suite import SuiteSpec
from glyphgate.verdict.thresholds import Bound, bounds


@dataclass(eq=False)
class Entry:
    """A run, and the cases that were collected for it."""

    key: str
    run: Run
    gates: list[pytest.Function] = field(default_factory=list)  # selected or not
    equipped: bool = False  # whether it has been given the cases that its settings call for
    generator_fixture: object = None
    generator_known: bool = False

    @cached_property
    def floors(self) -> list[Bound]:
        settings = self.run.settings
        if settings.shard:  # the allowance is a share of all samples, so the merge applies it
            return []
        return bounds(settings.sample_min, settings.sample_max, self.run.suite.subsets)


class Runs:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._home = config, home(config)
        if config.option.glyphgate_suite:  # a remote worker must find a command's relative paths
            os.chdir(self._home)
        self._by_mark: dict[tuple[int, Path], tuple[pytest.Mark, Entry]] = {}
        self.entries: dict[str, Entry] = {}

    def of(self, node: Node) -> Entry:
        if not (mark := node.get_closest_marker(MARKER)):
            raise GlyphgateError(
                f'{node.name} has no suite; add: pytestmark = pytest.mark.glyphgate("suite.toml")'
            )
        if (found := (id(mark), node.path)) not in self._by_mark:
            spec = self._spec(mark, node)
            if spec.key not in self.entries:
                self.entries[spec.key] = Entry(spec.key, self._open(spec))
            self._by_mark[found] = mark, self.entries[spec.key]
        return self._by_mark[found][1]

    def separate_folders(self) -> None:
        """Runs that were given one folder get one each inside it."""
        folders = Counter(entry.run.out for entry in self.entries.values())
        names = Counter((entry.run.out, entry.run.suite.name) for entry in self.entries.values())
        for entry in self.entries.values():
            out, name = entry.run.out, entry.run.suite.name
            if folders[out] > 1:
                entry.run.out = out / (name if names[out, name] == 1 else f"{name}-{entry.key}")

    def _spec(self, mark: pytest.Mark, node: Node) -> SuiteSpec:
        options, folder = self._config.option, node.path.parent
        if len(mark.args) > 1:
            raise GlyphgateError("the glyphgate marker takes one suite, and settings by keyword")
        source = anchored(mark.args[0], folder) if mark.args else ""
        if not source and options.glyphgate_suite:
            source = anchored(options.glyphgate_suite, self._home)
        flags = given(options, PREFIX)
        if self._config.getoption("update_snapshots", False):
            flags["snapshot_update"] = True
        layers = [
            layer(mark.kwargs, folder, f"the marker in {node.path.name}"),
            layer(flags, self._home, "the command line"),
        ]
        return SuiteSpec.of(source, layers, self._home)

    def _open(self, spec: SuiteSpec) -> Run:
        told, seat = briefing(self._config), take_seat(self._config)
        ledger = SharedLedger(Path(told["work"], spec.key)) if told else Ledger()
        shards = Shards(spec) if spec.settings().merge else None
        suite = shards.suite if shards else spec.load()
        _ = suite.schedule  # it refuses more shards than samples
        shard = "-{}of{}".format(*suite.settings.shard) if suite.settings.shard else ""
        out = suite.settings.out or self._home / "glyphgate-runs" / f"{suite.name}{shard}"
        return MergedRun(shards, ledger, seat, out) if shards else Run(suite, ledger, seat, out)
