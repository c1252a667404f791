"""Load a suite: read its samples, add its benchmark's defaults, and select and arrange."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from glyphgate.benchmarks import selection, sources
from glyphgate.benchmarks.benchmark import Layout
from glyphgate.cache import Cache
from glyphgate.errors import GlyphgateError, count, some
from glyphgate.observe.models import Models
from glyphgate.outputs.locate import RECORDS, media_in
from glyphgate.sample import Sample
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.readable import unreadable
from glyphgate.scoring.settings import SHORTHANDS
from glyphgate.suite.outputs import first_output, own_outputs_folder
from glyphgate.suite.settings import Settings
from glyphgate.suite.spec import SuiteSpec
from glyphgate.suite.suite import Suite
from glyphgate.verdict.checklist import check_gating


def load_suite(spec: SuiteSpec, generating: bool = False) -> Suite:
    """With `generating`, outputs get the names that a generator would give them."""
    chosen = spec.chosen
    if not chosen.samples:
        raise GlyphgateError(
            f"{spec.source or 'the marker'}: no samples; name a suite, or add a line such as "
            'samples = "manifest.jsonl"'
        )
    found = sources.load(chosen.samples, chosen.columns, chosen.dataset)
    settings = spec.settings(_defaults(spec, found))
    prompts, left_out = _selected(found.samples, settings)
    own_outputs = other_output = None
    if "outputs" not in chosen.model_fields_set:
        source = spec.source or chosen.samples[0]
        own_outputs = own_outputs_folder(source, spec.name, spec.marker, Path(spec.home))
        settings, other_output = _with_default_outputs(prompts, found, settings, own_outputs)
    samples = _arranged(prompts, found, settings, generating)
    try:
        catalog = settings.make_protocol().catalog
        _check_outputs_are_used(spec, samples)
    except GlyphgateError as error:
        raise GlyphgateError(f"{spec.source}: {error}") from error
    repeats = len(samples) // len(prompts)
    suite = Suite(
        name=spec.name,
        settings=settings,
        samples=samples,
        catalog=catalog,
        given=frozenset(chosen.model_fields_set),
        retired=tuple(spec.retired),
        left_out=left_out,
        repeats=repeats,
        differences=tuple(_differences(found, len(prompts), repeats, settings)),
        notes=(*found.notes,),
        owner=spec.owner,
        own_outputs=own_outputs,
        other_output=other_output,
        listed={one.id: one.text for one in found.samples} if settings.match == "order" else None,
    )
    check_gating(settings, settings.protocol, catalog, suite.groups, spec.source)
    return suite


def _defaults(spec: SuiteSpec, found: sources.SampleList) -> dict[str, Any]:
    """A benchmark's options for its own protocol do not apply if the user chose another."""
    defaults = {"outputs": found.folder or Path(spec.home, "outputs"), **found.defaults}
    if spec.over(defaults).protocol == defaults.get("protocol"):
        return defaults
    return {k: v for k, v in defaults.items() if k not in (*SHORTHANDS, "protocol_options")}


def _selected(listed: list[Sample], settings: Settings) -> tuple[list[Sample], dict[str, set[str]]]:
    """Return the prompts that are run, and the ids of the others by the option that drops them."""
    prompts, left_out = listed, {}
    if settings.limit and settings.limit < len(prompts):
        prompts = selection.limited(prompts, settings.limit, settings.seed)
        left_out["limit"] = {one.id for one in listed} - {one.id for one in prompts}
    if settings.skip_unreadable and not settings.readings:
        with closing(Models(settings, Cache(settings.cache))) as models:
            reasons = unreadable(prompts, models)
        prompts = [one for one in prompts if one.id not in reasons]
        if not prompts:
            raise GlyphgateError(f"no sample is left: {next(iter(reasons.values()))}")
        if reasons:
            left_out["skip_unreadable"] = set(reasons)
    return prompts, left_out


def _check_outputs_are_used(spec: SuiteSpec, samples: list[Sample]) -> None:
    """A user who names a folder of outputs expects that folder to be scored."""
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
    root, elsewhere = chosen.outputs.resolve(), []
    for sample in samples:
        if sample.output and Path(sample.output).is_absolute():
            path = Path(sample.output)
            if not (path.is_relative_to(root) or path.resolve().is_relative_to(root)):
                elsewhere.append(sample.id)
    if elsewhere:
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
