"""One command line for one suite or several. Of several, each gets its own folders and gates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from glyphgate.benchmarks.sources import is_name
from glyphgate.errors import GlyphgateError
from glyphgate.suite.layers import Layer, anchored, layer, merged
from glyphgate.suite.load import load_suite
from glyphgate.suite.settings import Settings
from glyphgate.suite.spec import SuiteSpec
from glyphgate.suite.suite import Suite
from glyphgate.verdict.gating import NAMING

_DIVIDED = ("outputs", "baseline", "allowance", *NAMING)  # the options that differ by suite


def resolve_suites(names: Sequence[str], options: Mapping[str, Any]) -> list[SuiteSpec]:
    """Turn the suites and the options of a command line into a spec for each suite."""
    if len(names) == 1:
        return [SuiteSpec.here(names[0], options, "the command line")]
    home = Path.cwd()
    typed = layer(options, home, "the command line")
    common = {key: value for key, value in typed.items() if key not in _DIVIDED}
    specs = [SuiteSpec.of(anchored(name, home), home, common) for name in names]
    for name, times in Counter(spec.name for spec in specs).items():
        if times > 1:
            raise GlyphgateError(f"two suites are called {name}; run them apart")

    asked = merged([typed], "")
    divided = []
    for spec in specs:
        spec = spec.overridden(_own_folders(spec, asked))
        divided.append(spec.overridden(_fitting_gates(load_suite(spec), asked)))
    _check_every_gate_is_used(divided, asked)
    return divided


def _own_folders(spec: SuiteSpec, asked: Settings) -> Layer:
    folders = {}
    if "outputs" in asked.model_fields_set or is_name(spec.source):
        folders["outputs"] = str(Path(spec.home, asked.outputs, spec.name))
    if asked.baseline:
        folders["baseline"] = str(asked.baseline / f"{spec.name}.json")
    return folders


def _fitting_gates(suite: Suite, asked: Settings) -> Layer:
    """The typed gates whose metric and subset the suite has."""
    gates: Layer = {}
    for key in NAMING:
        typed = getattr(asked, key)
        names = [name for name in typed if _fits(name, suite)]
        if names:
            gates[key] = {name: typed[name] for name in names} if isinstance(typed, dict) else names
    if "allowance" in asked.model_fields_set and gates.keys() & {"sample_min", "sample_max"}:
        gates["allowance"] = asked.allowance
    return gates


def _fits(name: str, suite: Suite) -> bool:
    subset, dot, metric = name.rpartition(".")
    if metric not in suite.catalog:
        return False
    return not dot or subset in suite.groups or (subset == "*" and bool(suite.groups))


def _check_every_gate_is_used(specs: list[SuiteSpec], asked: Settings) -> None:
    for key in NAMING:
        for name in getattr(asked, key):
            if not any(name in spec.typed.get(key, ()) for spec in specs):
                raise GlyphgateError(f"{key} {name} fits none of the suites")
    used = any("allowance" in spec.typed for spec in specs)
    if "allowance" in asked.model_fields_set and not used:
        raise GlyphgateError(f"allowance {asked.allowance:g} fits none of the suites")
