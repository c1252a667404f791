"""A suite: settings and the samples that they select."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import Any

from glyphgate.benchmarks import selection, sources
from glyphgate.benchmarks.benchmark import Layout
from glyphgate.errors import GlyphgateError, count, some
from glyphgate.files import digest, short
from glyphgate.metrics.metric import Catalog
from glyphgate.observe.cache import Cache
from glyphgate.observe.models import Models
from glyphgate.outputs.locate import RECORDS, media_in
from glyphgate.report.model import groups_of
from glyphgate.sample import Sample
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.readable import unreadable
from glyphgate.scoring.registry import protocol_class
from glyphgate.scoring.settings import SHORTHANDS
from glyphgate.suite import layers
from glyphgate.suite.outputs import first_output, own_outputs
from glyphgate.suite.ownership import Owner, default_run_folder
from glyphgate.suite.settings import Settings
from glyphgate.verdict.checklist import check_gating


@dataclass(frozen=True)
class Suite:
    """What a run scores, and under which settings."""

    name: str
    settings: Settings
    samples: list[Sample]  # all of them, also in a shard
    catalog: Catalog
    given: frozenset[str] = frozenset()  # the settings that the user chose
    left_out: dict[str, set[str]] = field(default_factory=dict)  # prompts' ids, by the option
    repeats: int = 1  # outputs for each prompt
    differences: tuple[str, ...] = ()  # from the samples behind published numbers
    notes: tuple[str, ...] = ()
    owner: Owner = field(default_factory=Owner)
    own_outputs: Path | None = None  # where a generator writes, unless the user named a folder
    other_output: Path | None = None  # a file of the user's, beside outputs that were generated
    fixture: Path | None = None  # the file whose `glyphgate_generator` makes its outputs
    listed: dict[str, str] = field(default_factory=dict)  # with `match = order`: each prompt's text

    def with_fixture(self, file: Path) -> "Suite":
        """Test modules that each bring a model for one list of samples each get a folder."""
        own = self.own_outputs
        if own and file.name != "conftest.py":
            own = own.with_name(f"{own.name}-{file.stem}")
        return replace(self, own_outputs=own, fixture=file)

    @property
    def maker(self) -> Owner:
        """Whose the outputs are that it generates."""
        return Owner.of([*self.owner.sources, str(self.fixture)]) if self.fixture else self.owner

    def outputs(self, generating: bool) -> Path:
        """The folder that a generator fills, or that is scored as it is."""
        if generating and self.own_outputs and not self.settings.reuse_existing:
            return self.own_outputs
        if self.other_output and self.own_outputs:
            raise GlyphgateError(
                f"there are generated outputs in {short(self.own_outputs)}, and others such as "
                f"{short(self.other_output)}; say which to score with --outputs"
            )
        return self.settings.outputs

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

    @property
    def left_out_counts(self) -> dict[str, int]:
        return {key: len(ids) * self.repeats for key, ids in self.left_out.items()}

    @cached_property
    def groups(self) -> list[str]:
        return groups_of(sample.subsets for sample in self.samples)


@dataclass(frozen=True)
class SuiteSpec:
    """All that is needed to load a suite, in a form that can be sent to another process."""

    source: str
    overrides: str = "[]"  # layers, as JSON; the last is the command line's
    home: str = "."  # where the run was started

    @classmethod
    def of(cls, source: str, overrides: list[layers.Layer], home: Path) -> "SuiteSpec":
        return cls(source, json.dumps(overrides, sort_keys=True, default=str), str(home))

    @classmethod
    def typed(cls, suite: str | Path | None, options: Mapping[str, Any], where: str) -> "SuiteSpec":
        """As a user gives them here. `where` names the options in errors."""
        home = Path.cwd()
        source = layers.anchored(suite, home) if suite else ""
        return cls.of(source, [layers.layer(options, home, where)], home)

    @cached_property
    def key(self) -> str:
        return digest([self.source, self.overrides])[:8]

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.-]+", "-", Path(normpath(self.source)).stem).strip(".") or "suite"

    @property
    def owner(self) -> Owner:
        """A marker's own `samples` make it another suite than its file is."""
        listed = layers.stacked(json.loads(self.overrides)).get("samples", [])
        return Owner.of([one for one in (self.source, *listed) if one])

    def default_folder(self, name: str, shard: object) -> Path:
        """Where its run is written if `out` is not set."""
        return default_run_folder(self.home, name, self.owner, shard)

    def layers(self) -> list[layers.Layer]:
        return [layers.from_source(self.source), *json.loads(self.overrides)]

    def settings(self, *defaults: dict[str, object]) -> Settings:
        return layers.merged([*defaults, *self.layers()], self.source)

    def likely_folder(self) -> Path | None:
        """The run folder of a suite that may not load. None if it is one of the run's inputs."""
        values: dict[str, object] = {}
        with suppress(GlyphgateError):
            values = layers.from_source(self.source, only=("out", "shard", "merge"))
        for later in json.loads(self.overrides):
            values |= later
        shard = re.findall(r"\d+", str(values.get("shard")))
        out = values.get("out")
        folder = Path(out) if isinstance(out, str) else self.default_folder(self.name, shard)
        merged = values.get("merge")
        inputs = [Path(path).resolve() for path in merged] if isinstance(merged, list) else []
        return None if folder.resolve() in inputs else folder

    def load(self, generating: bool = False) -> Suite:
        """With `generating`, outputs get the names that a generator would give them."""
        chosen = self.settings()
        if not chosen.samples:
            raise GlyphgateError(
                f"{self.source or 'the marker'}: no samples; name a suite, or add a line such as "
                'samples = "manifest.jsonl"'
            )
        found = sources.load(chosen.samples, chosen.columns, chosen.dataset)
        defaults = {"outputs": found.folder or Path(self.home, "outputs"), **found.defaults}
        if self.settings(defaults).protocol != defaults.get("protocol"):  # these were for its own
            defaults = {
                k: v for k, v in defaults.items() if k not in (*SHORTHANDS, "protocol_options")
            }
        settings = self._official(chosen, defaults)

        samples, left_out = found.samples, {}
        if settings.limit and settings.limit < len(samples):
            samples = selection.limited(samples, settings.limit, settings.seed)
            left_out["limit"] = {s.id for s in found.samples} - {s.id for s in samples}
        if settings.skip_unreadable and not settings.readings:
            with closing(Models(settings, Cache(settings.cache))) as models:
                beyond = unreadable(samples, models)
            if not (samples := [sample for sample in samples if sample.id not in beyond]):
                raise GlyphgateError(f"no sample is left: {next(iter(beyond.values()))}")
            left_out |= {"skip_unreadable": set(beyond)} if beyond else {}
        own = other = None
        if "outputs" not in chosen.model_fields_set:
            markers = json.loads(self.overrides)[:-1]
            own = own_outputs(self.source or chosen.samples[0], self.name, markers, Path(self.home))
            settings, other = _with_default_outputs(samples, found, settings, own)
        prompts, samples = len(samples), _arranged(samples, found, settings, generating)
        try:
            catalog = settings.make_protocol().catalog
            self._check_outputs(chosen, samples)
        except GlyphgateError as error:
            raise GlyphgateError(f"{self.source}: {error}") from error
        given, repeats = frozenset(chosen.model_fields_set), len(samples) // prompts
        differences = tuple(_differences(found, prompts, repeats, settings))
        suite = Suite(
            name=self.name,
            settings=settings,
            samples=samples,
            catalog=catalog,
            given=given,
            left_out=left_out,
            repeats=repeats,
            differences=differences,
            notes=(*found.notes,),
            owner=self.owner,
            own_outputs=own,
            other_output=other,
            listed={one.id: one.text for one in found.samples} if settings.match == "order" else {},
        )
        check_gating(settings, settings.protocol, catalog, suite.groups, self.source)
        return suite

    def official(self) -> Settings:
        """The settings, for a caller that has no samples."""
        chosen = self.settings()
        names = [one.partition(":")[0] for one in chosen.samples if sources.is_name(one)]
        protocol = sources.benchmark_named(names[0]).protocol if names and chosen.official else None
        return self._official(chosen, {"protocol": protocol} if protocol else {})

    def _official(self, chosen: Settings, defaults: dict[str, object]) -> Settings:
        """The authors' settings lie under the user's, who may serve their model in another way."""
        settings = self.settings(defaults)
        if not settings.official:
            return settings
        official = protocol_class(settings.protocol).official
        if not official or not official.settings:
            why = f"read with {official.reader}" if official else "published no way of reading"
            raise GlyphgateError(
                f"--official: the authors of {settings.protocol} {why}, which glyphgate cannot "
                "run. Read the outputs as they did, and give the text with --readings"
            )
        theirs = dict[str, object](official.settings)
        if (
            "ocr" in chosen.model_fields_set
            and chosen.engine != str(theirs["ocr"]).partition(":")[0]
        ):
            del theirs["ocr_options"]
        return self.settings(defaults, theirs)

    def _check_outputs(self, chosen: Settings, samples: list[Sample]) -> None:
        """To name a folder of outputs is to ask that this folder be scored."""
        if "outputs" not in chosen.model_fields_set or chosen.merge:
            return
        if chosen.readings and set(chosen.metrics) <= {"text"}:
            if any("outputs" in later for later in json.loads(self.overrides)):
                raise GlyphgateError(
                    f"with readings, the text comes from {chosen.readings}, and nothing in "
                    f"{chosen.outputs} would be looked at; remove readings or outputs"
                )
            return
        root = chosen.outputs.resolve()
        paths = ((sample.id, Path(sample.output)) for sample in samples if sample.output)
        absolute = ((name, path) for name, path in paths if path.is_absolute())
        if elsewhere := [
            name
            for name, path in absolute
            if not (path.is_relative_to(root) or path.resolve().is_relative_to(root))
        ]:
            raise GlyphgateError(
                f"the manifest gives absolute paths for {some(elsewhere, 3)}, so nothing in "
                f"{chosen.outputs} would be scored for them; make those relative, or drop outputs"
            )


def _with_default_outputs(
    prompts: list[Sample], found: sources.SampleList, settings: Settings, own: Path
) -> tuple[Settings, Path | None]:
    """Choose between the suite's `own` folder and the usual place of a user's files.

    Where both hold outputs, it also returns one of the user's.
    """
    generated, theirs = (own / RECORDS).is_dir(), None
    if not (generated or settings.generator or settings.reuse_existing):
        return settings, None
    if settings.reuse_existing or not settings.generator:
        theirs = _an_output_of_the_users(prompts, found, settings)
    if generated and not (theirs or settings.generator):
        beside = settings.model_copy(update={"outputs": own.parent})
        theirs = _an_output_of_the_users(prompts, found, beside)
    if theirs and not generated:
        return settings, None
    return settings.model_copy(update={"outputs": own}), theirs


def _an_output_of_the_users(
    prompts: list[Sample], found: sources.SampleList, settings: Settings
) -> Path | None:
    if settings.match == "order":
        return next(iter(media_in(settings.outputs)), None)
    with suppress(GlyphgateError):  # the files there do not fit the samples
        return first_output(settings.outputs, _arranged(prompts, found, settings, False))
    return None


def _arranged(
    prompts: list[Sample], found: sources.SampleList, settings: Settings, generating: bool
) -> list[Sample]:
    layout = Layout(settings.outputs, settings.seeds, settings.grid)
    if settings.match == "order":
        own = found.benchmark.repeats if found.benchmark and not settings.grid else 1
        seeds = settings.seeds or (own if own > 1 else None)
        return selection.in_order(prompts, found.samples, layout._replace(seeds=seeds))
    if generating or settings.generator or (settings.outputs / RECORDS).is_dir():
        layout = layout._replace(folder=None)
    return ((found.benchmark and found.benchmark.arrange) or selection.arranged)(prompts, layout)


def _differences(
    found: sources.SampleList, prompts: int, repeats: int, settings: Settings
) -> Iterator[str]:
    if not (found.benchmark and found.published):
        yield UNPUBLISHED
        return
    if prompts != found.published:
        yield f"it has {count(prompts, 'prompt')}, not {found.published:,}"
    if repeats != found.benchmark.repeats:
        yield f"it has {count(repeats, 'output')} for each prompt, not {found.benchmark.repeats}"
    if settings.protocol != (found.benchmark.protocol or Settings().protocol):
        yield "it is scored by another benchmark's protocol"
