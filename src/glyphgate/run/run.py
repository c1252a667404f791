"""One suite being scored, as one process sees it."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from glyphgate.benchmarks.sample import Sample
from glyphgate.devices import Seat, choose_device
from glyphgate.errors import GlyphgateError, RunError, cause, fatal
from glyphgate.files import BusyError
from glyphgate.generate.request import Generator
from glyphgate.generate.sources import from_callable, from_spec
from glyphgate.generate.supplier import Supplier
from glyphgate.report.build import build_report
from glyphgate.report.distances import add_distances
from glyphgate.report.folder import PREVIEWS
from glyphgate.report.model import Report
from glyphgate.run.deadline import GRACE, OverdueError, deadline
from glyphgate.run.ledger import Ledger
from glyphgate.scoring.features import Features, pack, unpack
from glyphgate.scoring.instruments import Instruments
from glyphgate.scoring.plan import Plan, make_plan
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Scorer, reference_files, unscored
from glyphgate.suite.suite import Suite
from glyphgate.suite.targets import gated_names
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.sequential import SequentialTest


class Run:
    """Any process may ask for any score or for the report. The ledger has each made once."""

    def __init__(self, suite: Suite, ledger: Ledger, seat: Seat, out: Path) -> None:
        self.suite, self.settings, self.ledger, self.out = suite, suite.settings, ledger, out
        self.baselines: list[Path] = []  # those that the run will be held against
        self.generator: Generator | None = None  # from a fixture
        self._instruments = Instruments(suite.settings, seat)
        self._patience = suite.settings.timeout + 2 * GRACE
        self._stopped: RunError | None = None

    def score(self, sample: Sample) -> Score:
        return Score.model_validate_json(self._score(sample, self._patience))

    @cached_property
    def report(self) -> Report:
        if not self.ledger.get("report"):
            for sample in self.suite.schedule:  # first those that no other worker has taken up
                with suppress(BusyError):
                    self._score(sample, 0)
            for sample in self.suite.schedule:
                self._score(sample, self._patience)
        return Report.model_validate_json(self.ledger.once("report", self._report, self._patience))

    @cached_property
    def plan(self) -> Plan:
        def compute() -> bytes:
            return self._checked_plan().model_dump_json().encode()

        try:
            return Plan.model_validate_json(self.ledger.once("plan", compute, self._patience))
        except GlyphgateError as error:
            raise RunError(str(error)) from error

    def close(self) -> None:
        self._instruments.close()

    def _make_plan(self, needed: Collection[str]) -> Plan:
        choose_device(self.settings.device)
        plan = make_plan(self.suite, needed, self._instruments)
        if plan.distances and self.settings.references:
            reference_files(self.settings.references)
        return plan.model_copy(update={"origin": self._supplier.origin()})

    def _measure(self, sample: Sample) -> tuple[Score, Features]:
        return self._scorer.score(sample)

    def _references(self) -> Features:
        return self._scorer.references()

    def _checked_plan(self) -> Plan:
        """A baseline that cannot be compared is refused before hours go into generating."""
        held = {path: Baseline.read(path) for path in self.baselines if path.exists()}
        names = [name for names in gated_names(self.settings).values() for name in names]
        needed = {name.rpartition(".")[2] for name in names}
        plan = self._make_plan(needed.union(*(baseline.metrics for baseline in held.values())))
        for path, baseline in held.items():
            baseline.check_comparable(plan.signature, f"the baseline {path}", finished=False)
        if self.settings.stop_early:
            if not self.baselines:
                raise GlyphgateError("--stop-early needs a baseline to hold the run against")
            SequentialTest(Baseline.read(self.baselines[0]), self.settings)
        return plan

    @cached_property
    def _supplier(self) -> Supplier:
        source = None
        if self.settings.generator:
            with fatal("--generator"):
                source = from_spec(self.settings.generator, self.settings)
        elif self.generator and not self.settings.readings:
            source = from_callable(self.generator)
        return Supplier(self.suite, source)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.suite, self.plan, self._supplier, self._instruments, self.out / PREVIEWS)

    def _score(self, sample: Sample, patience: float) -> bytes:
        if self._stopped:
            raise RunError(str(self._stopped))

        def failed(why: str) -> bytes:
            return unscored(self.suite, sample, error=why).model_dump_json().encode()

        def compute() -> bytes:
            try:
                with deadline(self.settings.timeout):
                    score, features = self._measure(sample)
            except RunError:
                raise
            except OverdueError:
                return failed(f"timed out after {self.settings.timeout:g} s; see --timeout")
            except Exception as error:  # an engine's failure is this sample's error, not a score
                return failed(cause(error))
            if features:
                self.ledger.put(f"features-{score.number}", pack(features))
            if (fault := self._instruments.cache.fault) and not self.ledger.get("warning"):
                self.ledger.put("warning", fault.encode())
            return score.model_dump_json().encode()

        def crashed() -> bytes:
            return failed("it crashed or hung its worker, twice")

        try:
            _ = self.plan
            name = f"score-{self.suite.numbers[sample.id]}"
            return self.ledger.once(name, compute, patience, crashed)
        except RunError as error:
            self._stopped = error
            raise

    def _report(self) -> bytes:
        scores = map(self.score, self.suite.part)
        report = build_report(self.suite.name, self.settings, self.plan, scores)
        if self.plan.distances and not report.errors:
            self.ledger.put("references", pack(shared := self._references()))
            if report.complete:
                names = (f"features-{self.suite.numbers[tally.id]}" for tally in report.tallies)
                own = (unpack(self.ledger.get(name) or b"") for name in names)
                add_distances(report, self.plan.distances, own, shared)
        return report.model_dump_json().encode()
