"""Find the samples that a summary names: those that lost most, or else the worst ones."""

from collections.abc import Iterable, Iterator
from textwrap import shorten

from glyphgate.errors import count
from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.common import SPELLING, VERBATIM, flaws_in
from glyphgate.publish import faults
from glyphgate.publish.cards import SampleScores, reported_run
from glyphgate.publish.overview import badness
from glyphgate.scoring.score import Score, is_excerpt
from glyphgate.verdict.comparison import Comparison, Moved
from glyphgate.verdict.verdict import Listing, Verdict

_SHOWN = 5
_FAULTS_SHOWN = 2  # for each sample
_WIDEST = 60  # characters of the reason why a case failed


class WorstSamples:
    """Keeps the few samples that the summary names, out of all that pass through it."""

    def __init__(self, verdict: Verdict) -> None:
        self._catalog = verdict.report.measured
        self._run = reported_run(verdict)
        self._failed = {case.name: case.detail for case in verdict.samples("failed")}
        self._comparison = verdict.comparisons[0] if verdict.comparisons else None
        lost = self._comparison.lost[:_SHOWN] if self._comparison else []
        self._lost = {sample.id: sample for sample in lost}
        self._drops: dict[str, list[str]] = {}  # the row of each of those
        self._worst: list[tuple[tuple[float, ...], Score]] = []

    def collect(self, samples: Iterable[SampleScores]) -> Iterator[SampleScores]:
        """Yield `samples` unchanged."""
        for scores in samples:
            score = scores[self._run]
            if score and score.error is None and not score.left_out:
                self._add(score)
            yield scores

    def listing(self) -> Listing | None:
        """Return the largest drops, or else the worst samples. None if there are none to name."""
        comparison = self._comparison
        if comparison and self._drops:
            title = (
                f"{count(comparison.samples_lost, 'sample')} got worse in {comparison.ranked_by}"
            )
            if comparison.samples_gained:
                title += f", and {comparison.samples_gained:,} better"
            return Listing(title, [self._drops[name] for name in self._lost if name in self._drops])
        if not self._worst or (comparison and not self._failed):
            return None
        title = (
            f"{count(len(self._failed), 'sample case')} failed"
            if self._failed
            else "The worst samples"
        )
        return Listing(title, [self._row(score) for _, score in self._worst])

    def _add(self, score: Score) -> None:
        if self._comparison and score.id in self._lost:
            self._drops[score.id] = _drop_row(self._comparison, self._lost[score.id], score)
        key = badness(self._catalog, score.metrics)
        is_flawed = any(key[:2]) or not score.frame_readings
        if score.id in self._failed or (is_flawed and not self._failed):
            self._worst.append((key, score))
            self._worst.sort(key=lambda entry: entry[0], reverse=True)
            del self._worst[_SHOWN:]

    def _row(self, score: Score) -> list[str]:
        """Show why the sample's case failed, or else its flaws, or its first imperfect value."""
        if score.id in self._failed:
            why = shorten(self._failed[score.id].partition("\n")[0], _WIDEST, placeholder=" ...")
            return [score.id, why, _what_was_read(score)]
        imperfect = [
            metric
            for name, metric in self._catalog.items()
            if score.metrics.get(name, metric.best) != metric.best
        ]
        flaws = [metric for metric in imperfect if metric in flaws_in(self._catalog)]
        flaws = [metric for metric in flaws if metric.essential] or flaws
        # Whatever costs spelling also costs `verbatim`, which then tells nothing more.
        if SPELLING in flaws:
            flaws = [metric for metric in flaws if metric != VERBATIM]
        shown = flaws or imperfect[:1]
        values = (f"{metric.name} {metric.show(score.metrics[metric.name])}" for metric in shown)
        return [score.id, ", ".join(values), _what_was_read(score)]


def _drop_row(comparison: Comparison, moved: Moved, score: Score) -> list[str]:
    show = comparison.catalog[comparison.ranked_by or ""].show
    old_reading = moved.old_reading
    known: list[int] = []
    before = ""
    if old_reading is not None:
        alignment = Alignment(old_reading, [score.text])
        # Only the start of a long reading is kept, which tells nothing of later words.
        last = max(alignment.right, default=0)
        known = [
            index for index in alignment.missed() if index < last or not is_excerpt(old_reading)
        ]
        if len(old_reading) <= faults.SHORT and (alignment.missed() or alignment.extra()):
            before = f" (before: {faults.quoted(old_reading, faults.SHORT)})"
    change = f"{show(moved.old)} to {show(moved.new)}"
    return [score.id, change, _what_was_read(score, known) + before]


def _what_was_read(score: Score, known: Iterable[int] = ()) -> str:
    if not score.frame_readings:  # no text was scored
        return ""
    return "; ".join(faults.describe(score, _FAULTS_SHOWN, set(known)))
