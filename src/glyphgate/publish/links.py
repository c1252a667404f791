"""Make the page's links. Each is an address that tells the page's script which samples to show."""

import re
from urllib.parse import urlencode

from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.verdict import Case, Verdict


class Links:
    """Links to the samples of one run. By default that is the run which the page reports on."""

    def __init__(self, verdict: Verdict, run: int | None = None) -> None:
        self._verdict = verdict
        self._run = run

    def of(self, comparison: Comparison) -> "Links":
        """Return the links to the samples of a comparison's new run."""
        runs = [run.comparison is comparison for run in self._verdict.runs]
        return Links(self._verdict, runs.index(True)) if len(runs) > 2 else self

    def to(self, filters: dict[str, object]) -> str:
        if self._run is not None:
            filters = filters | {"run": self._run}
        return "#" + urlencode({name: value for name, value in filters.items() if value != ""})

    def run(self, label: str) -> str:
        return self.to({"run": [run.label for run in self._verdict.runs].index(label)})

    def target(self, name: str) -> str | None:
        """Link to the samples behind a name, which is METRIC, SUBSET or SUBSET.METRIC."""
        report = self._verdict.report
        subset, _, metric = name.rpartition(".")
        if name in report.subsets:
            return self.to({"subset": name})
        if metric not in report.metrics or not report.catalog[metric].per_sample:
            return None
        return self.to({"subset": subset if subset in report.subsets else "", "sort": metric})

    def gate(self, gate: Case) -> str | None:
        """Link to the samples that best explain a gate's result, or to all if none stands out."""
        verdict = self._verdict
        comparison = self._comparison_of(gate)
        if comparison:
            return self.of(comparison).to({"show": "lost" if comparison.lost else "all"})
        threshold = re.fullmatch(r"(.*)[<>]=[^=]*", gate.name)
        if threshold:
            return self.target(threshold[1])
        is_about_cases = gate.name == "allowance" or gate.status == "error"
        any_failed = (
            verdict.report.errors or verdict.samples("failed") or verdict.samples("allowed")
        )
        return self.to({"show": "failed" if is_about_cases and any_failed else "all"})

    def _comparison_of(self, gate: Case) -> Comparison | None:
        verdict = self._verdict
        if verdict.runs:  # there is one gate for each run but the first
            return verdict.runs[1 + verdict.gates.index(gate)].comparison
        compares = gate.name == BASELINE or gate.own
        return verdict.comparisons[0] if compares and verdict.comparisons else None
