"""Every metric's unit and direction, and how samples' counts pool into one value.

A sample gives each metric a numerator and a denominator. A subset, a shard or a whole run is the
ratio of their sums, so there is one way to aggregate and it cannot depend on order.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import fsum, inf

Counts = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Metric:
    name: str
    family: str
    protocols: tuple[str, ...]
    tolerance: float  # how far a baseline lets it move by default
    low: float = 0.0
    high: float = 1.0
    scale: float = 1.0  # from the ratio to the unit shown
    sign: int = 1  # -1 where lower is better
    per_sample: bool = True

    def show(self, value: float, signed: bool = False) -> str:
        digits = 2 if self.high > 1 and self.tolerance >= 0.1 else 4
        return f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"


_ATLAS = ("textatlas",)
_ANIMATOR = ("text-animator",)


def _percent(name: str) -> Metric:
    return Metric(name, "text", _ATLAS, tolerance=0.5, high=100, scale=100)


def _distance(name: str, family: str, tolerance: float, low: float = 0.0) -> Metric:
    return Metric(name, family, _ATLAS + _ANIMATOR, tolerance, low, inf, sign=-1, per_sample=False)


METRICS = {
    metric.name: metric
    for metric in (
        _percent("word_acc"),
        _percent("word_precision"),
        _percent("word_f1"),
        _percent("word_acc_exact"),
        _percent("word_acc_mean"),
        _percent("word_f1_mean"),
        Metric("cer", "text", _ATLAS, tolerance=0.005, sign=-1),
        Metric("sen_acc", "text", _ANIMATOR, tolerance=0.01),
        Metric("ned", "text", _ANIMATOR, tolerance=0.005),
        Metric("sen_acc_held", "text", _ANIMATOR, tolerance=0.02),
        Metric("text_stability", "text", _ANIMATOR, tolerance=0.005),
        Metric("clip_score", "clip", _ATLAS, tolerance=0.003, low=-1),
        Metric("prompt_sim", "clip", _ANIMATOR, tolerance=0.003, low=-1),
        Metric("frame_sim", "clip", _ANIMATOR, tolerance=0.003, low=-1),
        Metric("frame_sim_dino", "dino", _ANIMATOR, tolerance=0.003, low=-1),
        _distance("fid", "fid", tolerance=1.0),
        _distance("kid", "fid", tolerance=0.001, low=-inf),
        _distance("fd_dino", "dino", tolerance=10.0),
        _distance("kid_dino", "dino", tolerance=0.05, low=-inf),
    )
}

PRIMARY = {"textatlas": "word_acc", "text-animator": "sen_acc"}
DISTANCES = {"fid": ("fid", "kid"), "dino": ("fd_dino", "kid_dino")}  # by family
TEMPORAL = ("sen_acc_held", "text_stability", "frame_sim", "frame_sim_dino")


def metrics_of(protocol: str, family: str | None = None) -> list[str]:
    return [
        metric.name
        for metric in METRICS.values()
        if protocol in metric.protocols and family in (None, metric.family)
    ]


def pool(samples: Iterable[Counts]) -> Counts:
    """Add up counts. `fsum` is exact, so the order of samples cannot change a digit."""
    pairs: dict[str, list[tuple[float, float]]] = {}
    for counts in samples:
        for name, pair in counts.items():
            pairs.setdefault(name, []).append(pair)
    return {
        name: (fsum(pair[0] for pair in column), fsum(pair[1] for pair in column))
        for name, column in pairs.items()
    }


def values(counts: Mapping[str, tuple[float, float]]) -> dict[str, float]:
    """Turn counts into metrics. One with nothing to count, as on an empty target, is left out."""
    found = {}
    for name, metric in METRICS.items():
        if name not in counts:
            continue
        numerator, denominator = counts[name]
        if denominator:
            found[name] = metric.scale * numerator / denominator
        elif name == "word_precision" and "word_acc" in found:
            found[name] = 0.0  # text was asked for and none was drawn
    return found
