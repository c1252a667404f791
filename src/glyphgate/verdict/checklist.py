"""All that a run is asked to check. Each gate ticks off what it did check.

A run whose list is not ticked off to the last item does not pass, whatever the cause. What is
plainly impossible is refused here, before any work.
"""

from collections.abc import Collection, Iterable, Iterator
from math import isfinite
from pathlib import Path

from glyphgate.errors import GlyphgateError, some, unknown
from glyphgate.metrics.metric import Catalog, Metric
from glyphgate.report.model import UNLABELLED
from glyphgate.scoring.registry import every_protocol
from glyphgate.verdict.gating import BOUNDS, COMPARING, NAMING, Gating
from glyphgate.verdict.thresholds import bounds, level_of


def comparing(gating: Gating) -> list[str]:
    """The items that only a comparison can check."""
    named = [f"{key} {name}" for key in COMPARING for name in getattr(gating, key)]
    chosen = "baseline_test" in gating.model_fields_set
    return named + ["strict"] * gating.strict + [f"baseline_test {gating.baseline_test}"] * chosen


def checklist(
    gating: Gating, catalog: Catalog, groups: Collection[str], baselines: Iterable[Path]
) -> list[str]:
    """`baselines` are those that the run is held against."""
    every = (bound for each in (False, True) for bound in bounds(gating, catalog, groups, each))
    held = [f"baseline {path}" for path in baselines]
    return [
        *(str(bound) for bound in every if bound.can_fail),
        *held,
        *comparing(gating) * bool(held),
    ]


def check_has_baseline(gating: Gating, has: bool) -> None:
    """Refuse the settings of a comparison where there is nothing to compare with."""
    if not has and (idle := comparing(gating)):
        raise GlyphgateError(
            f"there is no baseline for {some(idle)} to apply to; add --baseline PATH, "
            "and make it with --snapshot-update"
        )


def check_gating(
    gating: Gating, protocol: str, catalog: Catalog, groups: Collection[str], where: str
) -> None:
    """Refuse gates that could never be judged, or that surely do not say what was meant."""
    for key in NAMING:
        for name in getattr(gating, key):
            fault = _name_fault(name, protocol, catalog, groups)
            if fault := fault or _use_fault(gating, key, name, catalog[name.rpartition(".")[2]]):
                raise GlyphgateError(f"{where}: {key}: {fault}")
    if gating.margin and gating.baseline_test != "paired":
        raise GlyphgateError(f"{where}: a margin needs baseline_test = paired; or set a tolerance")
    if gating.gate and gating.baseline_test != "paired" and not gating.stop_early:
        raise GlyphgateError(f"{where}: gate needs baseline_test = paired, or stop_early")
    if gating.allowance and not (gating.sample_min or gating.sample_max):
        raise GlyphgateError(f"{where}: an allowance needs sample_min or sample_max")


def _name_fault(name: str, protocol: str, catalog: Catalog, groups: Collection[str]) -> str | None:
    subset, dot, metric = name.rpartition(".")
    if metric not in catalog:
        if owners := [other.name for other in every_protocol() if metric in other.catalog]:
            return f"{metric} is no metric of the {protocol} protocol; set --protocol {owners[0]}"
        return unknown("metric", metric, catalog)
    if dot and not groups:
        return f"{name} names a subset, but no sample has one"
    if dot and subset != "*" and subset not in groups:
        return unknown("subset", subset, groups)
    if subset == "*" and UNLABELLED in groups and not catalog[metric].per_sample:
        return f"{name} would skip the samples that have no subset; give each a subset"
    return None


def _use_fault(gating: Gating, key: str, name: str, metric: Metric) -> str | None:
    span = f"{metric.name} runs from {metric.low:g} to {metric.high:g}"
    if key.startswith("sample_") and not metric.per_sample:
        return f"{metric.name} describes a whole set, not one sample"
    if key in ("gate", "margin") and not metric.per_sample:
        return f"{metric.name} describes a whole set and has no paired test; use max or tolerance"
    if key == "gate":
        return None
    given = getattr(gating, key)[name]
    if key not in BOUNDS:
        wide = given >= metric.high - metric.low
        return f"{span}, so no change could be beyond {given:g}" if wide else None
    if isinstance(given, str) and not isfinite(metric.high):
        return f"{span}, so give it a plain number"
    if not metric.low <= level_of(given, metric) <= metric.high:
        return f"{span}, so {name} is out of its range"
    lenient = key.endswith("min") and metric.direction == "higher" and metric.high == 100
    if lenient and not isinstance(given, str) and 0 < given < 1:
        return (
            f"{span}, so nearly any output reaches {given:g}; write {name}={100 * given:g}, "
            f"or {name}={given:g}% if you mean it"
        )
    return _direction_fault(gating, key, name, metric)


def _direction_fault(gating: Gating, key: str, name: str, metric: Metric) -> str | None:
    """A bound on how good a model may be makes sense only as one end of a range."""
    least = key.endswith("min")
    other = key.replace("min", "max") if least else key.replace("max", "min")
    idle = level_of(getattr(gating, key)[name], metric) == (metric.low if least else metric.high)
    if least == (metric.direction == "higher") or idle or name in getattr(gating, other):
        return None
    return (
        f"{name} points the wrong way: {metric.direction} is better, so it would fail good outputs "
        f"and pass bad ones. Did you mean {other}? For a range, set both"
    )


def warnings_on(gating: Gating, catalog: Catalog) -> Iterator[str]:
    """Bounds that every output holds, or nearly every one."""
    for key in BOUNDS:
        for name, given in getattr(gating, key).items():
            metric, least = catalog[name.rpartition(".")[2]], key.endswith("min")
            setting = f"Warning: {key} {name}={given}"
            if level_of(given, metric) == (metric.low if least else metric.high):
                yield f"{setting} cannot fail, so it counts as no gate."
            elif least and given == 1 and metric.high == 100:
                yield f"{setting} asks for 1 of 100 points. For a perfect score, write 100."
