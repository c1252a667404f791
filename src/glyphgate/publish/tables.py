"""Tables as rows of text, the same in every format. The first row is the header."""

from collections.abc import Sequence

from glyphgate.errors import count
from glyphgate.metrics.metric import Metric
from glyphgate.publish.overview import swap
from glyphgate.report.model import Report, Summary
from glyphgate.verdict.comparison import Change, Comparison
from glyphgate.verdict.ranking import Standing, gated_metrics

Table = list[list[str]]

_ACROSS = 4  # subsets that fit side by side
_ROWS = 30


def _span(metric: Metric, interval: tuple[float, float] | None, signed: bool = False) -> str:
    return " to ".join(metric.show(bound, signed) for bound in interval or ())


def metric_tables(report: Report) -> list[Table]:
    """Subsets stand beside the whole if they are few, and else in a table of their own."""

    def cell(part: Summary, name: str) -> str:
        return report.catalog[name].show(part.metrics[name]) if name in part.metrics else ""

    names, subsets = list(report.metrics), report.subsets
    beside = subsets if len(subsets) <= _ACROSS else {}
    overall = (report.label or "all") + ("" if report.complete else " so far")
    first = [
        ["metric", overall, "95% interval", *beside],
        *(
            [name, cell(report, name), _span(report.catalog[name], report.intervals.get(name))]
            + [cell(part, name) for part in beside.values()]
            for name in names
        ),
        ["samples", f"{report.samples:,}", "", *(f"{part.samples:,}" for part in beside.values())],
    ]
    second = [
        ["subset", "samples", *names],
        *(
            [label, f"{part.samples:,}", *(cell(part, name) for name in names)]
            for label, part in subsets.items()
        ),
    ]
    return [] if not names else [first] if beside == subsets else [first, second]


def change_table(comparison: Comparison, whole: bool = False) -> Table:
    """Every metric overall, and in subsets those that moved; with `whole`, all of them."""
    paired = any(change.margin is not None for _, change in comparison.changes())
    tolerant = any(change.tolerance is not None for _, change in comparison.changes())
    limit = "tolerance" if not paired else "tolerance/margin" if tolerant else "margin"
    rows = [["metric", *comparison.labels, "change", "95% interval", limit, "result"]]
    for target, change in comparison.changes():
        moved = change.gate in ("failed", "improved") or change.verdict != "unclear"
        metric = comparison.catalog[target.metric]
        telling = target.metric == comparison.ranked_by or not metric.per_sample
        if (
            whole
            or target.subset is None
            or (moved and (telling or _alone(comparison, target.subset, change)))
        ):
            show = metric.show
            allowed = change.margin if change.tolerance is None else change.tolerance
            rows.append(
                [
                    str(target),
                    show(change.old),
                    show(change.new),
                    show(change.delta, signed=True),
                    _span(metric, change.interval, signed=True),
                    "" if allowed is None else show(allowed),
                    _result(metric, change),
                ]
            )
    if not whole and len(rows) > _ROWS + 2:
        rows[_ROWS + 1 :] = [[f"and {len(rows) - _ROWS - 1} more", *[""] * 6]]
    return rows


def _alone(comparison: Comparison, subset: str, change: Change) -> bool:
    """Whether a failure would go unseen if only the subset's ranking metric were shown."""
    ranking = comparison.subsets[subset].metrics.get(comparison.ranked_by or "")
    return change.gate == "failed" and not (ranking and ranking.gate == "failed")


def _result(metric: Metric, change: Change) -> str:
    if change.gate == "failed":
        return "FAILED: " + ("better, and strict" if metric.sign * change.delta > 0 else "worse")
    if change.gate == "improved":
        return "better"
    if not change.delta:
        return "same"
    return (
        "ok"
        if change.gate and change.verdict == "unclear"
        else change.verdict + ", allowed" * (change.gate == "held")
    )


def moved_tables(comparison: Comparison, most: int = 5) -> list[Table]:
    """The samples that lost most, and those that gained most."""
    if not (name := comparison.ranked_by):
        return []
    show, found = comparison.catalog[name].show, []
    for verb, samples in (("lost", comparison.lost), ("gained", comparison.gained)):
        rows = [
            [f"{count(len(samples), 'sample')} {verb} {name}", "subset", *comparison.labels],
            *([s.id, s.subset or "", show(s.old), show(s.new)] for s in samples[:most]),
            *([[f"and {len(samples) - most:,} more", "", "", ""]] if samples[most:] else []),
        ]
        if samples:
            found.append(rows if comparison.subsets else [[row[0], *row[2:]] for row in rows])
    return found


def ranking_table(runs: Sequence[Standing]) -> Table:
    """Each gated metric, and its change from the first run with the interval that was tested."""
    metrics = gated_metrics(runs)
    rows = [["rank", "run", *(head for m in metrics for head in (m.name, "change")), "result"]]
    for run in sorted(runs, key=lambda run: run.rank):
        cells = [str(run.rank), run.label]
        for metric in metrics:
            change = run.comparison and run.comparison.metrics[metric.name]
            span = change and _span(metric, change.tested or change.interval, signed=True)
            moved = (
                metric.show(change.delta, signed=True) + f" ({span})" * bool(span) if change else ""
            )
            cells += [metric.show(run.metrics[metric.name]), moved]
        rows.append([*cells, run.result])
    return rows


def breakdown_tables(report: Report) -> dict[str, Table]:
    """By the page's filter that a row's first cell is a value of."""
    if not (found := report.breakdown):
        return {}
    ways = (
        ("missed", "kind of text", found["kind"]),
        ("size", "word length", found["word_length"]),
        ("length", "words asked for", found["target_length"]),
    )
    tables = {
        key: [
            [head, "spelling", "units"],
            *([label, f"{p['spelling']:.1f}", f"{p['units']:,}"] for label, p in parts.items()),
        ]
        for key, head, parts in ways
    }
    tables["word"] = [
        ["most often lost", "times"],
        *([x["word"], f"{x['count']:.4g}"] for x in found["lost"]),
    ]
    tables["swap"] = [
        ["confusion", "times"],
        *([swap(x), f"{x['count']:.4g}"] for x in found["confusions"]),
    ]
    return {key: table for key, table in tables.items() if table[1:]}
