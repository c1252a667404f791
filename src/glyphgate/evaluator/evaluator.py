"""Score pictures that a program holds, with no pytest and no files."""

import os
import threading
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Self

from glyphgate.errors import GlyphgateError
from glyphgate.evaluator.evaluation import Context, Entry, Evaluation, check_distinct
from glyphgate.evaluator.inputs import columns, samples_of
from glyphgate.evaluator.pictures import Pictures, naming
from glyphgate.forks import safe_threads, unlock_cached_properties
from glyphgate.observe.cache import Cache, NoCache
from glyphgate.observe.models import Models
from glyphgate.outputs.locate import reference_files
from glyphgate.outputs.output import from_file, reference_of
from glyphgate.sample import Sample, identity
from glyphgate.scoring.features import Features
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.registry import takes_clips
from glyphgate.scoring.scorer import Measurement, Scorer
from glyphgate.scoring.settings import Scoring
from glyphgate.suite.suite import SuiteSpec
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.baseline_gate import pinned
from glyphgate.verdict.gating import Gating

_GATING = Gating.model_fields.keys() - {"stop_early"}
_SCORING = (Scoring.model_fields.keys() - {"readings"}) | _GATING | {"cache"}
_SELECTING = {"samples", "dataset", "columns", "limit", "seed", "seeds", "skip_unreadable"}


def load_samples(suite: str | Path, **settings: Any) -> list[Sample]:
    """The samples of a benchmark, a manifest or a suite file. Keywords are as in a suite file."""
    return SuiteSpec.typed(suite, settings, "load_samples").load().samples


class Evaluator:
    """Loads its models once, and scores any number of batches, from any thread.

    Keywords are as in a suite file; `metrics` is "text" by default. With a `suite`, which is a
    benchmark, a manifest or a suite file, it takes that suite's settings and lists its `samples`.
    """

    def __init__(self, suite: str | Path | None = None, **settings: Any) -> None:
        self._arguments = suite, settings
        spec = SuiteSpec.typed(suite, settings, "Evaluator")
        usable = _SCORING | _SELECTING if suite else _SCORING
        if foreign := [name for name in spec.layers()[-1] if name not in usable]:
            raise GlyphgateError(
                f"Evaluator: {foreign[0]} is a setting of runs, and has no use here"
            )
        loaded = spec.load() if suite else None
        chosen = loaded.settings if loaded else spec.official()
        self.samples: list[Sample] = loaded.samples if loaded else []
        self._name = loaded.name if loaded else "evaluator"
        self._left_out = loaded.left_out_counts if loaded else {}
        self._published = None if not loaded or loaded.differences else identity(loaded.samples)
        self._gating = Gating(**chosen.model_dump(include=_GATING, exclude_unset=True))
        self._needed = chosen.named_metrics()
        if chosen.baseline and chosen.baseline.exists():
            baseline = Baseline.read(chosen.baseline)
            self._needed |= set(baseline.metrics)
            chosen = pinned(chosen, [baseline.signature])

        chosen = chosen.model_copy(update={"metrics": chosen.metrics or ["text"], "readings": None})
        cache = Cache(chosen.cache) if chosen.cache else NoCache()
        self._scorer = Scorer(chosen, Models(chosen, cache, safe_threads()))
        if idle := [name for name in chosen.idle_shorthands() if name in settings]:
            raise GlyphgateError(f"Evaluator: {idle[0]} means nothing to {chosen.protocol}")
        self._lock, self._process = threading.Lock(), os.getpid()
        self._references: Features | None = None
        self._load(chosen.metrics)

    def _load(self, families: Iterable[str]) -> None:
        """Now, while the caller waits: loading draws random numbers and captures CUDA graphs."""
        models, catalog = self._scorer.models, self._scorer.protocol.catalog
        gated = (catalog[name].family for name in sorted(self._needed) if name in catalog)
        for family in dict.fromkeys([*families, *gated]):
            if family == "text":
                models.ocr.warm_up()
            else:
                _ = models.embedder(family).runner

    def _start_after_fork(self) -> None:
        """The child loads its own models: the parent's may be locked by a thread that is gone."""
        settings, cache = self._scorer.settings, self._scorer.models.cache
        unlock_cached_properties()
        self._scorer = Scorer(settings, Models(settings, cache, safe_threads()))
        self._lock, self._process = threading.Lock(), os.getpid()

    def score(
        self,
        images: Any,
        texts: Any,
        prompts: Iterable[str | None] | None = None,
        ids: Iterable[str | int] | None = None,
        subsets: Iterable[str | None] | None = None,
        references: Any = None,
        layout: str | None = None,
    ) -> Evaluation:
        """Each argument has one entry for each sample.

        An image is a PIL image, an array, a tensor, a path, or a clip as a list of frames; a whole
        batch may be one array or tensor. Floats run from 0 to 1. A text is what a manifest's `text`
        may be, or a `Sample`. `references` are real images, for `metrics="fid"`. `layout` names the
        arrays' axes, as in "NCTHW", where their shape could mean two things.
        """
        if self._process != os.getpid():
            self._start_after_fork()
        pictures = Pictures(layout, takes_clips(self._scorer.protocol))
        given = columns(
            images,
            texts,
            pictures,
            prompts=prompts,
            ids=ids,
            subsets=subsets,
            references=references,
        )
        samples = samples_of(given)
        check_distinct(samples)
        with self._lock:
            plan = self._scorer.plan(samples, self._needed)
            size, measured = self._scorer.settings.batch, list[Measurement]()
            for start in range(0, len(samples), size):
                indices = range(len(samples))[start : start + size]
                measured += self._measure(plan, samples, given, pictures, indices)
            context = Context(
                self._name, plan, self._gating, self._shared(plan), self._left_out, self._published
            )
        named = ("ids" in given or isinstance(text, Sample) for text in given["texts"])
        bare = (sample.model_copy(update={"reference": None}) for sample in samples)
        report = Evaluation.of(context, list(map(Entry, bare, named, measured)))
        if "references" in given and (not plan.distances or self._scorer.settings.references):
            report.notes.append('The references were not used: they need metrics="text,fid".')
        return report

    def _measure(
        self,
        plan: Plan,
        samples: list[Sample],
        given: dict[str, list[Any]],
        pictures: Pictures,
        indices: range,
    ) -> list[Measurement]:
        scorer, started, found = self._scorer, [], []
        for index in indices:
            with naming(index):
                started.append(
                    scorer.start(plan, samples[index], pictures.output(given["images"][index]))
                )
        for index, finish in zip(indices, started, strict=True):
            with naming(index):
                found.append(finish())
        if plan.distances and not scorer.settings.references:
            reals = []
            for index, measured in zip(indices, found, strict=True):
                with naming(index, "'s reference"):
                    own = given.get("references")
                    real = pictures.output(own[index]) if own else reference_of(samples[index])
                    reals.append(scorer.start_reference(plan, real))
                    measured.score.reference = real.content
            for index, measured, features in zip(indices, found, reals, strict=True):
                with naming(index, "'s reference"):
                    measured.features.update(features())
        return found

    def _shared(self, plan: Plan) -> Features:
        if self._references is None:
            folder = self._scorer.settings.references if plan.distances else None
            files = reference_files(folder) if folder else ()
            self._references = self._scorer.references(plan, map(from_file, files))
        return self._references

    def close(self) -> None:
        """Stop any process that its reader has started. A `with` block does this too."""
        if self._process == os.getpid():  # a forked child must not stop its parent's
            self._scorer.models.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Trainers pickle their callbacks for other processes, where the models load anew."""
        suite, settings = self._arguments
        return partial(type(self), suite, **settings), ()
