"""Write `report.html`, one page that works offline. Its pictures lie beside it, in `media`."""

import heapq
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape
from pydantic_core import to_json

from glyphgate.files import replacing
from glyphgate.metrics.matching import marks
from glyphgate.metrics.metric import Metric
from glyphgate.publish import cards, charts, overview, tables
from glyphgate.publish.cards import SampleScores
from glyphgate.publish.names import PAGE
from glyphgate.scoring.score import Score
from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.comparison import Moved
from glyphgate.verdict.ranking import gated_metrics
from glyphgate.verdict.verdict import Case, Status, Verdict

_MAX_CARDS = 5000  # only the worst samples are shown: more would make the page slow to open
_BELOW_THRESHOLD: tuple[Status, ...] = ("failed", "allowed")
_SCRIPTS = ("state.js", "views.js", "corrections.js", "viewer.js", "gallery.js")


def write_page(out: Path, verdict: Verdict, samples: Iterable[SampleScores]) -> None:
    """Write the page to the folder `out`, in a single pass over `samples`."""
    report = verdict.report
    gallery = _Gallery(verdict)
    worst = heapq.nsmallest(_MAX_CARDS, gallery.keyed_cards(samples))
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
        link=_link,
        gate_link=lambda gate: _gate_link(gate, verdict),
        target_link=lambda name: _target_link(name, verdict),
        run_link=lambda label: _link({"run": [run.label for run in verdict.runs].index(label)}),
        exact=escape,  # bypasses `visible`, for a value that the script compares and does not show
        paired=gallery.paired,
        many=many,
        curves=[(m, charts.curve(m, many)) for m in gated_metrics(many)] if many else [],
        metric=gallery.metric.name,
        sortable=[metric for metric in report.measured.values() if metric.per_sample],
        distribution=charts.distribution(gallery.metric, gallery.values),
        left_out=gallery.total - len(worst),
        about=_script_data(to_json(gallery.about())),
        cards=(_script_data(card) for _, card in worst),
        style=Markup((assets / "page.css").read_text("utf-8")),
        script=Markup("\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS)),
    )
    with replacing(out / PAGE) as temporary, temporary.open("w", encoding="utf-8") as stream:
        stream.writelines(parts)


class _Gallery:
    """Makes the samples' cards. `values`, `total` and `paired` are filled in as it does so."""

    def __init__(self, verdict: Verdict) -> None:
        comparison = verdict.comparisons[0] if verdict.comparisons else None
        self._verdict = verdict
        self._comparison = comparison
        self._focus = cards.reported_run(verdict)
        self._ranking = overview.ranking(verdict.report)
        if comparison and comparison.ranked_by:
            self._ranking = [comparison.catalog[comparison.ranked_by]]
        self.metric = self._ranking[0] if self._ranking else Metric(name="nothing")
        moved = (*comparison.lost, *comparison.gained) if comparison else ()
        self._moved: dict[str, Moved] = {sample.id: sample for sample in moved}
        self._failed = {
            case.name for status in _BELOW_THRESHOLD for case in verdict.samples(status)
        }
        self.values: list[float] = []  # each sample's value of `metric`
        self.total = 0
        self.paired = False  # whether the old run's scores are at hand

    def keyed_cards(
        self, samples: Iterable[SampleScores]
    ) -> Iterator[tuple[tuple[float, ...], bytes]]:
        """Yield each sample's sort key and card. As JSON, a card takes a tenth of the memory."""
        for scores in samples:
            self.total += 1
            if len(scores) > 1 and scores[0]:
                self.paired = True
            score = scores[self._focus] or next(score for score in scores if score)
            if self.metric.name in score.metrics:
                self.values.append(score.metrics[self.metric.name])
            key = (*self._sort_key(score), self.total)  # ties keep the samples' order
            yield key, to_json(self._card(scores))

    def _sort_key(self, score: Score) -> tuple[float, ...]:
        """Put errors first, then the largest losses, then failed cases, then the worst values."""
        moved = self._moved.get(score.id)
        change = self.metric.sign * (moved.new - moved.old) if moved else 0.0
        values = [score.metrics.get(metric.name, metric.best) for metric in self._ranking]
        quality = -overview.shortfall(self._ranking, values) if values else 0.0
        return score.error is None, change, score.id not in self._failed, quality

    def _card(self, scores: SampleScores) -> dict[str, object]:
        card = cards.card(scores)
        new = cards.latest_score(scores)
        if new.id in self._failed:
            card["failed"] = True
        # Against a baseline there are no old scores. Only the samples that moved are known.
        has_old_score = len(scores) > 1 and scores[0] is not None
        moved = self._moved.get(new.id)
        if moved and not has_old_score:
            was: dict[str, object] = {"metrics": {self.metric.name: moved.old}}
            if moved.old_reading is not None:
                was["reading"] = moved.old_reading
                was["marks"] = marks(new.text, moved.old_reading)
            card["was"] = was
        return card

    def about(self) -> dict[str, object]:
        """Return what the page's script needs to know about the runs and the metrics."""
        verdict = self._verdict
        labels = [run.label for run in verdict.runs] or [verdict.report.label or ""]
        return {
            "labels": labels,
            "old": self._comparison.labels[0] if self._comparison else None,
            "focus": self._focus,
            "metric": self.metric.name,
            "metrics": {
                name: {"sign": metric.sign, "digits": len(metric.show(0)) - 2}
                for name, metric in verdict.report.measured.items()
            },
        }


def _script_data(content: bytes) -> Markup:
    """Escape each "<" in JSON, so that no text in it can end the script element."""
    return Markup(content.decode().replace("<", "\\u003c"))


def _link(filters: dict[str, object]) -> str:
    return "#" + urlencode({name: value for name, value in filters.items() if value != ""})


def _target_link(name: str, verdict: Verdict) -> str | None:
    """Link to the samples behind a name, which is METRIC, SUBSET or SUBSET.METRIC."""
    report = verdict.report
    subset, _, metric = name.rpartition(".")
    if name in report.subsets:
        return _link({"subset": name})
    if metric not in report.metrics or not report.catalog[metric].per_sample:
        return None
    return _link({"subset": subset if subset in report.subsets else "", "sort": metric})


def _gate_link(gate: Case, verdict: Verdict) -> str | None:
    """Link to the samples that best explain a gate's result."""
    for index, run in enumerate(verdict.runs[1:], 1):
        if gate.name == run.label or not overview.compares_many_runs(verdict):
            return _link({"show": "lost", "run": index})
    if gate.name == BASELINE or (gate.own and verdict.comparisons):
        return _link({"show": "lost"})
    if gate.name == "allowance":
        return _link({"show": "failed"})
    threshold = re.fullmatch(r"(.*)[<>]=[^=]*", gate.name)
    if threshold:
        return _target_link(threshold[1], verdict)
    return _link({"show": "failed" if gate.status == "error" else "all"})
