"""A suite: settings and the samples that they select."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from glyphgate.benchmarks import selection, sources
from glyphgate.benchmarks.sample import Sample
from glyphgate.files import digest
from glyphgate.suite import layers
from glyphgate.suite.settings import Settings
from glyphgate.suite.targets import check_targets


@dataclass(frozen=True)
class Suite:
    name: str
    settings: Settings
    samples: list[Sample]
    identity: dict[str, int | str]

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

    def settings(self) -> Settings:
        stack = [layers.from_source(self.source), *json.loads(self.overrides)]
        return layers.merged(stack, self.source)

    def load(self) -> Suite:
        settings = self.settings()
        benchmark = sources.load(settings.samples, settings.columns, settings.dataset)
        defaults = {
            "protocol": benchmark.protocol,
            "outputs": benchmark.folder or Path(self.home, "outputs"),
        }
        unset = {key: value for key, value in defaults.items() if key not in settings.model_fields_set}
        settings = settings.model_copy(update=unset)

        samples = benchmark.samples
        if settings.limit:
            samples = selection.limited(samples, settings.limit, settings.seed)
        check_targets(settings, {sample.subset for sample in samples if sample.subset}, self.source)
        name = re.sub(r"[^\w.-]+", "-", Path(self.source).stem).strip(".") or "suite"
        return Suite(name, settings, samples, selection.identity(samples))
