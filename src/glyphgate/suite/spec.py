"""All that the user said about a suite, in one object that can be sent to another process."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import Any

from glyphgate.benchmarks import sources
from glyphgate.errors import GlyphgateError
from glyphgate.files import digest
from glyphgate.options.declarations import with_role
from glyphgate.scoring.registry import protocol_class
from glyphgate.suite import layers
from glyphgate.suite.layers import Layer
from glyphgate.suite.ownership import Owner, default_run_folder
from glyphgate.suite.settings import Settings


@dataclass(frozen=True)
class SuiteSpec:
    """A suite's settings in three layers, of which the later ones win.

    The suite file has been read, and every path is anchored. All fields are plain JSON, so that
    each process that is handed this object loads the same suite.
    """

    source: str  # what the user named: a suite file, a manifest, a folder or a benchmark
    home: str  # where the run was started
    stored: Layer = field(default_factory=dict)  # the suite file's keys, or else only `samples`
    marker: Layer = field(default_factory=dict)  # the keywords of a pytest marker
    typed: Layer = field(default_factory=dict)  # the command line, or `Evaluator`'s keywords
    retired: list[str] = field(default_factory=list)  # keys of the suite file that no longer exist

    @classmethod
    def of(cls, source: str, home: Path, typed: Layer, marker: Layer | None = None) -> "SuiteSpec":
        """Read the suite file, if any. `source` and the layers' paths must already be anchored."""
        stored, retired = layers.from_source(source)
        stored, marker, typed = _as_json([stored, marker or {}, typed])
        return cls(source, str(home), stored, marker, typed, retired)

    @classmethod
    def here(cls, suite: str | Path | None, options: Mapping[str, Any], where: str) -> "SuiteSpec":
        """Build a spec from a suite and options whose paths are relative to the current folder.

        `where` names the source of the options in errors.
        """
        home = Path.cwd()
        source = layers.anchored(suite, home) if suite else ""
        return cls.of(source, home, layers.layer(options, home, where))

    @classmethod
    def placing_only(cls, source: str, home: Path, options: Mapping[str, Any]) -> "SuiteSpec":
        """Keep only what says where the run folder is, for a suite whose other settings are bad."""
        placing = with_role("places the run")
        stored: Layer = {}
        with suppress(GlyphgateError):
            stored, _ = layers.from_source(source, only=placing)
        typed = {name: options[name] for name in placing if options.get(name)}
        return cls(source, str(home), stored, typed=layers.layer(typed, home, ""))

    def overridden(self, typed: Layer) -> "SuiteSpec":
        """Return a copy in which these settings override those that were typed."""
        return replace(self, typed=layers.stacked([self.typed, _as_json(typed)]))

    @cached_property
    def key(self) -> str:
        """A digest that is equal for specs of the same run."""
        return digest([self.source, self.marker, self.typed])[:8]

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.-]+", "-", Path(normpath(self.source)).stem).strip(".") or "suite"

    @property
    def owner(self) -> Owner:
        """The suite's identity. Other `samples`, as a marker may give, make it another suite."""
        listed = (self.marker | self.typed).get("samples", [])
        return Owner.of([source for source in (self.source, *listed) if source])

    def default_folder(self, name: str, shard: object) -> Path:
        """Return the folder to which the run is written if `out` is not set."""
        return default_run_folder(self.home, name, self.owner, shard)

    def likely_folder(self) -> Path | None:
        """Work out the run folder without loading the suite, whose settings may be bad.

        Returns None if that folder is one of the shards to merge.
        """
        values = self.stored | self.marker | self.typed
        shard = re.findall(r"\d+", str(values.get("shard")))
        out = values.get("out")
        folder = Path(out) if isinstance(out, str) else self.default_folder(self.name, shard)
        inputs = [Path(path).resolve() for path in values.get("merge", [])]
        return None if folder.resolve() in inputs else folder

    @cached_property
    def chosen(self) -> Settings:
        """The user's settings, before a benchmark's defaults are added."""
        return self.over()

    def over(self, *defaults: Layer) -> Settings:
        """Return the user's settings, layered over these defaults."""
        return layers.merged([*defaults, self.stored, self.marker, self.typed], self.source)

    def settings(self, defaults: Layer) -> Settings:
        """Return the final settings.

        The user's override those of `official`, which override the benchmark's `defaults`.
        """
        settings = self.over(defaults)
        if not settings.official:
            return settings
        official = protocol_class(settings.protocol).official
        if not official or not official.settings:
            why = f"read with {official.reader}" if official else "published no way of reading"
            raise GlyphgateError(
                f"--official: the authors of {settings.protocol} {why}, which glyphgate cannot "
                "run. Read the outputs as they did, and give the text with --readings"
            )
        authors: Layer = dict(official.settings)
        their_engine = authors["ocr"].partition(":")[0]
        if "ocr" in self.chosen.model_fields_set and self.chosen.engine != their_engine:
            del authors["ocr_options"]  # the user serves the authors' model in another way
        return self.over(defaults, authors)

    def settings_without_samples(self) -> Settings:
        """Return the settings, as far as they are known without loading the samples."""
        names = [
            source.partition(":")[0]
            for source in self.chosen.samples
            if sources.is_benchmark_name(source)
        ]
        if names and self.chosen.official:
            protocol = sources.benchmark_named(names[0]).protocol
            if protocol:
                return self.settings({"protocol": protocol})
        return self.settings({})


def _as_json(value: object) -> Any:
    return json.loads(json.dumps(value, sort_keys=True, default=str))
