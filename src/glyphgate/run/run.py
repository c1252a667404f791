"""One suite being scored, as one process sees it. It gets each output, and hands it to the core."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from glyphgate.background import started
from glyphgate.benchmarks.readings import Readings, load_readings
from glyphgate.devices import choose_device
from glyphgate.errors import GlyphgateError, OverdueError, RunError, cause, fatal, some
from glyphgate.files import BusyError, short, write
from glyphgate.generate.request import Generator
from glyphgate.generate.sources import from_callable, from_spec
from glyphgate.generate.supplier import Supplied, Supplier
from glyphgate.outputs.locate import reference_files
from glyphgate.outputs.output import Output, from_file, reference_of, tile_of
from glyphgate.report.distances import add_distances
from glyphgate.report.folder import PREVIEWS
from glyphgate.report.model import Report
from glyphgate.run.idle import idle_options
from glyphgate.run.ledger import Ledger
from glyphgate.run.provenance import RunPlan, label_of, stamp, stored_report, summed
from glyphgate.run.resources import Resources
from glyphgate.run.warden import GRACE
from glyphgate.sample import Sample
from glyphgate.scoring.features import Features, pack, unpack
from glyphgate.scoring.readable import unreadable
from glyphgate.scoring.registry import takes_clips
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Measurement, Scorer
from glyphgate.scoring.tally import Tally
from glyphgate.suite.suite import Suite
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.baseline_gate import check_ahead, pinned
from glyphgate.verdict.renewal import check_renewal
from glyphgate.verdict.sequential import SequentialTest

WATCHED = "watched"  # in the ledger: the part of the baseline that an early stop goes by
STOPPED = "stopped"  # and why no more is to be generated or read
_CHECKED_TOGETHER = 8  # samples for which one check of the reader's server is paid

Result = TypeVar("Result")


class Run:
    """Any process may ask for any score or for the report. The ledger has each made once."""

    def __init__(self, suite: Suite, ledger: Ledger, resources: Resources, out: Path) -> None:
        self.suite, self.settings, self.ledger, self.out = suite, suite.settings, ledger, out
        self.baselines: list[Path] = []  # those that the run will be held against
        self.spare_baselines: list[Path] = []  # those of gates that were deselected
        self.renewed_baselines: list[Path] = []  # those that it is to replace
        self.session = ""  # stands for all the suites that run together
        self.generator: Generator | None = None  # from a fixture
        self.selected: Collection[str] | None = None  # the samples that have cases, if not all
        self._resources = resources
        self._patience = suite.settings.timeout + 2 * GRACE
        self._latest: tuple[bytes, Score | None] = b"", None  # saves parsing what was just written
        self._stopped: RunError | None = None
        self._embedded: set[int] = set()  # where batches start

    def score(self, sample: Sample) -> Score:
        line, (made, score), self._latest = (
            self._score(sample, self._patience),
            self._latest,
            (b"", None),
        )
        return score if score and made is line else Score.model_validate_json(line)

    @cached_property
    def report(self) -> Report:
        if not self.ledger.get("report"):
            for sample in self.suite.schedule:  # first those that no other worker has taken up
                with suppress(BusyError):
                    self._score(sample, 0)
            for sample in self.suite.schedule:
                self._score(sample, self._patience)
        self.ledger.once("report", self._report, self._patience)
        report = stored_report(self.ledger, (self._score(one, 0) for one in self.suite.part))
        assert report
        return report

    @cached_property
    def plan(self) -> RunPlan:
        def compute() -> bytes:
            return self._checked_plan().model_dump_json().encode()

        try:
            return RunPlan.model_validate_json(self.ledger.once("plan", compute, self._patience))
        except GlyphgateError as error:
            raise RunError(str(error)) from error

    def forget_samples(self) -> None:
        """Free the suite's samples, if this process has the report and so needs them no more."""
        if "report" in vars(self):
            for samples in (self.suite.samples, self.suite.part, self.suite.schedule):
                samples.clear()

    def close(self) -> None:
        self._resources.close()

    # A merge replaces the next eight: its samples were scored elsewhere.

    def _guard(self) -> None:
        if self.plan.families != ["text"] or not self.settings.readings:
            self._resources.timekeeper.guard(sweep=bool(self.plan.origin))

    @cached_property
    def _together(self) -> int:
        """How many samples to take up at once, so that several requests are in flight."""
        source = self._supplier.source
        if self.plan.remote:
            return max(self.settings.concurrency, _CHECKED_TOGETHER)
        return self.settings.concurrency if source and source.remote else 1

    def _make_plan(self, needed: Collection[str]) -> RunPlan:
        choose_device(self.settings.device)
        suite, plan = self.suite, self._scorer.plan(self.suite.samples, needed)
        generating = bool(self._supplier.source)
        # Outputs that exist are scored as far as they can be, but none is made for a lost run.
        if (
            generating
            and "text" in plan.families
            and (beyond := unreadable(suite.samples, self._scorer.models))
        ):
            name, why = next(iter(beyond.items()))
            others = f". So it is with {some(list(beyond)[1:])}" if len(beyond) > 1 else ""
            raise GlyphgateError(f"{name}: {why}{others}")
        if plan.distances and self.settings.references:
            reference_files(self.settings.references)
        source, reading = (
            self._supplier.source,
            "text" in plan.families and not self.settings.readings,
        )
        unasked = source and source.blind and "positions" not in suite.given
        if unasked and any(self._scorer.needs(sample).regions for sample in suite.samples):
            raise GlyphgateError(
                "the text would be scored at positions that this generator is never told; set "
                "--positions ignore to score it wherever it is, or --positions use if you mean it"
            )
        notes = []
        if not self.settings.readings and suite.outputs(generating) == suite.own_outputs:
            notes.append(f"The outputs are in {short(suite.outputs(generating))}.")
        return RunPlan(
            **{name: getattr(plan, name) for name in type(plan).model_fields}
            | {"differences": [*suite.differences, *(plan.differences or ())]},
            left_out=suite.left_out_counts,
            label=label_of(suite, source),
            remote=reading and self._scorer.models.ocr.reader.remote,
            in_order=self.settings.match == "order",
            listed=suite.listed,
            notes=notes,
            idle=idle_options(suite, plan, generating),
        )

    def _with_origin(self, plan: RunPlan) -> RunPlan:
        return plan.model_copy(update={"origin": self._supplier.origin(self.session)})

    def _digests(self) -> Mapping[str, str | None]:
        return {sample.id: sample.digest for sample in self.suite.samples}

    def _left_out(self, tally: Tally) -> bool:
        return any((tally.cluster or tally.id) in ids for ids in self.suite.left_out.values())

    def _measure(self, sample: Sample) -> Measurement:
        return self._start(sample, partial(self._supply, sample))()

    def _references(self) -> Features:
        """Features of the `references` folder. Shards divide it among themselves."""
        folder, (index, total) = self.settings.references, self.settings.shard or (1, 1)
        files = reference_files(folder)[index - 1 :: total] if folder else ()
        return self._scorer.references(self.plan, map(from_file, files))

    def _supply(self, sample: Sample) -> Supplied | None:
        if self.plan.families == ["text"] and self.settings.readings:
            return None
        return self._supplier.supply(sample, self.plan.origin)

    def _start(
        self, sample: Sample, supply: Callable[[], Supplied | None]
    ) -> Callable[[], Measurement]:
        plan, scorer, supplied, given = self.plan, self._scorer, supply(), None
        if plan.embedded:
            self._embed_ahead(sample)
        read_elsewhere = self.settings.readings and "text" in plan.families
        if read_elsewhere and not (given := self._readings.by_id.get(sample.id)):
            raise GlyphgateError(f"{self.settings.readings} holds no reading for it")
        if given:
            self._readings.check_made_for(sample)
        scored = scorer.start(plan, sample, supplied.output if supplied else None, given)

        def finish() -> Measurement:
            measured = scored()
            if (
                given
                and measured.score.text.strip()
                and not any(any(f.texts) for f in given.frames)
            ):
                measured.score.remarks.append("The given reading is empty, and so scores zero")
            if supplied:
                stamp(measured.score, supplied, self.ledger)
            if plan.distances and not self.settings.references:
                real = reference_of(sample)
                measured.score.reference = real.content
                measured.features.update(scorer.references(plan, [real]))
            if (fault := scorer.models.cache.fault) and not self.ledger.get("warning"):
                self.ledger.put("warning", fault.encode())
            return measured

        return finish

    def _embed_ahead(self, sample: Sample) -> None:
        """Cases come one at a time, so the first of each batch embeds the stills of the others."""
        plan, scorer, size = self.plan, self._scorer, self.settings.batch
        if plan.origin or "frames" in plan.signature or scorer.models.cache.fault:
            return
        start = self._turns[sample.id] // size * size
        if start not in self._embedded:
            self._embedded.add(start)
            batch = self.suite.schedule[start : start + size]
            scorer.embed_ahead(plan, [partial(self._existing, one) for one in batch], plan.embedded)
            if plan.distances and not self.settings.references:
                reals = [partial(reference_of, one) for one in batch]
                scorer.embed_ahead(plan, reals, plan.distances)

    def _existing(self, sample: Sample) -> Output:
        output = self._supplier.supply(sample, None).output
        return tile_of(output, sample.tile) if sample.tile else output

    @cached_property
    def _turns(self) -> dict[str, int]:
        return {sample.id: turn for turn, sample in enumerate(self.suite.schedule)}

    def _checked_plan(self) -> RunPlan:
        """A baseline that cannot be compared is refused before hours go into generating."""
        # A shard's baseline may be one that the merge is yet to write.
        named = None if self.settings.shard else self.settings.baseline
        paths = [path for path in self.baselines if path == named or path.exists()]
        held = {path: Baseline.outline(path) for path in paths}
        needed = self.settings.named_metrics().union(*(old.metrics for old in held.values()))
        plan, digests = self._make_plan(needed), self._digests() if held else {}
        shared = [
            check_ahead(old, plan, digests, self._left_out, self.settings, short(path))
            for path, old in held.items()
        ]
        for path in self.renewed_baselines:
            self._check_renewal(path, plan)
        if self.settings.stop_early:
            if not self.baselines:
                raise GlyphgateError("--stop-early needs a baseline to hold the run against")
            watched = Baseline.read(self.baselines[0])
            if shared and len(shared[0]) < len(watched.tallies):
                watched = watched.only(shared[0])
            SequentialTest(watched, self.settings)
            self.ledger.put(WATCHED, watched.text().encode())
        return self._with_origin(plan)  # last: a run that is refused must not start a new epoch

    def _check_renewal(self, path: Path, plan: RunPlan) -> None:
        prompts = {sample.cluster or sample.id for sample in self.suite.samples}

        def left_out(tally: Tally) -> bool:
            """By an option, or as one of more seeds than this run has."""
            return self._left_out(tally) or tally.cluster in prompts

        check_renewal(path, self.suite.name, self._digests(), plan.signature, left_out)

    @cached_property
    def _scorer(self) -> Scorer:
        signatures = [Baseline.outline(path).signature for path in self.baselines if path.exists()]
        for path in self.spare_baselines:
            with suppress(GlyphgateError):  # its gate was deselected, so it cannot stop the run
                signatures.append(Baseline.outline(path).signature)
        settings = pinned(self.settings, signatures)
        return Scorer(settings, self._resources.models(settings), self._has_preview)

    @cached_property
    def _supplier(self) -> Supplier:
        source = None
        if self.settings.generator:
            with fatal("--generator"):
                source = from_spec(self.settings.generator, self.settings)
        elif self.generator and not self.settings.readings:
            source = from_callable(self.generator)
        video = takes_clips(self._scorer.protocol)
        return Supplier(self.suite, source, video, self._resources.generators)

    @cached_property
    def _readings(self) -> Readings:
        assert self.settings.readings
        with fatal("--readings"):
            return load_readings(self.settings.readings)

    def _score(self, sample: Sample, patience: float) -> bytes:
        if self._stopped:
            raise RunError(str(self._stopped))
        entry = f"score-{self.suite.numbers[sample.id]}"
        if found := self.ledger.get(entry):
            return found

        def compute() -> bytes:
            return self._line(sample, partial(self._measure, sample))

        def crashed() -> bytes:
            return self._line(sample, "it crashed or hung its worker, twice")

        try:
            if (self.plan.origin or self.plan.remote) and (why := self.ledger.get(STOPPED)):
                raise RunError(why.decode())
            self._guard()
            if (size := self._together) > 1:
                start = self._turns[sample.id] // size * size
                # If a batch kills its workers, its samples go one by one, and so one is blamed.
                batch = partial(self._score_together, self.suite.schedule[start : start + size])
                self.ledger.once(f"batch-{start}", batch, 2 * size * patience, bytes)
            return self.ledger.once(entry, compute, patience, crashed)
        except RunError as error:
            self._stopped = error
            raise

    def _score_together(self, batch: Sequence[Sample]) -> bytes:
        batch = [one for one in batch if self.selected is None or one.id in self.selected]
        supplies: list[Callable[[], Supplied | None]] = [partial(self._supply, s) for s in batch]
        if (source := self._supplier.source) and source.remote:
            supplies = [started(supply).result for supply in supplies]
        attempts = [
            self._attempt(sample, partial(self._start, sample, supply))
            for sample, supply in zip(batch, supplies, strict=True)
        ]
        for sample, finish in zip(batch, attempts, strict=True):
            self.ledger.put(f"score-{self.suite.numbers[sample.id]}", self._line(sample, finish))
        return b""

    def _line(self, sample: Sample, measure: Callable[[], Measurement] | str) -> bytes:
        """A sample's line of JSON. In place of the way to its score, `measure` may be an error."""
        number = self.suite.numbers[sample.id]

        def kept() -> Score | str:
            if isinstance(measure, str):
                return measure
            self._keep(number, measured := measure())
            return measured.score

        if isinstance(score := self._attempt(sample, kept), str):
            score = Score.of(sample).model_copy(update={"error": score})
        score.number = number
        self._latest = score.model_dump_json().encode(), score
        return self._latest[0]

    def _attempt(self, sample: Sample, work: Callable[[], Result]) -> Result | str:
        """The result, or else the error. An engine's failure is one sample's, and never a score."""
        try:
            return self._resources.timekeeper.within(self.settings.timeout, sample.id, work)
        except RunError:
            raise
        except OverdueError:
            late = f"timed out after {self.settings.timeout:g} s; see --timeout"
            if self.plan.origin and self._supplier.loading:
                raise RunError(f"loading the generator {late}") from None
            return late
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a plug-in's pytest.skip() must not switch a sample off
            return cause(error)

    def _keep(self, number: int, measured: Measurement) -> None:
        if measured.features:
            self.ledger.put(f"features-{number}", pack(measured.features))
        media = measured.score.media
        if media and measured.preview and not self._has_preview(media.preview):
            write(self.out / PREVIEWS / media.preview, measured.preview)

    def _has_preview(self, name: str) -> bool:
        return os.path.exists(f"{self.out}/{PREVIEWS}/{name}")  # noqa: PTH110 - pathlib is slow

    def _report(self) -> bytes:
        vars(self).pop("_supplier", None)  # its listings make room for the tallies
        scores = map(self.score, self.suite.part)
        report = summed(self.suite.name, self.settings, self.plan, scores, self.ledger)
        if self.plan.distances and not report.errors:
            self.ledger.put("references", pack(shared := self._references()))
            if report.complete:
                names = (f"features-{self.suite.numbers[tally.id]}" for tally in report.tallies)
                own = (unpack(self.ledger.get(name) or b"") for name in names)
                add_distances(report, self.plan.distances, own, shared)
        self.ledger.report = report
        return report.model_dump_json().encode()
