"""Tables as rows of text, the same in every format. The first row is the header."""

from glyphgate.errors import count
from glyphgate.metrics.catalog import METRICS
from glyphgate.report.model import Report, Summary
from glyphgate.verdict.comparison import Change, Comparison

Table = list[list[str]]

_ACROSS = 4  # subsets that fit side by side
_ROWS = 30


def span(name: str, interval: tuple[float, float] | None, signed: bool = False) -> str:
    return " to ".join(METRICS[name].show(bound, signed) for bound in interval or ())


def metric_tables(report: Report) -> list[Table]:
    def cell(part: Summary, name: str) -> str:
        return METRICS[name].show(part.metrics[name]) if name in part.metrics else ""

    names, subsets = list(report.metrics), report.subsets
    beside = subsets if len(subsets) <= _ACROSS else {}
    overall = "all" if report.complete else "so far"
    first = [
        ["metric", overall, "95% interval", *beside],
        *(
            [name, cell(report, name), span(name, report.intervals.get(name))]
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
    rows = [["metric", "old", "new", "change", "95% interval", limit, "result"]]
    for target, change in comparison.changes():
        moved = change.gate in ("failed", "improved") or change.verdict != "unclear"
        telling = target.metric == comparison.ranked_by or not METRICS[target.metric].per_sample
        if (
            whole
            or target.subset is None
            or (moved and (telling or _alone(comparison, target.subset, change)))
        ):
            show = METRICS[target.metric].show
            allowed = change.margin if change.tolerance is None else change.tolerance
            rows.append(
                [
                    str(target),
                    show(change.old),
                    show(change.new),
                    show(change.delta, signed=True),
                    span(target.metric, change.interval, signed=True),
                    "" if allowed is None else show(allowed),
                    _result(target.metric, change),
                ]
            )
    if not whole and len(rows) > _ROWS + 2:
        rows[_ROWS + 1 :] = [[f"and {len(rows) - _ROWS - 1} more", *[""] * 6]]
    return rows


def _alone(comparison: Comparison, subset: str, change: Change) -> bool:
    """Whether a failure would go unseen if only the subset's ranking metric were shown."""
    ranking = comparison.subsets[subset].metrics.get(comparison.ranked_by or "")
    return change.gate == "failed" and not (ranking and ranking.gate == "failed")


def _result(name: str, change: Change) -> str:
    if change.gate == "failed":
        return "FAILED: " + (
            "better, and strict" if METRICS[name].sign * change.delta > 0 else "worse"
        )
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
    if not (name := comparison.ranked_by):
        return []
    show = METRICS[name].show
    return [
        [
            [f"{count(number, 'sample')} {verb} {name}", "subset", "old", "new"],
            *([s.id, s.subset or "", show(s.old), show(s.new)] for s in samples[:most]),
            *([[f"and {number - most:,} more", "", "", ""]] if number > most else []),
        ]
        for verb, number, samples in (
            ("lost", comparison.samples_lost, comparison.lost),
            ("gained", comparison.samples_gained, comparison.gained),
        )
        if samples
    ]


def what_failed(comparison: Comparison) -> str:
    """One line on a comparison, naming the subsets that it points to."""
    failed = comparison.where("failed")
    if not failed:
        if improved := comparison.where("improved"):
            return f"{improved[0]} improved: raise the baseline with --snapshot-update"
        return "no gated metric is worse"
    change = dict(comparison.changes())[failed[0]]
    show = METRICS[failed[0].metric].show
    subsets = {
        target.subset: None
        for target, moved in comparison.changes()
        if target.subset
        and (
            moved.gate == "failed" or (target.metric, moved.verdict) == (failed[0].metric, "worse")
        )
    }
    where = (
        f", in subset {', '.join(list(subsets)[:5])}" if subsets and not failed[0].subset else ""
    )
    return f"{failed[0]} went from {show(change.old)} to {show(change.new)}{where}"
