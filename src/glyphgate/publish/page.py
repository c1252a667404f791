"""Write `report.html`, one page that works offline. Its pictures lie beside it, in `media`."""

import heapq
import tempfile
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import IO

import msgspec
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from glyphgate.files import replacing
from glyphgate.metrics.metric import Metric
from glyphgate.publish import cards, charts, overview, tables
from glyphgate.publish.cards import SampleScores
from glyphgate.publish.links import Links
from glyphgate.publish.names import PAGE
from glyphgate.report.skipped import count_by_cause
from glyphgate.scoring.score import Score
from glyphgate.verdict.comparison import Comparison, Moved
from glyphgate.verdict.ranking import gated_metrics
from glyphgate.verdict.verdict import Status, Verdict

_MAX_CARDS = 5000  # only the worst samples are shown: more would make the page slow to open
_BELOW_THRESHOLD: tuple[Status, ...] = ("failed", "allowed")
_SCRIPTS = ("state.js", "views.js", "corrections.js", "zoom.js", "viewer.js", "gallery.js")


def write_page(out: Path, verdict: Verdict, samples: Iterable[SampleScores]) -> None:
    """Write the page to the folder `out`, in a single pass over `samples`."""
    with replacing(out / PAGE) as temporary, tempfile.TemporaryFile(dir=out) as spool:
        gallery = _Gallery(verdict, spool)
        for scores in samples:
            gallery.add(scores)
        _render(temporary, verdict, gallery)


def _render(path: Path, verdict: Verdict, gallery: "_Gallery") -> None:
    report = verdict.report
    assets = files("glyphgate.publish") / "assets"
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: cards.visible(value) if type(value) is str else value,
    )
    many = verdict.runs if overview.compares_many_runs(verdict) else []
    parts = environment.from_string((assets / "page.html").read_text("utf-8")).generate(
        verdict=verdict,
        title=overview.title(verdict),
        notes=overview.notes(verdict),
        diagnosis=overview.diagnosis(verdict),
        tables=tables,
        count_by_cause=count_by_cause,
        flawless=overview.flawless(verdict),
        links=Links(verdict),
        has_lines=gallery.has_lines,
        exact=escape,  # bypasses `visible`, for a value that the script compares and does not show
        paired=gallery.paired,
        many=many,
        curves=[(m, charts.curve(m, many)) for m in gated_metrics(many)] if many else [],
        metric=gallery.metric.name,
        sortable=[metric for metric in report.measured.values() if metric.per_sample],
        distribution=charts.distribution(gallery.metric, gallery.values),
        left_out=max(0, gallery.total - _MAX_CARDS),
        about=_script_data(msgspec.json.encode(gallery.about())),
        cards=map(_script_data, gallery.cards()),
        style=Markup((assets / "page.css").read_text("utf-8")),
        script=Markup("\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS)),
    )
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(parts)


class _Gallery:
    """Keeps the cards of the worst samples. They are in the file `spool`, to save memory."""

    def __init__(self, verdict: Verdict, spool: IO[bytes]) -> None:
        self._spool = spool
        # A heap of each card's rank, and its start and length in the spool. The best comes first.
        self._kept: list[tuple[tuple[float, ...], int, int]] = []
        comparison = verdict.comparisons[0] if verdict.comparisons else None
        self._verdict = verdict
        self._comparison = comparison
        self._focus = cards.reported_run(verdict)
        self._catalog = verdict.report.measured
        per_sample = [metric for metric in self._catalog.values() if metric.per_sample]
        self.metric = per_sample[0] if per_sample else Metric(name="nothing")
        if comparison and comparison.ranked_by:
            self.metric = comparison.catalog[comparison.ranked_by]
        self._moved: dict[str, tuple[Metric, Moved]] = {}  # each with the metric that it moved in
        if comparison:
            ranked = {self.metric.name: [*comparison.lost, *comparison.gained]}
            for name, samples in (ranked | comparison.also_lost).items():
                self._moved |= {each.id: (comparison.catalog[name], each) for each in samples}
        self._failed = {
            case.name for status in _BELOW_THRESHOLD for case in verdict.samples(status)
        }
        self.values: list[float] = []  # each sample's value of `metric`
        self.total = 0
        self.paired = False  # whether the old run's scores are at hand
        self.has_lines = False  # whether any text is followed from frame to frame

    def add(self, scores: SampleScores) -> None:
        self.total += 1
        if len(scores) > 1 and scores[0]:
            self.paired = True
        score = scores[self._focus] or next(score for score in scores if score)
        self.has_lines |= bool(score.lines)
        if self.metric.name in score.metrics:
            self.values.append(score.metrics[self.metric.name])
        rank = (*self._rank(score), -self.total)  # ties keep the samples' order
        if len(self._kept) == _MAX_CARDS:
            if rank < self._kept[0][0]:
                return
            heapq.heappop(self._kept)
        start = self._spool.tell()
        length = self._spool.write(msgspec.json.encode(self._card(scores)))
        heapq.heappush(self._kept, (rank, start, length))

    def cards(self) -> Iterator[bytes]:
        """Yield the cards as JSON, the worst first."""
        for _, start, length in sorted(self._kept, reverse=True):
            self._spool.seek(start)
            yield self._spool.read(length)

    def _rank(self, score: Score) -> tuple[float, ...]:
        """Rank a sample for a place on the page: errors, losses, failed cases, and bad values."""
        loss = 0.0
        if score.id in self._moved:
            metric, moved = self._moved[score.id]
            loss = metric.sign * (moved.old - moved.new) / metric.scale
        badness = overview.badness(self._catalog, score.metrics)
        return score.error is not None, max(loss, 0), score.id in self._failed, *badness

    def _card(self, scores: SampleScores) -> dict[str, object]:
        card = cards.card(scores, self._catalog)
        new = cards.latest_score(scores)
        if new.id in self._failed:
            card["failed"] = True
        # Against a baseline there are no old scores. Only the samples that moved are known.
        has_old_score = len(scores) > 1 and scores[0] is not None
        if new.id in self._moved and not has_old_score:
            metric, moved = self._moved[new.id]
            was: dict[str, object] = {"metrics": {metric.name: moved.old}}
            if moved.old_reading is not None:
                was["frames"] = cards.baseline_frames(new.text, moved.old_reading)
            card["was"] = was
        return card

    def _watched(self, comparison: Comparison | None) -> list[str]:
        if comparison and comparison.ranked_by:
            return [comparison.ranked_by, *comparison.also_lost]
        return [self.metric.name]

    def about(self) -> dict[str, object]:
        """Return what the page's script needs to know about the runs and the metrics."""
        verdict = self._verdict
        comparisons = [run.comparison for run in verdict.runs] or [self._comparison]
        labels = [run.label for run in verdict.runs] or [verdict.report.label or ""]
        return {
            "labels": labels,
            "old": self._comparison.labels[0] if self._comparison else None,
            "focus": self._focus,
            # For each run, the metrics by which its samples count as worse or better.
            "ranked": [self._watched(comparison) for comparison in comparisons],
            "essential": [name for name, metric in self._catalog.items() if metric.essential],
            "metrics": {
                name: {"sign": metric.sign, "digits": len(metric.show(0)) - 2}
                for name, metric in verdict.report.measured.items()
            },
        }


def _script_data(content: bytes) -> Markup:
    """Escape each "<" in JSON, so that no text in it can end the script element."""
    return Markup(content.decode().replace("<", "\\u003c"))
