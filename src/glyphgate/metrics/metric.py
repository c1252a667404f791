"""How a metric is described, and how samples' counts pool into its value.

A sample gives each metric a numerator and a denominator. A subset, a shard or a whole run is the
ratio of their sums, so there is one way to aggregate and it cannot depend on order.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import fsum, isfinite
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

Counts = dict[str, tuple[float, float]]

# An end of a metric's range. JSON has no infinity, so that is stored as a string.
_End = Annotated[float, PlainSerializer(lambda x: x if isfinite(x) else str(x), when_used="json")]


class Metric(BaseModel):
    """Describes a metric to gates, statistics and pages. Reports and baselines store it.

    A metric is the pooled ratio of its counts, times `scale`. With `derive`, it is instead that
    function of the pooled values named in `inputs`, which are metrics or further counts.
    """

    model_config = ConfigDict(frozen=True)

    name: str = Field(pattern=r"^[A-Za-z]\w*$")
    version: int = 1  # raise it when the same reading could give another value
    direction: Literal["higher", "lower"] = "higher"  # which is better
    low: _End = 0.0
    high: _End = 1.0
    scale: float = 1.0
    # How much worse than a baseline it may be. With None, it is gated only if the user asks.
    tolerance: float | None = 0.01
    # Whether the denominator depends on the target alone. Only then is an early stop valid.
    fixed_denominator: bool = True
    # Whether it is gated by default, as the common metrics are, and a flaw if it is not perfect.
    essential: bool = Field(False, exclude_if=lambda essential: not essential)
    family: Literal["text", "clip", "fid", "dino"] = "text"
    # What the output is compared with. A protocol's `score` gives the counts of "target" metrics.
    against: Literal["target", "prompt", "next frame", "references"] = "target"
    inputs: tuple[str, ...] = ()
    derive: Callable[..., float] | None = Field(None, exclude=True)
    # Names another metric. When this metric has nothing to count, its value is 0 if the other has
    # something to count. Otherwise it is not measured.
    zero_beside: str | None = None
    unmeasured: str = "no sample has text"  # the reason that is shown when it has no value

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is better."""
        return 1 if self.direction == "higher" else -1

    @property
    def best(self) -> float:
        """The value of a perfect sample."""
        return self.high if self.direction == "higher" else self.low

    @property
    def per_sample(self) -> bool:
        """Whether a single sample has a value. It has none for a distance between sets."""
        return self.against != "references"

    def show(self, value: float, signed: bool = False) -> str:
        """Format a value with as many digits as matter. `signed` adds a plus sign if it is due."""
        digits = 2 if self.high > 1 and (self.tolerance is None or self.tolerance >= 0.1) else 4
        sign = "+" if signed else ""
        rounded = round(value, digits) + 0.0  # adding 0.0 turns -0.0 into 0.0
        return f"{rounded:{sign}.{digits}f}"


Catalog = dict[str, Metric]  # by name, in the order of the summary


def percentage(name: str, **fields: object) -> Metric:
    """Define a metric whose ratio is shown as a percentage, from 0 to 100."""
    return Metric.model_validate(
        {"name": name, "high": 100, "scale": 100, "tolerance": 0.5} | fields
    )


def pool(samples: Iterable[Mapping[str, tuple[float, float]]]) -> Counts:
    """Add up counts. `fsum` is exact, so the order of samples cannot change a digit."""
    pairs: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
    for counts in samples:
        for name in counts:
            pairs[name].extend(counts[name])
    return {name: (fsum(column[::2]), fsum(column[1::2])) for name, column in pairs.items()}


def value(catalog: Catalog, counts: Mapping[str, tuple[float, float]], name: str) -> float | None:
    """Compute one metric from counts. Returns None if there is nothing to count."""
    metric = catalog.get(name)
    if metric and metric.derive:
        inputs = [value(catalog, counts, each) for each in metric.inputs]
        return None if None in inputs else float(metric.derive(*inputs))
    numerator, denominator = counts.get(name, (0, 0))
    if denominator:
        return (metric.scale if metric else 1) * numerator / denominator
    if metric and metric.zero_beside and name in counts:
        return 0.0 if counts.get(metric.zero_beside, (0, 0))[1] else None
    return None


def values(catalog: Catalog, counts: Mapping[str, tuple[float, float]]) -> dict[str, float]:
    """Compute every metric that has a value for these counts."""
    results = {}
    for name in catalog:
        result = value(catalog, counts, name)
        if result is not None:
            results[name] = result
    return results


def columns(catalog: Catalog, names: Iterable[str]) -> list[str]:
    """List, without repeats, the names of the counts that these metrics are computed from."""
    needed: list[str] = []
    for name in names:
        metric = catalog[name]
        if metric.per_sample:
            needed.extend(metric.inputs or [name])
    return list(dict.fromkeys(needed))
