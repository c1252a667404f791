"""Take steps 1 to 4 of a run on demand, in a process that runs its cases."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path

from glyphgate.errors import GlyphgateError, RunError
from glyphgate.files import BusyError
from glyphgate.generate.request import Generator
from glyphgate.generate.supplier import Supplier
from glyphgate.outputs.locate import reference_files
from glyphgate.outputs.output import from_file
from glyphgate.report.model import Report
from glyphgate.run.baselines import Baselines, check_baselines
from glyphgate.run.ledger import PLAN, REFERENCES, REPORT, Ledger, score_entry
from glyphgate.run.merge import Shards
from glyphgate.run.obtain import Obtainer, generator_of
from glyphgate.run.plan import RunPlan, plan_run
from glyphgate.run.resources import Resources
from glyphgate.run.score import SampleScorer, has_preview
from glyphgate.run.summing import add_stored_distances, stored_report, sum_scores
from glyphgate.run.watchdog import GRACE
from glyphgate.sample import Sample
from glyphgate.scoring.features import pack
from glyphgate.scoring.registry import takes_clips
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Scorer
from glyphgate.suite.suite import Suite


class Run:
    """Gives a suite's plan, scores and report. The ledger ensures that each is computed once.

    With `shards`, the run is a merge, and takes its plan and scores from the shards.
    """

    def __init__(
        self,
        suite: Suite,
        ledger: Ledger,
        resources: Resources,
        out: Path,
        shards: Shards | None = None,
    ) -> None:
        self.suite = suite
        self.settings = suite.settings
        self.ledger = ledger
        self.out = out
        self._resources = resources
        self._shards = shards
        self._patience = suite.settings.timeout + 2 * GRACE  # seconds to wait for another worker
        self._fault: RunError | None = None
        # pytest's collection fills these in, before the first case runs.
        self.baselines = Baselines()
        self.session = ""  # a digest of all the suites that run together
        self.generator: Generator | None = None  # from a fixture
        self.selected: Collection[str] | None = None  # ids of the samples with cases; None is all

    @cached_property
    def plan(self) -> RunPlan:
        try:
            stored = self.ledger.once(PLAN, self._make_plan, self._patience)
        except GlyphgateError as error:
            raise RunError(str(error)) from error
        return RunPlan.model_validate_json(stored)

    def score(self, sample: Sample) -> Score:
        with self._stopping_on_a_fault():
            if self._shards:
                return Score.from_json(self._score_json(sample))
            return self._sample_scorer.score(sample, self._patience)

    @cached_property
    def report(self) -> Report:
        """The report on all samples. Any that no case has scored yet are scored now."""
        if not (self._shards or self.ledger.get(REPORT)):
            with self._stopping_on_a_fault():
                self._score_all()
        self.ledger.once(REPORT, self._sum, self._patience)
        report = stored_report(self.ledger, map(self._score_json, self.suite.part))
        assert report
        return report

    def forget_samples(self) -> None:
        """Free the suite's samples if this process has the report, and so no longer needs them."""
        if "report" in vars(self):
            for samples in (self.suite.samples, self.suite.part, self.suite.schedule):
                samples.clear()

    def close(self) -> None:
        self._resources.close()

    def _make_plan(self) -> bytes:
        suite = self.suite
        shards = self._shards
        outlines = self.baselines.outlines(self.settings)
        needed = self.settings.named_metrics().union(*(old.metrics for old in outlines.values()))
        if shards:
            plan = shards.metadata.plan
        else:
            workers = self._resources.workers
            plan = plan_run(suite, self._scorer, self._supplier.source, needed, workers)
        check_baselines(self.baselines, outlines, suite, shards or suite, plan, self.ledger)
        if shards:
            shards.check_measured(needed)
        # Only a run that was not refused may write anything.
        if shards:
            shards.copy_into(self.ledger, self.out)
        else:
            plan.origin = self._supplier.origin(self.session)
        return plan.model_dump_json().encode()

    def _score_all(self) -> None:
        for sample in self.suite.schedule:  # first the samples that no other worker has started
            with suppress(BusyError):
                self._sample_scorer.ensure_scored(sample, 0)
        for sample in self.suite.schedule:
            self._sample_scorer.ensure_scored(sample, self._patience)

    def _sum(self) -> bytes:
        plan = self.plan
        # Drop these cached properties. Their file listings take memory that the tallies now need.
        for name in ("_sample_scorer", "_supplier"):
            vars(self).pop(name, None)
        scores = (Score.from_json(self._score_json(sample)) for sample in self.suite.part)
        report = sum_scores(self.suite.name, self.settings, plan, scores, self.ledger)
        if plan.distances and not report.errors:
            if not self._shards:
                self._embed_references()
            if report.complete:
                add_stored_distances(report, self.suite, plan, self.ledger)
        self.ledger.report = report
        return report.model_dump_json().encode()

    def _embed_references(self) -> None:
        """Embed the `references` folder. Shards divide it among themselves."""
        folder = self.settings.references
        index, total = self.settings.shard or (1, 1)
        files = reference_files(folder)[index - 1 :: total] if folder else []
        features = self._scorer.references(self.plan, map(from_file, files))
        self.ledger.put(REFERENCES, pack(features))

    def _score_json(self, sample: Sample) -> bytes:
        """Return a sample's score as JSON. The sample must have been scored."""
        _ = self.plan  # in a merge, making the plan brings in the scores
        line = self.ledger.get(score_entry(self.suite.numbers[sample.id]))
        assert line
        return line

    @contextmanager
    def _stopping_on_a_fault(self) -> Iterator[None]:
        """Remember an error that concerns the whole run, so that later requests fail at once."""
        if self._fault:
            raise RunError(str(self._fault))
        try:
            yield
        except RunError as error:
            self._fault = error
            raise

    @cached_property
    def _scorer(self) -> Scorer:
        models = self._resources.models(self.settings)
        return Scorer(self.settings, models, partial(has_preview, self.out))

    @cached_property
    def _supplier(self) -> Supplier:
        generator = generator_of(self.settings, self.generator)
        video = takes_clips(self._scorer.protocol)
        return Supplier(self.suite, generator, video, self._resources.generators)

    @cached_property
    def _sample_scorer(self) -> SampleScorer:
        return SampleScorer(
            self.suite,
            self.plan,
            Obtainer(self.settings, self.plan, self._supplier),
            self._scorer,
            self._resources,
            self.ledger,
            self.out,
            self.selected,
        )
