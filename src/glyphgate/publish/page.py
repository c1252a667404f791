"""`report.html`: one page that works offline. Its pictures lie beside it, in `media`."""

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
from glyphgate.metrics.metric import Metric
from glyphgate.metrics.units import marks
from glyphgate.publish import cards, charts, overview, tables
from glyphgate.publish.cards import Across
from glyphgate.publish.names import PAGE
from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.comparison import Moved
from glyphgate.verdict.ranking import gated_metrics
from glyphgate.verdict.verdict import Case, Status, Verdict

_CARDS = 5000  # the worst; more would make the page slow to open
_MISSED: tuple[Status, ...] = ("failed", "allowed")
_SCRIPTS = ("state.js", "views.js", "corrections.js", "viewer.js", "gallery.js")


def write_page(out: Path, verdict: Verdict, samples: Iterable[Across]) -> None:
    """`samples` are read once."""
    gallery, report = _Gallery(verdict), verdict.report
    worst = heapq.nsmallest(_CARDS, gallery.ranked(samples))
    assets = files("glyphgate.publish") / "assets"
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: cards.visible(value) if type(value) is str else value,
    )
    many = verdict.runs[2:] and verdict.runs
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
        exact=escape,  # for a value that is compared, and not shown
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
    def __init__(self, verdict: Verdict) -> None:
        self._verdict, self._focus = verdict, cards.focus_of(verdict)
        self._comparison = comparison = next(iter(verdict.comparisons), None)
        self._ranking = overview.ranking(verdict.report)
        if comparison and comparison.ranked_by:
            self._ranking = [comparison.catalog[comparison.ranked_by]]
        self.metric = self._ranking[0] if self._ranking else Metric(name="nothing")
        moved = (*comparison.lost, *comparison.gained) if comparison else ()
        self._moved: dict[str, Moved] = {sample.id: sample for sample in moved}
        self._failed = {case.name for how in _MISSED for case in verdict.samples(how)}
        self.values: list[float] = []
        self.total = 0
        self.paired = False  # whether the old run's scores are at hand

    def ranked(self, samples: Iterable[Across]) -> Iterator[tuple[tuple[float, ...], bytes]]:
        """Cards wait as JSON, which takes a tenth of the memory."""
        for scores in samples:
            self.total += 1
            self.paired |= bool(scores[1:] and scores[0])
            score = scores[self._focus] or next(filter(None, scores))
            if self.metric.name in score.metrics:
                self.values.append(score.metrics[self.metric.name])
            moved = self._moved.get(score.id)
            change = self.metric.sign * (moved.new - moved.old) if moved else 0.0
            own = [score.metrics.get(each.name, each.best) for each in self._ranking]
            order = -overview.shortfall(self._ranking, own) if own else 0.0
            place = score.error is None, change, score.id not in self._failed, order, self.total
            yield place, to_json(self._card(scores))

    def _card(self, scores: Across) -> dict[str, object]:
        card, new = cards.card(scores), next(filter(None, reversed(scores)))
        if new.id in self._failed:
            card["failed"] = True
        # Of a baseline, only the samples that moved are known.
        if (moved := self._moved.get(new.id)) and (len(scores) == 1 or not scores[0]):
            was: dict[str, object] = {"metrics": {self.metric.name: moved.old}}
            if (reading := moved.old_reading) is not None:
                was |= {"reading": reading, "marks": marks(new.text, reading)}
            card["was"] = was
        return card

    def about(self) -> dict[str, object]:
        verdict, comparison = self._verdict, self._comparison
        labels = [run.label for run in verdict.runs] or [verdict.report.label or ""]
        return {
            "labels": labels,
            "old": comparison and comparison.labels[0],
            "focus": self._focus,
            "metric": self.metric.name,
            "metrics": {
                name: {"sign": metric.sign, "digits": len(metric.show(0)) - 2}
                for name, metric in verdict.report.measured.items()
            },
        }


def _script_data(content: bytes) -> Markup:
    """With no "<" left in it, no text can end the script element."""
    return Markup(content.decode().replace("<", "\\u003c"))


def _link(filters: dict[str, object]) -> str:
    return "#" + urlencode({name: value for name, value in filters.items() if value != ""})


def _target_link(name: str, verdict: Verdict) -> str | None:
    """For a metric, a subset, or both with a dot between."""
    report, (subset, _, metric) = verdict.report, name.rpartition(".")
    if name in report.subsets:
        return _link({"subset": name})
    if metric not in report.metrics or not report.catalog[metric].per_sample:
        return None
    return _link({"subset": subset if subset in report.subsets else "", "sort": metric})


def _gate_link(gate: Case, verdict: Verdict) -> str | None:
    for place, run in enumerate(verdict.runs[1:], 1):
        if gate.name == run.label or not verdict.runs[2:]:
            return _link({"show": "lost", "run": place})
    if gate.name == BASELINE or (gate.own and verdict.comparisons):
        return _link({"show": "lost"})
    if gate.name == "allowance":
        return _link({"show": "failed"})
    if bound := re.fullmatch(r"(.*)[<>]=[^=]*", gate.name):
        return _target_link(bound[1], verdict)
    return _link({"show": "failed" if gate.status == "error" else "all"})
