"""One run, as a process that runs its cases sees it. It takes steps 1 to 4 when they are needed."""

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
    """Any process may ask for the plan, a score or the report. The ledger has each made once.

    With `shards` it is a merge, which takes the plan and the scores from them.
    """

    def __init__(
        self,
        suite: Suite,
        ledger: Ledger,
        resources: Resources,
        out: Path,
        shards: Shards | None = None,
    ) -> None:
        self.suite, self.settings, self.ledger, self.out = suite, suite.settings, ledger, out
        self._resources, self._shards = resources, shards
        self._patience = suite.settings.timeout + 2 * GRACE  # seconds to wait for another worker
        self._fault: RunError | None = None
        # pytest's collection fills these in, before the first case runs.
        self.baselines = Baselines()
        self.session = ""  # a digest of all the suites that run together
        self.generator: Generator | None = None  # from a fixture
        self.selected: Collection[str] | None = None  # the samples that have cases, if not all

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
                return Score.model_validate_json(self._line(sample))
            return self._sample_scorer.score(sample, self._patience)

    @cached_property
    def report(self) -> Report:
        """The report on all samples. Any that no case has scored yet are scored now."""
        if not (self._shards or self.ledger.get(REPORT)):
            with self._stopping_on_a_fault():
                self._score_all()
        self.ledger.once(REPORT, self._sum, self._patience)
        report = stored_report(self.ledger, map(self._line, self.suite.part))
        assert report
        return report

    def forget_samples(self) -> None:
        """Free the suite's samples, if this process has the report and so needs them no more."""
        if "report" in vars(self):
            for samples in (self.suite.samples, self.suite.part, self.suite.schedule):
                samples.clear()

    def close(self) -> None:
        self._resources.close()

    def _make_plan(self) -> bytes:
        suite, shards = self.suite, self._shards
        outlines = self.baselines.outlines(self.settings)
        needed = self.settings.named_metrics().union(*(old.metrics for old in outlines.values()))
        if shards:
            plan = shards.plan(needed)
        else:
            workers = self._resources.workers
            plan = plan_run(suite, self._scorer, self._supplier.source, needed, workers)
        check_baselines(self.baselines, outlines, suite, shards or suite, plan, self.ledger)
        # Only a run that was not refused may write anything.
        if shards:
            shards.copy_into(self.ledger, self.out)
        else:
            plan.origin = self._supplier.origin(self.session)
        return plan.model_dump_json().encode()

    def _score_all(self) -> None:
        for sample in self.suite.schedule:  # first those that no other worker has taken up
            with suppress(BusyError):
                self._sample_scorer.ensure_scored(sample, 0)
        for sample in self.suite.schedule:
            self._sample_scorer.ensure_scored(sample, self._patience)

    def _sum(self) -> bytes:
        plan = self.plan
        for spent in ("_sample_scorer", "_supplier"):  # their listings make room for the tallies
            vars(self).pop(spent, None)
        scores = (Score.model_validate_json(self._line(sample)) for sample in self.suite.part)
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

    def _line(self, sample: Sample) -> bytes:
        """The score of a sample that has one, as JSON."""
        _ = self.plan  # in a merge, making the plan brings in the scores
        line = self.ledger.get(score_entry(self.suite.numbers[sample.id]))
        assert line
        return line

    @contextmanager
    def _stopping_on_a_fault(self) -> Iterator[None]:
        """After a fault that is no one sample's, every later request fails at once."""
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
