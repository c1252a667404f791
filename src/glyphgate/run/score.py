"""Step 3: score a run's samples in batches, and put each score in the ledger."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from glyphgate.errors import GlyphgateError, RunError, SampleTimeout, cause
from glyphgate.files import BusyError, write
from glyphgate.generate.supplier import Supplied
from glyphgate.report.folder import PREVIEWS
from glyphgate.run.ledger import CACHE_FAULT, STOPPED, Ledger, features_entry, score_entry
from glyphgate.run.obtain import Obtainer
from glyphgate.run.plan import RunPlan
from glyphgate.run.provenance import stamp
from glyphgate.run.resources import Resources
from glyphgate.sample import Sample
from glyphgate.scoring.batch import Failure, Result, failed, score_batch
from glyphgate.scoring.features import pack
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Inputs, Measurement, Scorer
from glyphgate.suite.suite import Suite


def has_preview(out: Path, name: str) -> bool:
    return os.path.exists(f"{out}/{PREVIEWS}/{name}")  # noqa: PTH110 - pathlib is slow


def store(measured: Measurement, ledger: Ledger, out: Path) -> bytes:
    """Put a sample's features in the ledger and its preview in the run folder.

    Returns the score as JSON, which the caller puts in the ledger last.
    """
    score = measured.score
    if measured.features:
        ledger.put(features_entry(score.number), pack(measured.features))
    for name, picture in measured.previews.items():
        if not has_preview(out, name):
            write(out / PREVIEWS / name, picture)
    return score.to_json()


class SampleScorer:
    """Scores a sample when its case asks for it, together with the rest of its batch.

    Workers share the ledger, so each batch is scored by whichever of them gets to it first.
    `selected` holds the ids of the samples that have cases, or is None if all of them have.
    """

    def __init__(
        self,
        suite: Suite,
        plan: RunPlan,
        obtainer: Obtainer,
        scorer: Scorer,
        resources: Resources,
        ledger: Ledger,
        out: Path,
        selected: Collection[str] | None,
    ) -> None:
        self._suite = suite
        self._plan = plan
        self._obtainer = obtainer
        self._scorer = scorer
        self._resources = resources
        self._ledger = ledger
        self._out = out
        self._selected = selected
        self._supplied: dict[str, Supplied | None] = {}  # by id, for the samples being scored
        self._newest: tuple[bytes, Score] | None = None  # saves parsing what was just written
        self._costly = bool(plan.origin or plan.remote)  # whether it generates, or asks a server
        self._timed_out = False  # whether any work of the current batch has timed out
        if plan.embedded or not suite.settings.readings:
            resources.time_limit.start_watchdog(clean_up=bool(plan.origin))

    def score(self, sample: Sample, patience: float) -> Score:
        line = self.ensure_scored(sample, patience)
        newest = self._newest
        self._newest = None
        if newest:
            newest_line, newest_score = newest
            if newest_line is line:
                return newest_score
        return Score.from_json(line)

    def ensure_scored(self, sample: Sample, patience: float) -> bytes:
        """Return a sample's score as JSON.

        Raises `BusyError` if another worker is still scoring it after `patience` seconds.
        """
        entry = score_entry(self._suite.numbers[sample.id])
        stored = self._ledger.get(entry)
        if stored:
            return stored
        if self._plan.batch > 1:
            self._ensure_batch_scored(self._places[sample.id] // self._plan.batch, patience)
        compute = partial(self._score_alone, sample)
        fallback = partial(self._record_crash, sample)
        return self._ledger.once(entry, compute, patience, fallback)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {sample.id: place for place, sample in enumerate(self._suite.schedule)}

    def _ensure_batch_scored(self, number: int, patience: float) -> None:
        """Score a batch. If another worker is on it, score the next ones before waiting for it."""
        for other in range(number, number + self._resources.workers):
            with suppress(BusyError):
                self._once_for_batch(other, 0)
            if self._ledger.get(f"batch-{number}") is not None:
                return
        self._once_for_batch(number, 2 * self._plan.batch * patience)

    def _once_for_batch(self, number: int, patience: float) -> None:
        # A batch that kills its workers is marked as done, with an empty entry. Its samples are
        # then scored one by one, which shows the one that is to blame.
        work = partial(self._score_batch, number)
        self._ledger.once(f"batch-{number}", work, patience, fallback=bytes)

    def _score_batch(self, number: int) -> bytes:
        size = self._plan.batch
        samples = self._suite.schedule[number * size : (number + 1) * size]
        if self._selected is not None:
            samples = [sample for sample in samples if sample.id in self._selected]
        self._timed_out = False
        for sample, line in zip(samples, self._score_together(samples), strict=True):
            # A network does a whole batch's work within one sample's time limit. If that was too
            # short, the samples are left to be scored one by one.
            if self._costly or not self._timed_out:
                self._ledger.put(score_entry(self._suite.numbers[sample.id]), line)
        return b""

    def _score_alone(self, sample: Sample) -> bytes:
        (line,) = self._score_together([sample])
        return line

    def _record_crash(self, sample: Sample) -> bytes:
        return self._finish(sample, failed(sample, "it crashed or hung its worker, twice"))

    def _score_together(self, samples: Sequence[Sample]) -> Iterator[bytes]:
        """Score the samples together, and yield each score as JSON."""
        why_stopped = self._ledger.get(STOPPED) if self._costly else None
        if why_stopped:
            raise RunError(why_stopped.decode())
        self._obtainer.request(samples)
        batch = score_batch(self._scorer, self._plan, samples, self._obtain, self._attempt)
        for sample, measured in zip(samples, batch, strict=True):
            yield self._finish(sample, measured)
        fault = self._scorer.models.cache.fault
        if fault and not self._ledger.get(CACHE_FAULT):
            self._ledger.put(CACHE_FAULT, fault.encode())

    def _obtain(self, sample: Sample) -> Inputs:
        supplied = self._obtainer.output(sample)
        self._supplied[sample.id] = supplied
        return Inputs(supplied.output if supplied else None, self._obtainer.reading(sample))

    def _attempt(self, sample: Sample, work: Callable[[], Result]) -> Result | Failure:
        """Do a sample's work within the time limit. An error becomes that sample's `Failure`."""
        seconds = self._suite.settings.timeout
        try:
            return self._resources.time_limit.within(seconds, sample.id, work)
        except (RunError, KeyboardInterrupt):
            raise
        except SampleTimeout:
            self._timed_out = True
            timed_out = f"timed out after {seconds:g} s; see --timeout"
            if self._obtainer.loading_generator:
                raise RunError(f"loading the generator {timed_out}") from None
            return Failure(timed_out)
        except BaseException as error:  # a plug-in's pytest.skip() must not switch a sample off
            return Failure(cause(error))

    def _finish(self, sample: Sample, measured: Measurement) -> bytes:
        """Complete a score, store its features and preview, and return the score as JSON."""
        score = measured.score
        score.number = self._suite.numbers[sample.id]
        supplied = self._supplied.pop(sample.id, None)
        if supplied and score.error is None:
            stamp(score, supplied, self._ledger)
        try:
            line = store(measured, self._ledger, self._out)
        except RunError:
            raise
        except GlyphgateError as error:  # the preview could not be written
            return self._finish(sample, failed(sample, cause(error)))
        self._newest = line, score
        return line
