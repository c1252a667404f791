"""Several runs, each held against the first, in order of merit."""

from collections.abc import Sequence

from pydantic import BaseModel

from glyphgate.errors import some
from glyphgate.metrics.common import LEADING
from glyphgate.metrics.metric import Metric
from glyphgate.verdict.comparison import Comparison


class Standing(BaseModel):
    """One run among several. The first has no comparison."""

    label: str
    path: str
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]  # 95%, of the run alone
    comparison: Comparison | None = None
    rank: int = 0

    @property
    def result(self) -> str:
        """Against the first."""
        if not (comparison := self.comparison):
            return "reference"
        if failed := comparison.where("failed"):
            gated = [target for target, change in comparison.changes() if change.gate]
            return "FAILED: worse" + f" in {some(map(str, failed), 2)}" * (failed != gated)
        if comparison.where("improved"):
            return "better"
        moved = (change for _, change in comparison.changes() if change.gate and change.delta)
        noise = all(one.tested and one.tested[0] <= 0 <= one.tested[1] for one in moved)
        return "within noise" if noise else "within what is allowed"


def gated_metrics(runs: Sequence[Standing]) -> list[Metric]:
    """Those that could fail any run, in the summary's order."""
    comparisons = [run.comparison for run in runs if run.comparison]
    names = {target.metric for one in comparisons for target, c in one.changes() if c.gate}
    shared = (m for m in comparisons[0].catalog.values() if all(m.name in r.metrics for r in runs))
    return [metric for metric in shared if metric.name in names]


def rank(runs: Sequence[Standing]) -> None:
    """By the gated metrics in turn. Lost and added text weigh alike. Equal runs share a rank."""
    metrics = gated_metrics(runs)
    leading = [metric for metric in metrics if metric.name in (one.name for one in LEADING)]

    def merit(run: Standing) -> list[float]:
        return [
            sum(m.sign * run.metrics[m.name] for m in some) for some in (leading, *zip(metrics))
        ]

    for run in runs:
        run.rank = 1 + sum(merit(other) > merit(run) for other in runs)
