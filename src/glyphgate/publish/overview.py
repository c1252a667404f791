"""What every form of the summary says of a verdict, beside its tables."""

from glyphgate.errors import count
from glyphgate.metrics.metric import Metric, value
from glyphgate.report.model import Report
from glyphgate.scoring.signature import section
from glyphgate.verdict.verdict import Verdict


def title(report: Report) -> str:
    """The suite, the protocol, the reader and the model, in a line."""
    parts = [report.suite, count(report.samples, "sample"), report.protocol]
    if engine := section(report.signature, "text").get("engine"):
        devices = " and ".join(report.devices.get("text", ()))
        where = f" on {devices}" * bool(devices) + f" ({report.runtime})" * bool(report.runtime)
        parts.append("text from --readings" if engine == "readings" else f"read by {engine}{where}")
    if report.generator:
        found = report.outputs.get("found", 0)
        share = f"{report.samples - found:,} of them " if found else ""
        parts.append(f"{share}made by {report.generator['label']}")
    return ", ".join(parts)


def ranking(report: Report) -> list[Metric]:
    """The metric that samples are ranked by, and the one that breaks its ties."""
    return [metric for metric in report.measured.values() if metric.per_sample][:2]


def worst(report: Report) -> list[tuple[str, list[float]]]:
    """The samples that are not perfect, the worst first, with their values in that ranking."""
    metrics, catalog = ranking(report), report.measured
    best = [metric.best for metric in metrics]
    found = []
    for tally in report.tallies:
        own = (value(catalog, tally.counts, metric.name) for metric in metrics)
        found.append((tally.id, [b if v is None else v for v, b in zip(own, best, strict=True)]))
    imperfect = [pair for pair in found if pair[1] != best]
    return sorted(imperfect, key=lambda pair: shortfall(metrics, pair[1]), reverse=True)


def shortfall(metrics: list[Metric], found: list[float]) -> float:
    """How far a sample is from perfect. Lost text and added text weigh alike."""
    first = metrics[0]
    alike = [(m, v) for m, v in zip(metrics, found, strict=True) if m.high == first.high]
    return sum(-metric.sign * own for metric, own in alike)


def notes(verdict: Verdict) -> list[str]:
    """Those of the run, of its comparisons and of its report."""
    reasons: dict[str, list[str]] = {}
    for name, why in verdict.report.not_measured.items():
        reasons.setdefault(why, []).append(name)
    return [
        *verdict.notes,
        *(note for comparison in verdict.comparisons for note in comparison.notes),
        *verdict.report.notes,
        *(f"Not measured: {', '.join(names)}: {why}." for why, names in reasons.items()),
    ]
