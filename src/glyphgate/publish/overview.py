"""What every form of the summary says of a verdict, beside its tables."""

from collections.abc import Container
from heapq import nlargest

from glyphgate.errors import count
from glyphgate.metrics.metric import Metric, value
from glyphgate.report.breakdown import Confusion
from glyphgate.report.model import Report
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.signature import section
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.verdict import Verdict


def title(verdict: Verdict) -> str:
    """The suite, the protocol, the reader and the model, in a line."""
    report = verdict.report
    parts = [report.suite, count(report.samples, "sample"), report.protocol]
    if engine := section(report.signature, "text").get("engine"):
        devices = " and ".join(report.devices.get("text", ()))
        where = f" on {devices}" * bool(devices) + f" ({report.runtime})" * bool(report.runtime)
        parts.append("text from --readings" if engine == "readings" else f"read by {engine}{where}")
    if report.generator and not verdict.runs[2:]:
        found = report.outputs.get("found", 0)
        share = f"{report.samples - found:,} of them " if found else ""
        parts.append(f"{share}made by {report.generator['label']}")
    return ", ".join(parts)


def ranking(report: Report) -> list[Metric]:
    """The metric that samples are ranked by, and the one that breaks its ties."""
    return [metric for metric in report.measured.values() if metric.per_sample][:2]


def worst(report: Report, among: Container[str] | None = None) -> list[tuple[str, list[float]]]:
    """The five samples that are furthest from perfect, with their values in that ranking."""
    metrics, catalog = ranking(report), report.measured
    best = [metric.best for metric in metrics]

    def values(tally: Tally) -> list[float]:
        own = (value(catalog, tally.counts, metric.name) for metric in metrics)
        return [b if v is None else v for v, b in zip(own, best, strict=True)]

    found = ((t.id, values(t)) for t in report.tallies if among is None or t.id in among)
    imperfect = (pair for pair in found if pair[1] != best)
    return nlargest(5, imperfect, key=lambda pair: shortfall(metrics, pair[1]))


def shortfall(metrics: list[Metric], found: list[float]) -> float:
    """How far a sample is from perfect. Lost text and added text weigh alike."""
    first = metrics[0]
    alike = [(m, v) for m, v in zip(metrics, found, strict=True) if m.high == first.high]
    return sum(-metric.sign * own for metric, own in alike)


def diagnosis(verdict: Verdict) -> list[str]:
    """What broke, for each comparison that can say."""
    many = bool(verdict.runs[2:])
    found = (one for one in verdict.comparisons if one.diagnosis)
    return [f"{one.labels[1]}: " * many + one.diagnosis for one in found]


def misses(report: Report) -> list[str]:
    """How the misses divide, and the commonest."""
    if not (found := report.breakdown) or not any(found["misses"].values()):
        return []
    ways = (
        f"{times:,.4g} {way}" if times < 1000 else f"{times:,.0f} {way}"
        for way, times in found["misses"].items()
    )
    told = [f"Missed words: {', '.join(ways)}."]
    if lost := [
        f"{one['word']:.30} ({one['count']:.4g})" for one in found["lost"][:5] if one["count"] > 1
    ]:
        told.append(f"Most often lost: {', '.join(lost)}.")
    if swaps := [
        f"{swap(one)} ({one['count']:.4g})" for one in found["confusions"][:5] if one["count"] > 1
    ]:
        told.append(f"Commonest confusions: {', '.join(swaps)}.")
    return [" ".join(told)]


def swap(confusion: Confusion) -> str:
    """A confusion in words."""
    asked, read = confusion["asked"], confusion["read"]
    return (
        f"{asked} as {read}" if asked and read else f"{asked} dropped" if asked else f"{read} added"
    )


def notes(verdict: Verdict) -> list[str]:
    """Those of the run, of its comparisons and of its report."""
    reasons: dict[str, list[str]] = {}
    for name, why in verdict.report.not_measured.items():
        reasons.setdefault(why, []).append(name)
    return [
        *verdict.notes,
        *dict.fromkeys(
            f"{one.labels[1]}: " * bool(verdict.runs[2:]) + note
            for one in verdict.comparisons
            for note in one.notes
        ),
        *verdict.report.notes,
        *(f"Not measured: {', '.join(names)}: {why}." for why, names in reasons.items()),
        *comparability(verdict.report),
    ]


def comparability(report: Report) -> list[str]:
    """Whether its numbers can stand beside the published ones."""
    if report.comparable is None or not report.samples:
        return []
    if report.comparable:
        return ["Comparable with the published numbers: the authors' samples, reader and rules."]
    told = [UNPUBLISHED] if UNPUBLISHED in report.differences else report.differences
    return [f"Not comparable with published numbers: {'; '.join(told)}."]
