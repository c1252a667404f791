"""How a run ended: all that the terminal, the Markdown, the page and JUnit tell."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from glyphgate.errors import count
from glyphgate.metrics.catalog import METRICS, PRIMARY, values
from glyphgate.report.model import Report
from glyphgate.verdict.comparison import Comparison

Status = Literal["passed", "failed", "error", "skipped", "xfailed", "not run"]
Verdict = Literal["passed", "failed", "no verdict", "not judged"]

EXIT_CODES: dict[Verdict, int] = {"passed": 0, "not judged": 0, "failed": 1, "no verdict": 2}


@dataclass
class Case:
    kind: Literal["sample", "gate"]
    name: str  # a sample's id, or a gate's name
    node: str = ""
    status: Status = "not run"
    detail: str = ""
    seconds: float = 0.0


@dataclass
class Outcome:
    report: Report
    out: Path
    verdict: Verdict
    reason: str
    cases: list[Case] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def gates(self) -> list[Case]:
        return [case for case in self.cases if case.kind == "gate"]

    @property
    def headline(self) -> str:
        return f"{self.verdict.upper()}: {self.reason}"

    @property
    def title(self) -> str:
        report = self.report
        parts = [report.suite, count(report.samples, "sample"), report.protocol]
        if engine := report.signature.get("text", {}).get("engine"):
            parts.append("text from --readings" if engine == "readings" else f"read by {engine}")
        if report.generator:
            parts.append(f"made by {report.generator['label']}")
        return ", ".join(parts)

    @property
    def metric(self) -> str | None:
        """The metric that samples are ranked by."""
        names = (PRIMARY[self.report.protocol], *self.report.metrics)
        return next((n for n in names if n in self.report.metrics and METRICS[n].per_sample), None)

    def samples(self, status: Status) -> list[Case]:
        return [case for case in self.cases if case.kind == "sample" and case.status == status]

    def worst(self, most: int) -> list[tuple[str, float]]:
        if not (name := self.metric):
            return []
        metric = METRICS[name]
        best = metric.high if metric.sign > 0 else metric.low
        found = ((tally.id, values(tally.counts).get(name, best)) for tally in self.report.tallies)
        imperfect = [pair for pair in found if pair[1] != best]
        return sorted(imperfect, key=lambda pair: metric.sign * pair[1])[:most]

    def all_notes(self) -> list[str]:
        reasons: dict[str, list[str]] = {}
        for name, why in self.report.not_measured.items():
            reasons.setdefault(why, []).append(name)
        return [
            *self.notes,
            *(note for comparison in self.comparisons for note in comparison.notes),
            *self.report.notes,
            *(f"Not measured: {', '.join(names)}: {why}." for why, names in reasons.items()),
        ]
