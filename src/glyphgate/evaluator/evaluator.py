"""Score pictures that a program holds, with no pytest and no files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from glyphgate.errors import GlyphgateError
from glyphgate.evaluator.evaluation import (
    GATES,
    Context,
    Entry,
    Evaluation,
    advising_renewal,
    check_distinct,
)
from glyphgate.evaluator.inputs import columns, identify_sources, samples_of
from glyphgate.evaluator.model_holder import ModelHolder
from glyphgate.evaluator.pictures import Pictures, naming
from glyphgate.options.declarations import GROUPS, taken_by
from glyphgate.outputs.locate import reference_files
from glyphgate.outputs.output import from_file
from glyphgate.sample import Sample, identity
from glyphgate.scoring.batch import Result, score_batch
from glyphgate.scoring.definition import ScoreDefinition
from glyphgate.scoring.features import Features
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.registry import check_samples, takes_clips, takes_sources
from glyphgate.scoring.scorer import Inputs, Measurement, Scorer
from glyphgate.scoring.signature import Signature
from glyphgate.suite.load import load_suite
from glyphgate.suite.spec import SuiteSpec
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.versions import check_versions


def load_samples(suite: str | Path, **settings: Any) -> list[Sample]:
    """Return the samples of a benchmark, a manifest or a suite file.

    The keywords are as in a suite file.
    """
    return load_suite(SuiteSpec.here(suite, settings, "load_samples")).samples


class Evaluator(ModelHolder):
    """Loads its models once, and scores any number of batches, from any thread.

    Keywords are as in a suite file; `metrics` is "text" by default. With a `suite`, which is a
    benchmark, a manifest or a suite file, it takes that suite's settings and lists its `samples`.
    """

    def __init__(self, suite: str | Path | None = None, **settings: Any) -> None:
        spec = SuiteSpec.here(suite, settings, "Evaluator")
        _check_keywords(spec.typed, has_suite=bool(suite))
        loaded = load_suite(spec) if suite else None
        chosen = loaded.settings if loaded else spec.settings_without_samples()
        self.samples: list[Sample] = loaded.samples if loaded else []
        self._name = loaded.name if loaded else "evaluator"
        self._left_out = loaded.left_out_counts if loaded else {}
        self._skipped = list(loaded.skipped) if loaded else []
        self._published = None if not loaded or loaded.differences else identity(loaded.samples)
        self._gating = Gating(**chosen.model_dump(include=GATES, exclude_unset=True))
        self._needed = chosen.named_metrics()
        chosen = chosen.model_copy(update={"metrics": chosen.metrics or ["text"], "readings": None})
        super().__init__(chosen, {"suite": suite, **settings})
        for name in chosen.ignored_shorthands():
            if name in settings:
                raise GlyphgateError(
                    f"Evaluator: {name} is not an option of the {chosen.protocol} protocol"
                )
        if chosen.baseline and chosen.baseline.exists():
            self._prepare_for_baseline(chosen.baseline)
        self._references: Features | None = None
        catalog = self._scorer.protocol.catalog
        gated = (catalog[name].family for name in sorted(self._needed) if name in catalog)
        self._load([*chosen.metrics, *gated])

    def _start(self) -> None:
        super()._start()
        self._scorer = Scorer(self._settings, self._models)

    def _prepare_for_baseline(self, path: Path) -> None:
        """Require the baseline's metrics. Refuse an outdated one now, before training starts."""
        baseline = Baseline.read(path, outline=True)
        protocol = self._scorer.protocol
        self._needed |= set(baseline.metrics)
        signature: Signature = {"protocol": protocol.name, "version": protocol.version}
        if "text" in baseline.signature:
            signature["text"] = dict(self._scorer.models.ocr.signature)
        ours = ScoreDefinition(
            signature=signature, primary=protocol.primary, catalog=protocol.catalog
        )
        with advising_renewal(path):
            check_versions(baseline, ours, self._gating, f"the baseline {path}")

    def score(
        self,
        images: Any,
        texts: Any = None,
        prompts: Iterable[str | None] | None = None,
        ids: Iterable[str | int] | None = None,
        subsets: Iterable[str | None] | None = None,
        references: Any = None,
        layout: str | None = None,
        sources: Any = None,
        old: Iterable[str] | None = None,
        new: Iterable[str] | None = None,
    ) -> Evaluation:
        """Score images against the texts that they should show, and return their report.

        Every argument but `layout` has one entry for each sample.

        An image is a PIL image, an array, a tensor, a path, or a clip as a list of frames; a whole
        batch may be one array or tensor. Floats run from 0 to 1. A text is what a manifest's `text`
        may be, or a `Sample`. `references` are real images, for `metrics="fid"`. `layout` names the
        arrays' axes, as in "NCTHW", where their shape could mean two things.

        The protocols `preserve` and `edit` take `sources`, which are like images, in place of
        texts. `edit` also takes the `old` and the `new` text.
        """
        self._restart_if_forked()
        protocol = self._scorer.protocol
        with_sources = takes_sources(protocol)
        if not with_sources and (texts is None or any(x is not None for x in (sources, old, new))):
            raise GlyphgateError(
                f"{protocol.name} takes texts, and no sources; those are for preserve and edit"
            )
        if with_sources and sources is None and not _are_samples(texts):
            raise GlyphgateError(f"{protocol.name} needs a source for each image, as sources=[...]")
        pictures = Pictures(layout, takes_clips(protocol) and not with_sources)
        given = columns(
            images,
            texts,
            pictures,
            prompts=prompts,
            ids=ids,
            subsets=subsets,
            references=references,
            sources=sources,
            old=old,
            new=new,
        )
        samples = samples_of(given)
        if with_sources:
            samples = identify_sources(samples, given, pictures)
        check_samples(protocol, samples)
        check_distinct(samples)
        with self._lock:
            plan = self._scorer.plan(samples, self._needed)
            measured = self._measure(plan, samples, given, pictures)
            context = Context(
                name=self._name,
                plan=plan,
                gating=self._gating,
                references=self._shared_references(plan),
                left_out=self._left_out,
                skipped=self._skipped,
                published=self._published,
            )
        entries = []
        for sample, text, measurement in zip(samples, given["texts"], measured, strict=True):
            named = "ids" in given or isinstance(text, Sample)
            without_reference = sample.model_copy(update={"reference": None})
            entries.append(Entry(without_reference, named, measurement))
        report = Evaluation.of(context, entries)
        if "references" in given and not plan.distances:
            report.notes.append('The references were not used: they need metrics="text,fid".')
        elif "references" in given and self._scorer.settings.references:
            report.notes.append("The references were not used: the `references` folder was.")
        return report

    def _measure(
        self, plan: Plan, samples: list[Sample], given: dict[str, list[Any]], pictures: Pictures
    ) -> list[Measurement]:
        settings = self._scorer.settings
        indices = {sample.id: index for index, sample in enumerate(samples)}
        uses_references = "references" in given and plan.distances and not settings.references

        def obtain(sample: Sample) -> Inputs:
            index = indices[sample.id]
            inputs = Inputs(pictures.output(given["images"][index]))
            if "sources" in given:
                inputs = inputs._replace(source=given["sources"][index])
            if not uses_references:
                return inputs
            try:
                return inputs._replace(reference=pictures.output(given["references"][index]))
            except GlyphgateError as error:
                raise GlyphgateError(f"its reference: {error}") from error

        def attempt(sample: Sample, work: Callable[[], Result]) -> Result:
            with naming(indices[sample.id]):
                return work()

        measured: list[Measurement] = []
        for start in range(0, len(samples), settings.batch):
            batch = samples[start : start + settings.batch]
            measured += score_batch(self._scorer, plan, batch, obtain, attempt)
        return measured

    def _shared_references(self, plan: Plan) -> Features:
        """Return the features of the `references` folder, which is embedded only once."""
        if self._references is None:
            folder = self._scorer.settings.references if plan.distances else None
            files = reference_files(folder) if folder else ()
            self._references = self._scorer.references(plan, map(from_file, files))
        return self._references


def _are_samples(texts: Any) -> bool:
    """Whether the texts may be `Sample`s, which can name their own sources."""
    if isinstance(texts, list | tuple):
        return all(isinstance(text, Sample) for text in texts)
    return isinstance(texts, Sample | Iterator)


def _check_keywords(names: Iterable[str], has_suite: bool) -> None:
    usable = taken_by("Evaluator")
    if not has_suite:
        usable -= {option.name for option in GROUPS["samples"]}
    for name in names:
        if name not in usable:
            raise GlyphgateError(f"Evaluator: {name} is a setting of runs, and has no use here")
