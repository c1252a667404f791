"""The names that gates use: `word_acc` overall, `posters.word_acc` in a subset, `*.cer` in each."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.metrics.catalog import METRICS, PRIMARY, metrics_of
from glyphgate.suite.settings import Gating, Settings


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


def gated_names(settings: Gating) -> dict[str, Collection[str]]:
    """Each setting that names metrics, with the names."""
    keys = ("min", "max", "sample_min", "sample_max", "tolerance", "gate", "margin")
    return {key: getattr(settings, key) for key in keys}


def paired_targets(settings: Gating, protocol: str, subsets: Collection[str]) -> list[Target]:
    """What the paired test can fail on."""
    names = settings.gate or [PRIMARY[protocol]]
    return list(dict.fromkeys(target for name in names for target in targets(name, subsets)))


def distance(table: Mapping[str, float], target: Target) -> float | None:
    """The tolerance or margin that is set for a target; the most particular name wins."""
    names = [str(target), f"*.{target.metric}"] if target.subset else []
    return next((table[name] for name in (*names, target.metric) if name in table), None)


def check_names(settings: Gating, protocol: str, subsets: Collection[str], where: str) -> None:
    for key, names in gated_names(settings).items():
        for name in names:
            if fault := _fault(settings, protocol, key, name, subsets):
                raise GlyphgateError(f"{where}: {key}: {fault}")


def check_targets(settings: Settings, subsets: Collection[str], where: str) -> None:
    """Refuse gates that could never be judged, before any work is done."""
    check_names(settings, settings.protocol, subsets, where)
    if settings.margin and settings.baseline_test != "paired":
        raise GlyphgateError(f"{where}: a margin needs baseline_test = paired; or set a tolerance")
    if settings.gate and settings.baseline_test != "paired" and not settings.stop_early:
        raise GlyphgateError(f"{where}: gate needs baseline_test = paired, or stop_early")
    if settings.fold and settings.protocol == "textatlas":
        raise GlyphgateError(f"{where}: fold belongs to the text-animator protocol")
    if settings.allowance and not (settings.sample_min or settings.sample_max):
        raise GlyphgateError(f"{where}: an allowance needs sample_min or sample_max")


def _fault(
    settings: Gating, protocol: str, key: str, name: str, subsets: Collection[str]
) -> str | None:
    subset, dot, metric = name.rpartition(".")
    known = metrics_of(protocol)
    if metric in METRICS and metric not in known:
        return f"{metric} is no metric of the {protocol} protocol; set --protocol"
    if metric not in known:
        return unknown("metric", metric, known)
    if dot and not subsets:
        return f"{name} names a subset, but no sample has one"
    if dot and subset != "*" and subset not in subsets:
        return unknown("subset", subset, subsets)
    info = METRICS[metric]
    if key.startswith("sample_") and not info.per_sample:
        return f"{metric} describes a whole set, not one sample"
    if key in ("gate", "margin") and not info.per_sample:
        return f"{metric} describes a whole set and has no paired test; use max or tolerance"
    if key.endswith(("min", "max")) and not info.low <= getattr(settings, key)[name] <= info.high:
        return f"{metric} runs from {info.low:g} to {info.high:g}, so {name} is out of its range"
    return None
