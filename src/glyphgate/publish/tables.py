"""Make tables as rows of text, which every format shares. The first row is the header."""

from collections.abc import Container, Sequence

from glyphgate.errors import count
from glyphgate.metrics.metric import Metric
from glyphgate.publish.overview import describe_confusion
from glyphgate.report.model import Report, Summary
from glyphgate.report.skipped import Skipped
from glyphgate.verdict.comparison import Change, Comparison
from glyphgate.verdict.ranking import Standing, gated_metrics

Table = list[list[str]]

_MAX_SUBSET_COLUMNS = 4
_MAX_CHANGE_ROWS = 30


def _show_interval(
    metric: Metric, interval: tuple[float, float] | None, signed: bool = False
) -> str:
    if not interval:
        return ""
    low, high = interval
    return f"{metric.show(low, signed)} to {metric.show(high, signed)}"


def metric_tables(report: Report, only: Container[str] | None = None) -> list[Table]:
    """Tabulate the metrics. A few subsets get a column each, and many get a second table."""

    def cell(part: Summary, name: str) -> str:
        return report.catalog[name].show(part.metrics[name]) if name in part.metrics else ""

    names = [name for name in report.metrics if only is None or name in only]
    if not names:
        return []
    subsets_fit = len(report.subsets) <= _MAX_SUBSET_COLUMNS
    columns = report.subsets if subsets_fit else {}
    parts = columns.values()
    overall = (report.label or "all") + ("" if report.complete else " so far")
    main = [["metric", overall, "95% interval", *columns]]
    for name in names:
        interval = _show_interval(report.catalog[name], report.intervals.get(name))
        main.append([name, cell(report, name), interval, *(cell(part, name) for part in parts)])
    main.append(["samples", f"{report.samples:,}", "", *(f"{part.samples:,}" for part in parts)])
    if subsets_fit:
        return [main]

    by_subset = [["subset", "samples", *names]]
    for label, part in report.subsets.items():
        by_subset.append([label, f"{part.samples:,}", *(cell(part, name) for name in names)])
    return [main, by_subset]


def change_table(
    comparison: Comparison, whole: bool = False, only: Container[str] | None = None
) -> Table:
    """Tabulate the change in each metric, and the notable changes within subsets.

    With `whole`, every metric of every subset gets a row, however long the table grows.
    """
    limit = _limit_heading(comparison)
    header = ["metric", *comparison.labels, "change", "95% interval", limit, "result"]
    rows = []
    for target, change in comparison.changes():
        if only is not None and target.metric not in only:
            continue
        metric = comparison.catalog[target.metric]
        if whole or target.subset is None or _is_notable(comparison, target.subset, metric, change):
            allowed = change.margin if change.tolerance is None else change.tolerance
            rows.append(
                [
                    str(target),
                    metric.show(change.old),
                    metric.show(change.new),
                    metric.show(change.delta, signed=True),
                    _show_interval(metric, change.interval, signed=True),
                    "" if allowed is None else metric.show(allowed),
                    _result(metric, change),
                ]
            )
    excess = len(rows) - _MAX_CHANGE_ROWS
    if not whole and excess > 1:
        rows[_MAX_CHANGE_ROWS:] = [[f"and {excess} more", "", "", "", "", "", ""]]
    return [header, *rows]


def _limit_heading(comparison: Comparison) -> str:
    changes = [change for _, change in comparison.changes()]
    if all(change.margin is None for change in changes):
        return "tolerance"
    if all(change.tolerance is None for change in changes):
        return "margin"
    return "tolerance/margin"


def _is_notable(comparison: Comparison, subset: str, metric: Metric, change: Change) -> bool:
    """Return whether a change within a subset earns a row in the short table."""
    if metric.name == comparison.ranked_by or not metric.per_sample:
        is_open = change.prompts_needed is not None
        return change.gate in ("failed", "improved") or is_open or change.verdict != "unclear"
    # Any other metric is shown only if the subset's failure would otherwise go unseen.
    ranking = comparison.subsets[subset].metrics.get(comparison.ranked_by or "")
    return change.gate == "failed" and not (ranking and ranking.gate == "failed")


def _result(metric: Metric, change: Change) -> str:
    if change.gate == "failed":
        how = "better, and strict" if metric.sign * change.delta > 0 else "worse"
        return f"FAILED: {how}, within noise" if change.within_noise else f"FAILED: {how}"
    if change.gate == "improved":
        return "better"
    if change.gate == "untested":
        return "too few prompts"
    if change.prompts_needed:
        return "worse, not yet significant"
    if not change.delta:
        return "same"
    if change.gate != "held":  # the metric has no gate
        return change.verdict
    return "ok" if change.verdict == "unclear" else f"{change.verdict}, allowed"


def moved_tables(comparison: Comparison, most: int = 5) -> list[Table]:
    """Make one table of the samples that lost most, and one of those that gained most."""
    name = comparison.ranked_by
    if not name:
        return []
    show = comparison.catalog[name].show
    tables = []
    for verb, samples in (("worse in", comparison.lost), ("better in", comparison.gained)):
        if not samples:
            continue
        rows = [[f"{count(len(samples), 'sample')} {verb} {name}", "subset", *comparison.labels]]
        for sample in samples[:most]:
            rows.append([sample.id, sample.subset or "", show(sample.old), show(sample.new)])
        if len(samples) > most:
            rows.append([f"and {len(samples) - most:,} more", "", "", ""])
        if not comparison.subsets:
            for row in rows:
                del row[1]  # the subset column
        tables.append(rows)
    return tables


def ranking_table(runs: Sequence[Standing], changes: bool = True) -> Table:
    """Tabulate the runs, best first, with each gated metric.

    With `changes`, each metric also has a column for its change from the first run.
    """
    metrics = gated_metrics(runs)
    header = ["rank", "run"]
    for metric in metrics:
        header += [metric.name, "change"] if changes else [metric.name]
    rows = [[*header, "result"]]
    for run in sorted(runs, key=lambda run: run.rank):
        cells = [str(run.rank), run.label]
        for metric in metrics:
            cells.append(metric.show(run.metrics[metric.name]))
            if changes:
                cells.append(_show_change(metric, run))
        rows.append([*cells, run.result])
    return rows


def _show_change(metric: Metric, run: Standing) -> str:
    """Show a run's change from the first run, with the interval that was tested."""
    if not run.comparison:
        return ""
    change = run.comparison.metrics[metric.name]
    delta = metric.show(change.delta, signed=True)
    interval = _show_interval(metric, change.tested or change.interval, signed=True)
    return f"{delta} ({interval})" if interval else delta


def breakdown_tables(report: Report) -> dict[str, Table]:
    """Tabulate where spelling is lost. Tables that would have no rows are left out.

    Each table's key is the name of a filter on the page. A row's first cell is a value for it.
    """
    breakdown = report.breakdown
    if not breakdown:
        return {}
    groupings = (
        ("missed", "kind of text", breakdown["kind"]),
        ("size", "word length", breakdown["word_length"]),
        ("length", "words asked for", breakdown["target_length"]),
    )
    tables: dict[str, Table] = {}
    for key, heading, groups in groupings:
        tables[key] = [[heading, "spelling", "units"]]
        for label, group in groups.items():
            tables[key].append([label, f"{group['spelling']:.1f}", f"{group['units']:,}"])
    tables["lost"] = [["most often lost", "times"]]
    for lost in breakdown["lost"]:
        tables["lost"].append([lost["word"], f"{lost['count']:.4g}"])
    tables["swap"] = [["confusion", "times"]]
    for confusion in breakdown["confusions"]:
        described = describe_confusion(confusion["asked"], confusion["read"])
        tables["swap"].append([described, f"{confusion['count']:.4g}"])
    return {key: table for key, table in tables.items() if len(table) > 1}


def skipped_table(skipped: Sequence[Skipped], most: int = 5000) -> Table:
    """List the files that were left out, up to `most` of them."""
    rows = [[each.file, each.cause, each.detail] for each in skipped[:most]]
    if len(skipped) > most:
        rows.append([f"{len(skipped) - most:,} more", "", "report.json has them all"])
    return [["left out", "it has", "why"], *rows]


def height_tables(report: Report) -> list[Table]:
    """Tabulate `text_kept` by the height of the sources' letters, if the run has sources."""
    heights = report.breakdown.get("letter_height") if report.breakdown else None
    if not heights:
        return []
    rows = [
        [f"{label} px", f"{group['text_kept']:.1f}", f"{group['units']:,}"]
        for label, group in heights.items()
    ]
    return [[["letter height", "text_kept", "units"], *rows]]
