"""The checklist of all that a run is asked to check, and the validation of the gates' settings.

Each gate reports which items it has checked. A run cannot pass while any item is unchecked,
whatever the cause. Settings that could never be checked are refused here, before any work.
"""

from collections.abc import Collection, Iterable, Iterator
from math import isfinite
from pathlib import Path

from glyphgate.errors import GlyphgateError, describe_unknown, list_some
from glyphgate.metrics.metric import Catalog, Metric
from glyphgate.report.model import UNLABELLED
from glyphgate.scoring.registry import every_protocol
from glyphgate.verdict.gating import BOUNDS, COMPARISON_SETTINGS, METRIC_SETTINGS, Gating
from glyphgate.verdict.thresholds import bounds, threshold_value


def comparison_items(gating: Gating) -> list[str]:
    """Return the items of the checklist that only a comparison with a baseline can check."""
    items = [f"{key} {name}" for key in COMPARISON_SETTINGS for name in getattr(gating, key)]
    if gating.strict:
        items.append("strict")
    if "baseline_test" in gating.model_fields_set:
        items.append(f"baseline_test {gating.baseline_test}")
    return items


def checklist(
    gating: Gating, catalog: Catalog, groups: Collection[str], baselines: Iterable[Path]
) -> list[str]:
    """List all that a run must check, given the `baselines` that it is compared with."""
    overall = bounds(gating, catalog, groups, each=False)
    per_sample = bounds(gating, catalog, groups, each=True)
    items = [str(bound) for bound in overall + per_sample if bound.can_fail]
    baseline_items = [f"baseline {path}" for path in baselines]
    if baseline_items:
        items += baseline_items + comparison_items(gating)
    return items


def check_has_baseline(gating: Gating, has_baseline: bool) -> None:
    """Refuse the settings of a comparison if there is nothing to compare with."""
    unused = comparison_items(gating)
    if unused and not has_baseline:
        raise GlyphgateError(
            f"there is no baseline for {list_some(unused)} to apply to; add --baseline PATH, "
            "and make it with --snapshot-update"
        )


def check_gating(
    gating: Gating, protocol: str, catalog: Catalog, groups: Collection[str], where: str
) -> None:
    """Refuse gates that could never be judged, or that surely do not say what was meant."""
    for key in METRIC_SETTINGS:
        for name in getattr(gating, key):
            fault = _name_fault(name, protocol, catalog, groups)
            if not fault:
                fault = _use_fault(gating, key, name, catalog[name.rpartition(".")[2]])
            if fault:
                raise GlyphgateError(f"{where}: {key}: {fault}")
    if gating.margin and gating.baseline_test != "paired":
        raise GlyphgateError(f"{where}: a margin needs baseline_test = paired; or set a tolerance")
    if gating.gate and gating.baseline_test != "paired" and not gating.stop_early:
        raise GlyphgateError(f"{where}: gate needs baseline_test = paired, or stop_early")
    if gating.allowance and not (gating.sample_min or gating.sample_max):
        raise GlyphgateError(f"{where}: an allowance needs sample_min or sample_max")


def _name_fault(name: str, protocol: str, catalog: Catalog, groups: Collection[str]) -> str | None:
    """Say what is wrong with a name such as `posters.word_acc`. Returns None if nothing is."""
    subset, dot, metric = name.rpartition(".")
    if metric not in catalog:
        owners = [other.name for other in every_protocol() if metric in other.catalog]
        if owners:
            return f"{metric} is no metric of the {protocol} protocol; set --protocol {owners[0]}"
        return describe_unknown("metric", metric, catalog)
    if dot and not groups:
        return f"{name} names a subset, but no sample has one"
    if dot and subset != "*" and subset not in groups:
        return describe_unknown("subset", subset, groups)
    if subset == "*" and UNLABELLED in groups and not catalog[metric].per_sample:
        return f"{name} would skip the samples that have no subset; give each a subset"
    return None


def _use_fault(gating: Gating, key: str, name: str, metric: Metric) -> str | None:
    """Say why the setting `key` cannot apply to this metric as given. Returns None if it can."""
    metric_range = f"{metric.name} runs from {metric.low:g} to {metric.high:g}"
    if key.startswith("sample_") and not metric.per_sample:
        return f"{metric.name} describes a whole set, not one sample"
    if key in ("gate", "margin") and not metric.per_sample:
        return f"{metric.name} describes a whole set and has no paired test; use max or tolerance"
    if key == "gate":
        return None
    given = getattr(gating, key)[name]
    if key not in BOUNDS:
        too_wide = given >= metric.high - metric.low
        return f"{metric_range}, so no change could be beyond {given:g}" if too_wide else None
    if isinstance(given, str) and not isfinite(metric.high):
        return f"{metric_range}, so give it a plain number"
    if not metric.low <= threshold_value(given, metric) <= metric.high:
        return f"{metric_range}, so {name} is out of its range"
    is_minimum_of_100 = key.endswith("min") and metric.direction == "higher" and metric.high == 100
    if is_minimum_of_100 and not isinstance(given, str) and 0 < given < 1:
        return (
            f"{metric_range}, so nearly any output reaches {given:g}; "
            f"write {name}={100 * given:g}, or {name}={given:g}% if you mean it"
        )
    return _direction_fault(gating, key, name, metric)


def _direction_fault(gating: Gating, key: str, name: str, metric: Metric) -> str | None:
    """Object to a bound on how good a model may be, unless it is one end of a range."""
    is_minimum = key.endswith("min")
    opposite = key.replace("min", "max") if is_minimum else key.replace("max", "min")
    rejects_bad_values = is_minimum == (metric.direction == "higher")
    is_range = name in getattr(gating, opposite)
    if rejects_bad_values or is_range or _cannot_fail(key, getattr(gating, key)[name], metric):
        return None
    return (
        f"{name} points the wrong way: {metric.direction} is better, so it would fail good outputs "
        f"and pass bad ones. Did you mean {opposite}? For a range, set both"
    )


def _cannot_fail(key: str, given: float | str, metric: Metric) -> bool:
    """Whether a minimum is the metric's lowest value, or a maximum its highest."""
    limit = metric.low if key.endswith("min") else metric.high
    return threshold_value(given, metric) == limit


def threshold_warnings(gating: Gating, catalog: Catalog) -> Iterator[str]:
    """Yield a warning for each bound that every output meets, or nearly every output."""
    for key in BOUNDS:
        for name, given in getattr(gating, key).items():
            metric = catalog[name.rpartition(".")[2]]
            setting = f"Warning: {key} {name}={given}"
            if _cannot_fail(key, given, metric):
                yield f"{setting} cannot fail, so it counts as no gate."
            elif key.endswith("min") and given == 1 and metric.high == 100:
                yield f"{setting} asks for 1 of 100 points. For a perfect score, write 100."
