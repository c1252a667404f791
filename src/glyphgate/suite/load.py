"""Load a suite: read its samples, apply its benchmark's defaults, and choose what is run."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from glyphgate.benchmarks import selection, sources
from glyphgate.benchmarks.benchmark import Layout
from glyphgate.cache import Cache
from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.observe.models import Models
from glyphgate.outputs.locate import RECORDS, media_in
from glyphgate.outputs.output import with_source_digest
from glyphgate.report.skipped import Skipped
from glyphgate.sample import Sample
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.readable import unreadable
from glyphgate.scoring.registry import check_samples, takes_clips, takes_sources
from glyphgate.scoring.settings import SHORTHANDS
from glyphgate.suite.outputs import first_output, own_outputs_folder
from glyphgate.suite.settings import Settings
from glyphgate.suite.spec import SuiteSpec
from glyphgate.suite.suite import Suite
from glyphgate.verdict.checklist import check_gating


def load_suite(spec: SuiteSpec, generating: bool = False) -> Suite:
    """Load the suite that a spec describes, and check its gates.

    With `generating`, outputs get the names that a generator would give them.
    """
    chosen = spec.chosen
    if not chosen.samples:
        raise GlyphgateError(
            f"{spec.source or 'the marker'}: no samples; name a suite, or add a line such as "
            'samples = "manifest.jsonl"'
        )
    with_sources = "protocol" in chosen.model_fields_set and takes_sources(_protocol(chosen, spec))
    sample_list = sources.load(chosen.samples, chosen.columns, chosen.dataset, with_sources)
    if with_sources and "outputs" in chosen.model_fields_set:
        sample_list = _without_outputs(sample_list, chosen)
    settings = spec.settings(_defaults(spec, sample_list))
    protocol = _protocol(settings, spec)
    if sample_list.clips and not takes_clips(protocol):
        sample_list = _without_clips(sample_list, settings.protocol)
    prompts, left_out = _selected(sample_list.samples, settings)
    if takes_sources(protocol) and not settings.readings:
        prompts = list(map(with_source_digest, prompts))
    check_samples(protocol, prompts)
    own_outputs = other_output = None
    if "outputs" not in chosen.model_fields_set:
        source = spec.source or chosen.samples[0]
        own_outputs = own_outputs_folder(source, spec.name, spec.marker, Path(spec.home))
        settings, other_output = _with_default_outputs(prompts, sample_list, settings, own_outputs)
    samples = _arranged(prompts, sample_list, settings, generating)
    try:
        catalog = protocol.catalog
        _check_outputs_are_used(spec, samples)
    except GlyphgateError as error:
        raise GlyphgateError(f"{spec.source}: {error}") from error
    repeats = len(samples) // len(prompts)
    listed = None
    if settings.match == "order":
        listed = {sample.id: sample.text for sample in sample_list.samples}
    suite = Suite(
        name=spec.name,
        settings=settings,
        samples=samples,
        catalog=catalog,
        given=frozenset(chosen.model_fields_set),
        retired=tuple(spec.retired),
        left_out=left_out,
        repeats=repeats,
        differences=tuple(_differences(sample_list, len(prompts), repeats, settings)),
        notes=tuple(sample_list.notes),
        skipped=tuple(sample_list.skipped),
        owner=spec.owner,
        own_outputs=own_outputs,
        other_output=other_output,
        listed=listed,
    )
    check_gating(settings, settings.protocol, catalog, suite.groups, spec.source)
    return suite


def _protocol(settings: Settings, spec: SuiteSpec) -> Protocol:
    try:
        return settings.make_protocol()
    except GlyphgateError as error:
        raise GlyphgateError(f"{spec.source}: {error}") from error


def _defaults(spec: SuiteSpec, sample_list: sources.SampleList) -> dict[str, Any]:
    """Return the default settings that come with the samples.

    A benchmark's options for its own protocol are dropped if the user chose another protocol.
    """
    defaults = {"outputs": sample_list.folder or Path(spec.home, "outputs"), **sample_list.defaults}
    if sample_list.clips:
        defaults.setdefault("protocol", sources.CLIP_PROTOCOL)
    if spec.over(defaults).protocol == defaults.get("protocol"):
        return defaults
    return {k: v for k, v in defaults.items() if k not in (*SHORTHANDS, "protocol_options")}


def _without_clips(sample_list: sources.SampleList, protocol: str) -> sources.SampleList:
    """Leave a folder's clips out, because the user has chosen a protocol for pictures."""
    why = f"{protocol} scores only pictures; --protocol {sources.CLIP_PROTOCOL} also scores clips"
    pictures = [sample for sample in sample_list.samples if sample.id not in sample_list.clips]
    if not pictures:
        raise GlyphgateError(f"{sample_list.label} holds only clips, and {why}")
    clips = [
        Skipped(sample.id, sample.output or sample.id, "video, under a protocol for pictures", why)
        for sample in sample_list.samples
        if sample.id in sample_list.clips
    ]
    return replace(sample_list, samples=pictures, skipped=[*sample_list.skipped, *clips])


def _without_outputs(sample_list: sources.SampleList, chosen: Settings) -> sources.SampleList:
    """If the outputs are in a subfolder of a folder of sources, do not take them for sources."""
    outputs = chosen.outputs.resolve()
    if not any(Path(source).resolve() in outputs.parents for source in chosen.samples):
        return sample_list
    outside = [
        sample
        for sample in sample_list.samples
        if not (sample.source and sample.source.parent.resolve().is_relative_to(outputs))
    ]
    return replace(sample_list, samples=outside or sample_list.samples)


def _selected(listed: list[Sample], settings: Settings) -> tuple[list[Sample], dict[str, set[str]]]:
    """Return the prompts that are run, and the ids of the others by the option that drops them."""
    prompts = listed
    left_out = {}
    if settings.limit and settings.limit < len(prompts):
        prompts = selection.limited(prompts, settings.limit, settings.seed)
        left_out["limit"] = {sample.id for sample in listed} - {sample.id for sample in prompts}
    if settings.skip_unreadable and not settings.readings:
        with closing(Models(settings, Cache(settings.cache))) as models:
            reasons = unreadable(prompts, models)
        prompts = [sample for sample in prompts if sample.id not in reasons]
        if not prompts:
            raise GlyphgateError(f"no sample is left: {next(iter(reasons.values()))}")
        if reasons:
            left_out["skip_unreadable"] = set(reasons)
    return prompts, left_out


def _check_outputs_are_used(spec: SuiteSpec, samples: list[Sample]) -> None:
    """Raise if the user named a folder of outputs that would not be scored."""
    chosen = spec.chosen
    if "outputs" not in chosen.model_fields_set or chosen.merge:
        return
    if chosen.readings and set(chosen.metrics) <= {"text"}:
        if "outputs" in spec.marker | spec.typed:
            raise GlyphgateError(
                f"with readings, the text comes from {chosen.readings}, and nothing in "
                f"{chosen.outputs} would be looked at; remove readings or outputs"
            )
        return
    root = chosen.outputs.resolve()
    elsewhere = []
    for sample in samples:
        if sample.output and Path(sample.output).is_absolute():
            path = Path(sample.output)
            if not (path.is_relative_to(root) or path.resolve().is_relative_to(root)):
                elsewhere.append(sample.id)
    if elsewhere:
        raise GlyphgateError(
            f"the manifest gives absolute paths for {list_some(elsewhere, 3)}, so nothing in "
            f"{chosen.outputs} would be scored for them; make those relative, or drop outputs"
        )


def _with_default_outputs(
    prompts: list[Sample], sample_list: sources.SampleList, settings: Settings, own_folder: Path
) -> tuple[Settings, Path | None]:
    """Choose the folder of outputs when the user has named none.

    It is either `own_folder`, which the suite's generator fills, or the usual place of the user's
    files. Returns the settings with that choice. If both places hold outputs, it also returns one
    of the user's files, for the error that asks which to score.
    """
    has_generated = (own_folder / RECORDS).is_dir()
    if not (has_generated or settings.generator or settings.reuse_existing):
        return settings, None
    user_output = None
    if settings.reuse_existing or not settings.generator:
        user_output = _first_user_output(prompts, sample_list, settings)
    if has_generated and not (user_output or settings.generator):
        in_parent = settings.model_copy(update={"outputs": own_folder.parent})
        user_output = _first_user_output(prompts, sample_list, in_parent)
    if user_output and not has_generated:
        return settings, None
    return settings.model_copy(update={"outputs": own_folder}), user_output


def _first_user_output(
    prompts: list[Sample], sample_list: sources.SampleList, settings: Settings
) -> Path | None:
    if settings.match == "order":
        return next(iter(media_in(settings.outputs)), None)
    with suppress(GlyphgateError):  # the files there do not fit the samples
        return first_output(
            settings.outputs, _arranged(prompts, sample_list, settings, generating=False)
        )
    return None


def _arranged(
    prompts: list[Sample], sample_list: sources.SampleList, settings: Settings, generating: bool
) -> list[Sample]:
    """Turn the prompts into samples, one for each output."""
    benchmark = sample_list.benchmark
    layout = Layout(settings.outputs, settings.seeds, settings.grid)
    if settings.match == "order":
        seeds = settings.seeds
        if not seeds and not settings.grid and benchmark and benchmark.repeats > 1:
            seeds = benchmark.repeats
        return selection.in_order(prompts, sample_list.samples, layout._replace(seeds=seeds))
    if generating or settings.generator or (settings.outputs / RECORDS).is_dir():
        layout = layout._replace(folder=None)
    if benchmark and benchmark.arrange:
        return benchmark.arrange(prompts, layout)
    return selection.arranged(prompts, layout)


def _differences(
    sample_list: sources.SampleList, prompts: int, repeats: int, settings: Settings
) -> Iterator[str]:
    """Describe each way in which the suite differs from the benchmark as it was published."""
    if not (sample_list.benchmark and sample_list.published):
        yield UNPUBLISHED
        return
    if prompts != sample_list.published:
        yield f"it has {count(prompts, 'prompt')}, not {sample_list.published:,}"
    if repeats != sample_list.benchmark.repeats:
        expected = sample_list.benchmark.repeats
        yield f"it has {count(repeats, 'output')} for each prompt, not {expected}"
    if settings.protocol != (sample_list.benchmark.protocol or Settings().protocol):
        yield "it is scored by another benchmark's protocol"
