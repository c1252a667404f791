"""Rank several runs, each of which is compared with the first."""

from collections.abc import Sequence

from pydantic import BaseModel

from glyphgate.errors import list_some
from glyphgate.metrics.common import EXTRA_TEXT, SPELLING
from glyphgate.metrics.metric import Metric
from glyphgate.verdict.comparison import Comparison


class Standing(BaseModel):
    """One run among several. The first has no comparison."""

    label: str
    path: str
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]  # 95% intervals of this run's own metrics
    comparison: Comparison | None = None
    rank: int = 0

    @property
    def result(self) -> str:
        """A few words on how this run compares with the first."""
        comparison = self.comparison
        if not comparison:
            return "reference"
        gated = {target: change for target, change in comparison.changes() if change.gate}
        failed = comparison.where("failed")
        if failed:
            if failed == [target for target, change in gated.items() if change.delta]:
                return "FAILED: worse"
            return f"FAILED: worse in {list_some(map(str, failed), 2)}"
        if comparison.where("untested"):
            return "too few prompts"
        if comparison.unsettled():
            return "worse, not yet significant"
        if comparison.where("improved"):
            return "better"
        intervals = [change.tested for change in gated.values() if change.delta]
        if all(interval and interval[0] <= 0 <= interval[1] for interval in intervals):
            return "within noise"
        return "within what is allowed"


def gated_metrics(runs: Sequence[Standing]) -> list[Metric]:
    """Return the metrics that all runs have and that gate any of them, in the summary's order."""
    comparisons = [run.comparison for run in runs if run.comparison]
    gated: set[str] = set()
    for comparison in comparisons:
        gated.update(target.metric for target, change in comparison.changes() if change.gate)
    return [
        metric
        for metric in comparisons[0].catalog.values()
        if metric.name in gated and all(metric.name in run.metrics for run in runs)
    ]


def rank(runs: Sequence[Standing]) -> None:
    """Set each run's rank. Equal runs share a rank.

    Runs are ordered by `spelling` and `extra_text` together, so that lost and added text weigh
    alike. Ties are broken by each gated metric in turn.
    """
    metrics = gated_metrics(runs)
    leading = [metric for metric in metrics if metric.name in (SPELLING.name, EXTRA_TEXT.name)]

    def merit(run: Standing) -> list[float]:
        together = sum(metric.sign * run.metrics[metric.name] for metric in leading)
        tie_breakers = [metric.sign * run.metrics[metric.name] for metric in metrics]
        return [together, *tie_breakers]

    for run in runs:
        run.rank = 1 + sum(merit(other) > merit(run) for other in runs)
