"""`report.html`: one page that works offline. Its pictures lie beside it, in `media`."""

import heapq
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from glyphgate.files import write
from glyphgate.metrics.metric import Metric
from glyphgate.publish import overview
from glyphgate.publish.diffs import spans
from glyphgate.publish.tables import change_table, metric_tables, moved_tables
from glyphgate.scoring.score import Score
from glyphgate.verdict.verdict import Verdict

PAGE = "report.html"
_CARDS = 5000  # the worst; more would make the page slow to open


class Bar(NamedTuple):
    """One bar of a chart."""

    label: str
    text: str
    height: float  # 0 to 1


def write_page(
    out: Path, verdict: Verdict, scores: Iterable[tuple[Score, Score | None]]
) -> set[str]:
    """`scores` pairs each score with the old run's, if any. Returns the previews that they name."""
    comparison = verdict.comparisons[0] if verdict.comparisons else None
    ranking = overview.ranking(verdict.report)
    if comparison and comparison.ranked_by:
        ranking = [comparison.catalog[comparison.ranked_by]]
    metric = ranking[0] if ranking else Metric(name="nothing")
    name, sign = metric.name, metric.sign
    moved = {s.id: s.old for s in (*comparison.lost, *comparison.gained)} if comparison else {}
    failed = {case.name for case in verdict.samples("failed")}
    previews: set[str] = set()
    points: list[tuple[int, float]] = []

    def ranked() -> Iterator[tuple[tuple[float, ...], bytes]]:
        for score, old in scores:
            previews.update(run.media.preview for run in (score, old) if run and run.media)
            value = score.metrics.get(name)
            was = old.metrics.get(name) if old else moved.get(score.id)
            change = 0.0 if value is None or was is None else sign * (value - was)
            if value is not None:
                points.append((len(score.text), value))
            card = _card(score, metric) | {"old": old and _card(old, metric), "change": change}
            card |= {"was": _shown(metric, was), "failed": score.id in failed}
            own = [score.metrics.get(each.name, each.best) for each in ranking]
            order = -overview.shortfall(ranking, own) if ranking else 0.0
            yield (
                (score.error is None, change, not card["failed"], order, score.number),
                to_json(card),
            )

    cards = [card for _, card in heapq.nsmallest(_CARDS, ranked())]
    assets = files("glyphgate.publish") / "assets"
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = environment.from_string((assets / "page.html").read_text("utf-8")).render(
        verdict=verdict,
        title=overview.title(verdict.report),
        notes=overview.notes(verdict),
        changes=[change_table(each) for each in verdict.comparisons],
        moved=[table for each in verdict.comparisons for table in moved_tables(each)],
        every_change=comparison and comparison.subsets and change_table(comparison, whole=True),
        tables=metric_tables(verdict.report),
        metric=name,
        distribution=_distribution(metric, [value for _, value in points]),
        by_length=_by_length(metric, points),
        left_out=max(0, verdict.report.samples + verdict.report.errors - _CARDS),
        # With no "<" left in it, no text can end the script element.
        cards=Markup((b"[%b]" % b",".join(cards)).decode().replace("<", "\\u003c")),
        style=Markup((assets / "page.css").read_text("utf-8")),
        script=Markup((assets / "gallery.js").read_text("utf-8")),
    )
    write(out / PAGE, page)
    return previews


def _shown(metric: Metric, value: float | None) -> str | None:
    return None if value is None else metric.show(value)


def _card(score: Score, metric: Metric) -> dict[str, object]:
    whole = score.reading is not None and not score.lines
    return {
        "id": score.id,
        "subset": score.subset,
        "error": score.error,
        "value": _shown(metric, score.metrics.get(metric.name)),
        "prompt": score.prompt,
        "output": score.output,
        "media": score.media,
        "diff": spans(score.text, score.reading or "") if whole else None,
        "unread": score.unread,
        "doubtful": score.doubtful,
        "boxes": [polygon for _, polygon in score.detections],
        "lines": [
            {
                "text": line.text,
                "collapse": line.collapse,
                "frames": [
                    (f.frame, f.right, spans(line.text, f.reading), f.polygon)
                    for f in {frame.frame: frame for frame in line.frames}.values()
                    if not score.media or f.frame in score.media.strip
                ],
            }
            for line in score.lines
        ],
    }


def _distribution(metric: Metric, found: list[float]) -> list[Bar]:
    if not found:
        return []
    counts, edges = np.histogram(
        found, 10, (0, metric.high) if metric.low == 0 < metric.high < np.inf else None
    )
    return [
        Bar(f"{edge:.3g}", f"{number:,}" if number else "", number / counts.max())
        for number, edge in zip(counts.tolist(), edges.tolist(), strict=False)
    ]


def _by_length(metric: Metric, points: list[tuple[int, float]]) -> list[Bar]:
    """The mean value of samples whose length lies between two powers of two."""
    groups: dict[int, list[float]] = {}
    for length, value in points:
        groups.setdefault(max(1, length).bit_length(), []).append(value)
    means = {bits: float(np.mean(groups[bits])) for bits in sorted(groups)}
    top = metric.high if metric.high < np.inf else max([1e-9, *means.values()])
    return [
        Bar(f"{2 ** (bits - 1)}+", f"{mean:.3g}", max(0, mean) / top)
        for bits, mean in means.items()
    ]
