"""Write the sentences about a verdict that the terminal, the Markdown and the page all share."""

from collections.abc import Container, Iterator
from heapq import nlargest

from glyphgate.errors import count
from glyphgate.metrics.metric import Metric, value
from glyphgate.report.breakdown import Confusion
from glyphgate.report.model import Report
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.signature import section
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.verdict import Verdict


def compares_many_runs(verdict: Verdict) -> bool:
    """Return whether `glyphgate compare` was given more than two runs, and so ranks them."""
    return len(verdict.runs) > 2


def title(verdict: Verdict) -> str:
    """Name the suite, the protocol, the reader and the model in one line."""
    report = verdict.report
    parts = [report.suite, count(report.samples, "sample"), report.protocol]
    engine = section(report.signature, "text").get("engine")
    if engine == "readings":
        parts.append("text from --readings")
    elif engine:
        reader = f"read by {engine}"
        devices = " and ".join(report.devices.get("text", ()))
        if devices:
            reader += f" on {devices}"
        if report.runtime:
            reader += f" ({report.runtime})"
        parts.append(reader)
    if report.generator and not compares_many_runs(verdict):
        found = report.outputs.get("found", 0)
        share = f"{report.samples - found:,} of them " if found else ""
        parts.append(f"{share}made by {report.generator['label']}")
    return ", ".join(parts)


def ranking(report: Report) -> list[Metric]:
    """Return the metric that samples are ranked by, and the one that breaks its ties."""
    return [metric for metric in report.measured.values() if metric.per_sample][:2]


def worst(report: Report, among: Container[str] | None = None) -> list[tuple[str, list[float]]]:
    """Return the five samples furthest from perfect: each one's id and its `ranking` values.

    If `among` is given, only the samples with those ids are considered.
    """
    metrics = ranking(report)
    catalog = report.measured
    perfect = [metric.best for metric in metrics]

    def value_or_best(tally: Tally, metric: Metric) -> float:
        measured = value(catalog, tally.counts, metric.name)
        return metric.best if measured is None else measured

    def imperfect_samples() -> Iterator[tuple[str, list[float]]]:
        for tally in report.tallies:
            if among is None or tally.id in among:
                values = [value_or_best(tally, metric) for metric in metrics]
                if values != perfect:
                    yield tally.id, values

    return nlargest(5, imperfect_samples(), key=lambda pair: shortfall(metrics, pair[1]))


def shortfall(metrics: list[Metric], values: list[float]) -> float:
    """Return a number that is larger the further a sample's values are from perfect.

    The metrics that have the same scale as the first are added up, so that lost text and added
    text weigh the same.
    """
    return sum(
        -metric.sign * measured
        for metric, measured in zip(metrics, values, strict=True)
        if metric.high == metrics[0].high
    )


def diagnosis(verdict: Verdict) -> list[str]:
    """Say what broke, for each comparison that can tell."""
    return [
        _run_prefix(verdict, comparison) + comparison.diagnosis
        for comparison in verdict.comparisons
        if comparison.diagnosis
    ]


def _run_prefix(verdict: Verdict, comparison: Comparison) -> str:
    """Return the words that say which run a sentence is about, if there could be any doubt."""
    return f"{comparison.labels[1]}: " if compares_many_runs(verdict) else ""


def misses(report: Report) -> list[str]:
    """Describe the missed words and the commonest errors in one paragraph, if there are any."""
    breakdown = report.breakdown
    if not breakdown or not any(breakdown["misses"].values()):
        return []
    kinds = [
        f"{times:,.4g} {kind}" if times < 1000 else f"{times:,.0f} {kind}"
        for kind, times in breakdown["misses"].items()
    ]
    lost = [
        f"{word['word']:.30} ({word['count']:.4g})"
        for word in breakdown["lost"][:5]
        if word["count"] > 1
    ]
    confusions = [
        f"{describe_confusion(confusion)} ({confusion['count']:.4g})"
        for confusion in breakdown["confusions"][:5]
        if confusion["count"] > 1
    ]
    sentences = [f"Missed words: {', '.join(kinds)}."]
    if lost:
        sentences.append(f"Most often lost: {', '.join(lost)}.")
    if confusions:
        sentences.append(f"Commonest confusions: {', '.join(confusions)}.")
    return [" ".join(sentences)]


def describe_confusion(confusion: Confusion) -> str:
    asked = confusion["asked"]
    read = confusion["read"]
    if asked and read:
        return f"{asked} as {read}"
    if asked:
        return f"{asked} dropped"
    return f"{read} added"


def notes(verdict: Verdict) -> list[str]:
    """Gather the notes of a run, of its comparisons and of its report."""
    comparison_notes = [
        _run_prefix(verdict, comparison) + note
        for comparison in verdict.comparisons
        for note in comparison.notes
    ]
    unmeasured: dict[str, list[str]] = {}
    for name, why in verdict.report.not_measured.items():
        unmeasured.setdefault(why, []).append(name)
    return [
        *verdict.notes,
        *dict.fromkeys(comparison_notes),
        *verdict.report.notes,
        *(f"Not measured: {', '.join(names)}: {why}." for why, names in unmeasured.items()),
        *comparability(verdict.report),
    ]


def comparability(report: Report) -> list[str]:
    """Say whether a report's numbers can be compared with published ones, where that applies."""
    if report.comparable is None or not report.samples:
        return []
    if report.comparable:
        return ["Comparable with the published numbers: the authors' samples, reader and rules."]
    reasons = [UNPUBLISHED] if UNPUBLISHED in report.differences else report.differences
    return [f"Not comparable with published numbers: {'; '.join(reasons)}."]
