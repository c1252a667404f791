"""The page's charts, as numbers for its template."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glyphgate.metrics.metric import Metric
from glyphgate.verdict.ranking import Standing


class Bar(NamedTuple):
    """One bar, and the filters that show its samples."""

    label: str
    text: str
    height: float  # 0 to 1
    filters: dict[str, object]


class Point(NamedTuple):
    """One run on a curve. Places run from 0 to 1, rightward and upward."""

    label: str
    text: str
    x: float
    y: float
    low: float
    high: float
    failed: bool


def distribution(metric: Metric, found: list[float]) -> list[Bar]:
    """How many samples lie in each tenth of the range."""
    if not found:
        return []
    span = (0, metric.high) if metric.low == 0 < metric.high < np.inf else None
    counts, edges = (part.tolist() for part in np.histogram(np.round(found, 5), 10, span))
    return [
        Bar(
            f"{edges[n]:.3g}",
            f"{number:,}" if number else "",
            number / max(counts),
            {"metric": metric.name, "from": edges[n], "below": edges[n + 1] if n < 9 else ""},
        )
        for n, number in enumerate(counts)
    ]


def curve(metric: Metric, runs: Sequence[Standing]) -> list[Point]:
    """A metric over the runs in the order given, each with its 95% interval."""
    values = [run.metrics[metric.name] for run in runs]
    spans = [run.intervals.get(metric.name, (v, v)) for run, v in zip(runs, values, strict=True)]
    least, most = min(*values, *(s[0] for s in spans)), max(*values, *(s[1] for s in spans))

    def height(value: float) -> float:
        return (value - least) / (most - least) if most > least else 0.5

    return [
        Point(
            run.label,
            metric.show(values[n]),
            (n + 0.5) / len(runs),
            height(values[n]),
            height(spans[n][0]),
            height(spans[n][1]),
            bool(run.comparison and run.comparison.metrics[metric.name].gate == "failed"),
        )
        for n, run in enumerate(runs)
    ]
