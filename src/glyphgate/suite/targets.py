"""The names that gates use: `word_acc` overall, `posters.word_acc` in a subset, `*.cer` in each."""

from collections.abc import Collection
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.metrics.catalog import METRICS, metrics_of
from glyphgate.suite.settings import Settings


class Target(NamedTuple):
    subset: str | None
    metric: str

    def __str__(self) -> str:
        return self.metric if self.subset is None else f"{self.subset}.{self.metric}"


def targets(name: str, subsets: Collection[str]) -> list[Target]:
    subset, dot, metric = name.rpartition(".")
    if subset == "*":
        return [Target(label, metric) for label in sorted(subsets)]
    return [Target(subset if dot else None, metric)]


def gated_names(settings: Settings) -> dict[str, Collection[str]]:
    """Each setting that names metrics, with the names."""
    keys = ("min", "max", "sample_min", "sample_max", "tolerance")
    return {key: getattr(settings, key) for key in keys}


def check_targets(settings: Settings, subsets: Collection[str], where: str) -> None:
    """Refuse gates that could never be judged, before any work is done."""
    for key, names in gated_names(settings).items():
        for name in names:
            if fault := _fault(settings, key, name, subsets):
                raise GlyphgateError(f"{where}: {key}: {fault}")
    if settings.allowance and not (settings.sample_min or settings.sample_max):
        raise GlyphgateError(f"{where}: an allowance needs sample_min or sample_max")


def _fault(settings: Settings, key: str, name: str, subsets: Collection[str]) -> str | None:
    subset, dot, metric = name.rpartition(".")
    known = metrics_of(settings.protocol)
    if metric in METRICS and metric not in known:
        return f"{metric} is no metric of the {settings.protocol} protocol; set --protocol"
    if metric not in known:
        return unknown("metric", metric, known)
    if dot and not subsets:
        return f"{name} names a subset, but no sample has one"
    if dot and subset != "*" and subset not in subsets:
        return unknown("subset", subset, subsets)
    info = METRICS[metric]
    if key.startswith("sample_") and not info.per_sample:
        return f"{metric} describes a whole set, not one sample"
    if key.endswith(("min", "max")) and not info.low <= getattr(settings, key)[name] <= info.high:
        return f"{metric} runs from {info.low:g} to {info.high:g}, so {name} is out of its range"
    return None
