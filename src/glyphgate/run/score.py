"""Step 3: score a run's samples in batches, and put each score in the ledger."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from glyphgate.errors import GlyphgateError, OverdueError, RunError, cause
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
    if score.media and measured.preview and not has_preview(out, score.media.preview):
        write(out / PREVIEWS / score.media.preview, measured.preview)
    return score.model_dump_json().encode()


class SampleScorer:
    """Scores a sample when its case asks for it, together with the rest of its batch.

    Workers share the ledger, so each batch is scored by whichever of them gets to it first.
    `selected` are the ids of the samples that have cases, or None if all have.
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
        self._suite, self._plan, self._obtainer, self._scorer = suite, plan, obtainer, scorer
        self._resources, self._ledger, self._out, self._selected = resources, ledger, out, selected
        self._supplied: dict[str, Supplied | None] = {}  # by id, for the samples in hand
        self._newest: tuple[bytes, Score] | None = None  # saves parsing what was just written
        if plan.embedded or not suite.settings.readings:
            resources.time_limit.start_watchdog(sweep=bool(plan.origin))

    def score(self, sample: Sample, patience: float) -> Score:
        line = self.ensure_scored(sample, patience)
        newest, self._newest = self._newest, None
        return newest[1] if newest and newest[0] is line else Score.model_validate_json(line)

    def ensure_scored(self, sample: Sample, patience: float) -> bytes:
        """Return a sample's score as JSON.

        Raises `BusyError` if another worker is still at it after `patience` seconds.
        """
        entry = score_entry(self._suite.numbers[sample.id])
        found = self._ledger.get(entry)
        if found:
            return found
        if self._plan.batch > 1:
            self._ensure_batch_scored(self._places[sample.id] // self._plan.batch, patience)
        alone, crashed = partial(self._score_alone, sample), partial(self._blame, sample)
        return self._ledger.once(entry, alone, patience, instead=crashed)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {sample.id: place for place, sample in enumerate(self._suite.schedule)}

    def _ensure_batch_scored(self, number: int, patience: float) -> None:
        """While another worker is at this batch, score the next ones, and only then wait."""
        for other in range(number, number + self._resources.workers):
            with suppress(BusyError):
                self._once_for_batch(other, 0)
            if self._ledger.get(f"batch-{number}") is not None:
                return
        self._once_for_batch(number, 2 * self._plan.batch * patience)

    def _once_for_batch(self, number: int, patience: float) -> None:
        # A batch that kills its workers is given up. Its samples are then scored one by one, which
        # shows the one that is to blame.
        work = partial(self._score_batch, number)
        self._ledger.once(f"batch-{number}", work, patience, instead=bytes)

    def _score_batch(self, number: int) -> bytes:
        size = self._plan.batch
        samples = self._suite.schedule[number * size : (number + 1) * size]
        samples = [one for one in samples if self._selected is None or one.id in self._selected]
        for sample, line in zip(samples, self._lines(samples), strict=True):
            self._ledger.put(score_entry(self._suite.numbers[sample.id]), line)
        return b""

    def _score_alone(self, sample: Sample) -> bytes:
        (line,) = self._lines([sample])
        return line

    def _blame(self, sample: Sample) -> bytes:
        return self._line(sample, failed(sample, "it crashed or hung its worker, twice"))

    def _lines(self, samples: Sequence[Sample]) -> Iterator[bytes]:
        costly = self._plan.origin or self._plan.remote
        why_stopped = self._ledger.get(STOPPED) if costly else None
        if why_stopped:
            raise RunError(why_stopped.decode())
        self._obtainer.request(samples)
        batch = score_batch(self._scorer, self._plan, samples, self._obtain, self._attempt)
        for sample, measured in zip(samples, batch, strict=True):
            yield self._line(sample, measured)
        fault = self._scorer.models.cache.fault
        if fault and not self._ledger.get(CACHE_FAULT):
            self._ledger.put(CACHE_FAULT, fault.encode())

    def _obtain(self, sample: Sample) -> Inputs:
        supplied = self._supplied[sample.id] = self._obtainer.output(sample)
        return Inputs(supplied.output if supplied else None, self._obtainer.reading(sample))

    def _attempt(self, sample: Sample, work: Callable[[], Result]) -> Result | Failure:
        """Work within the time limit. Whatever goes wrong is that sample's error, never a score."""
        seconds = self._suite.settings.timeout
        try:
            return self._resources.time_limit.within(seconds, sample.id, work)
        except (RunError, KeyboardInterrupt):
            raise
        except OverdueError:
            late = f"timed out after {seconds:g} s; see --timeout"
            if self._obtainer.loading_generator:
                raise RunError(f"loading the generator {late}") from None
            return Failure(late)
        except BaseException as error:  # a plug-in's pytest.skip() must not switch a sample off
            return Failure(cause(error))

    def _line(self, sample: Sample, measured: Measurement) -> bytes:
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
            return self._line(sample, failed(sample, cause(error)))
        self._newest = line, score
        return line
