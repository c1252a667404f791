"""Apply one command line to one or more suites.

With several suites, each gets its own folders, and only the gates that fit it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from glyphgate.benchmarks.sources import is_benchmark_name
from glyphgate.errors import GlyphgateError
from glyphgate.suite.layers import Layer, anchored, layer, merged
from glyphgate.suite.load import load_suite
from glyphgate.suite.settings import Settings
from glyphgate.suite.spec import SuiteSpec
from glyphgate.suite.suite import Suite
from glyphgate.verdict.gating import METRIC_SETTINGS

_PER_SUITE = (
    "outputs",
    "baseline",
    "allowance",
    *METRIC_SETTINGS,
)  # the options that differ by suite


def resolve_suites(names: Sequence[str], options: Mapping[str, Any]) -> list[SuiteSpec]:
    """Turn the suites and the options of a command line into a spec for each suite."""
    if len(names) == 1:
        return [SuiteSpec.here(names[0], options, "the command line")]
    home = Path.cwd()
    typed = layer(options, home, "the command line")
    common = {key: value for key, value in typed.items() if key not in _PER_SUITE}
    specs = [SuiteSpec.of(anchored(name, home), home, common) for name in names]
    for name, times in Counter(spec.name for spec in specs).items():
        if times > 1:
            raise GlyphgateError(f"two suites are called {name}; run them apart")

    typed_settings = merged([typed], "")
    resolved = []
    for spec in specs:
        spec = spec.overridden(_paths_for_suite(spec, typed_settings))
        resolved.append(spec.overridden(_fitting_gates(load_suite(spec), typed_settings)))
    _check_every_gate_is_used(resolved, typed_settings)
    return resolved


def _paths_for_suite(spec: SuiteSpec, typed_settings: Settings) -> Layer:
    folders = {}
    if "outputs" in typed_settings.model_fields_set or is_benchmark_name(spec.source):
        folders["outputs"] = str(Path(spec.home, typed_settings.outputs, spec.name))
    if typed_settings.baseline:
        folders["baseline"] = str(typed_settings.baseline / f"{spec.name}.json")
    return folders


def _fitting_gates(suite: Suite, typed_settings: Settings) -> Layer:
    """Return the command line's gates whose metric and subset exist in the suite."""
    gates: Layer = {}
    for key in METRIC_SETTINGS:
        typed = getattr(typed_settings, key)
        names = [name for name in typed if _fits(name, suite)]
        if names:
            gates[key] = {name: typed[name] for name in names} if isinstance(typed, dict) else names
    has_sample_gate = "sample_min" in gates or "sample_max" in gates
    if "allowance" in typed_settings.model_fields_set and has_sample_gate:
        gates["allowance"] = typed_settings.allowance
    return gates


def _fits(name: str, suite: Suite) -> bool:
    """Return whether a suite has what `METRIC`, `SUBSET.METRIC` or `*.METRIC` names."""
    subset, dot, metric = name.rpartition(".")
    if metric not in suite.catalog:
        return False
    return not dot or subset in suite.groups or (subset == "*" and bool(suite.groups))


def _check_every_gate_is_used(specs: list[SuiteSpec], typed_settings: Settings) -> None:
    for key in METRIC_SETTINGS:
        for name in getattr(typed_settings, key):
            if not any(name in spec.typed.get(key, ()) for spec in specs):
                raise GlyphgateError(f"{key} {name} fits none of the suites")
    used = any("allowance" in spec.typed for spec in specs)
    if "allowance" in typed_settings.model_fields_set and not used:
        raise GlyphgateError(f"allowance {typed_settings.allowance:g} fits none of the suites")
