"""Work out the numbers from which the page's template draws its charts."""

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
    """One run on a curve. Coordinates go from 0 to 1, rightward and upward."""

    label: str
    text: str
    x: float
    y: float
    low: float
    high: float
    failed: bool


def distribution(metric: Metric, values: list[float]) -> list[Bar]:
    """Make a histogram of the samples' values, with ten bars."""
    if not values:
        return []
    bounded = metric.low == 0 and 0 < metric.high < np.inf
    span = (0, metric.high) if bounded else None
    histogram = np.histogram(np.round(values, 5), 10, span)
    counts, edges = (part.tolist() for part in histogram)
    return [
        Bar(
            label=f"{edges[n]:.3g}",
            text=f"{number:,}" if number else "",
            height=number / max(counts),
            filters={
                "metric": metric.name,
                "from": edges[n],
                "below": edges[n + 1] if n < 9 else "",  # the last bar includes its upper edge
            },
        )
        for n, number in enumerate(counts)
    ]


def curve(metric: Metric, runs: Sequence[Standing]) -> list[Point]:
    """Make a point for a metric's value in each run, with its 95% interval."""
    values = [run.metrics[metric.name] for run in runs]
    spans = [run.intervals.get(metric.name, (v, v)) for run, v in zip(runs, values, strict=True)]
    least = min(*values, *(low for low, _ in spans))
    most = max(*values, *(high for _, high in spans))

    def height(value: float) -> float:
        return (value - least) / (most - least) if most > least else 0.5

    return [
        Point(
            label=run.label,
            text=metric.show(values[n]),
            x=(n + 0.5) / len(runs),
            y=height(values[n]),
            low=height(spans[n][0]),
            high=height(spans[n][1]),
            failed=bool(run.comparison and run.comparison.metrics[metric.name].gate == "failed"),
        )
        for n, run in enumerate(runs)
    ]
