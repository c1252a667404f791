"""A suite: settings and the samples that they select."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from glyphgate.benchmarks import selection, sources
from glyphgate.benchmarks.sample import Sample
from glyphgate.errors import GlyphgateError
from glyphgate.files import digest
from glyphgate.suite import layers
from glyphgate.suite.settings import Settings
from glyphgate.suite.targets import check_targets


@dataclass(frozen=True)
class Suite:
    name: str
    settings: Settings
    samples: list[Sample]  # all of them, also in a shard
    identity: dict[str, int | str]

    @cached_property
    def part(self) -> list[Sample]:
        """The samples that this run scores, in manifest order."""
        index, total = self.settings.shard or (1, 1)
        if total > len(self.samples):
            raise GlyphgateError(f"{len(self.samples)} samples cannot fill {total} shards")
        return self.samples[index - 1 :: total]

    @cached_property
    def schedule(self) -> list[Sample]:
        """The same, in the order in which they run."""
        if self.settings.stop_early:
            return selection.shuffled(self.part, self.settings.seed)
        return self.part

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {sample.id: number for number, sample in enumerate(self.samples)}

    @cached_property
    def subsets(self) -> list[str]:
        return sorted({sample.subset for sample in self.samples if sample.subset})

    @cached_property
    def by_id(self) -> dict[str, Sample]:
        return {sample.id: sample for sample in self.samples}


@dataclass(frozen=True)
class SuiteSpec:
    """All that is needed to load a suite, in a form that can be sent to another process."""

    source: str
    overrides: str = "[]"  # layers, as JSON
    home: str = "."  # where the run was started

    @classmethod
    def of(cls, source: str, overrides: list[layers.Layer], home: Path) -> "SuiteSpec":
        return cls(source, json.dumps(overrides, sort_keys=True, default=str), str(home))

    @cached_property
    def key(self) -> str:
        return digest([self.source, self.overrides])[:8]

    def settings(self, *defaults: layers.Layer) -> Settings:
        stack = [*defaults, layers.from_source(self.source), *json.loads(self.overrides)]
        return layers.merged(stack, self.source)

    def load(self) -> Suite:
        settings = self.settings()
        benchmark = sources.load(settings.samples, settings.columns, settings.dataset)
        defaults = {"outputs": benchmark.folder or Path(self.home, "outputs"), **benchmark.defaults}
        settings = self.settings(defaults)

        samples = benchmark.samples
        if settings.limit:
            samples = selection.limited(samples, settings.limit, settings.seed)
        if settings.seeds:
            samples = selection.repeated(samples, settings.seeds)
        check_targets(settings, {sample.subset for sample in samples if sample.subset}, self.source)
        name = re.sub(r"[^\w.-]+", "-", Path(self.source).stem).strip(".") or "suite"
        return Suite(name, settings, samples, selection.identity(samples))
