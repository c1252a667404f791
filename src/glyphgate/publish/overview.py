"""Write the sentences about a verdict that the terminal, the Markdown and the page all share."""

import re
from collections.abc import Mapping
from math import isfinite

from glyphgate.errors import count
from glyphgate.metrics.common import COMMON, EXTRA_TEXT, GIBBERISH, SPELLING, VERBATIM
from glyphgate.metrics.metric import Catalog, Metric
from glyphgate.report.model import Report
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.signature import section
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


def flawless(verdict: Verdict) -> str:
    """Say how many samples are flawless, and how many were before. It is "" if none was read."""
    comparison = verdict.comparisons[0] if verdict.comparisons else None
    report = verdict.report
    uncounted = sum(report.uncounted.values())
    if comparison and comparison.flawless:
        before, now = comparison.flawless
        old, new = comparison.labels
        samples = count(comparison.samples - uncounted, "sample")
        return f"{now:,} of {samples} flawless in {new}, against {before:,} in {old}."
    if report.flawless is None or not report.samples:
        return ""
    so_far = "" if report.complete else " so far"
    return f"{report.flawless:,} of {count(report.samples - uncounted, 'sample')} flawless{so_far}."


def main_metrics(verdict: Verdict) -> list[str]:
    """Return the metrics that the terminal shows. The files have them all.

    Of those on text, these are the common ones, the primary one, and any that a gate names.
    """
    report = verdict.report
    phrases = [verdict.reason, *(gate.name for gate in verdict.gates)]
    for comparison in verdict.comparisons:
        phrases += comparison.checked
    wanted = {report.primary, *(metric.name for metric in COMMON)}
    wanted.update(re.findall(r"\w+", " ".join(phrases)))
    return [
        name
        for name, metric in report.measured.items()
        if name in wanted or metric.essential or metric.family != "text"
    ]


def badness(catalog: Catalog, metrics: Mapping[str, float]) -> tuple[float, ...]:
    """Return a key by which the worst sample sorts last. A perfect one has only zeros.

    Lost spelling, gibberish and a protocol's essential metrics weigh alike. Order, and then
    harmless extra text, break ties. If no text was scored, the first metric decides.
    """

    def lost(metric: Metric) -> float:
        return metric.sign * (metric.best - metrics.get(metric.name, metric.best))

    if SPELLING.name in catalog or EXTRA_TEXT.name in catalog:
        essential = sum(lost(metric) for metric in catalog.values() if metric.essential)
        return lost(SPELLING) + lost(GIBBERISH) + essential, lost(VERBATIM), lost(EXTRA_TEXT)
    first = [metric for metric in catalog.values() if metric.per_sample and isfinite(metric.best)][
        :1
    ]
    return tuple(map(lost, first))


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
        f"{describe_confusion(confusion['asked'], confusion['read'])} ({confusion['count']:.4g})"
        for confusion in breakdown["confusions"][:5]
        if confusion["count"] > 1
    ]
    sentences = [f"Missed words: {', '.join(kinds)}."]
    if lost:
        sentences.append(f"Most often lost: {', '.join(lost)}.")
    if confusions:
        sentences.append(f"Commonest confusions: {', '.join(confusions)}.")
    return [" ".join(sentences)]


def describe_confusion(asked: str, read: str) -> str:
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
    if report.comparable is None or not report.samples or UNPUBLISHED in report.differences:
        return []
    if report.comparable:
        return ["Comparable with the published numbers: the authors' samples, reader and rules."]
    return [f"Not comparable with published numbers: {'; '.join(report.differences)}."]
