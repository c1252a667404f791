"""One command line for several suites: each gets its own folders, and the gates that fit it."""

from collections import Counter
from collections.abc import Container
from pathlib import Path

from glyphgate.benchmarks.sources import is_name
from glyphgate.errors import GlyphgateError
from glyphgate.suite.layers import Layer, anchored
from glyphgate.suite.suite import SuiteSpec
from glyphgate.verdict.gating import NAMING

SEVERAL = "GLYPHGATE_SUITES"  # the result of `divide`, as JSON; workers inherit it
DIVIDED = ("outputs", "baseline", "allowance", *NAMING)  # the options that it takes over


def divide(suites: list[str], flags: Layer, home: Path) -> list[tuple[str, str, Layer]]:
    """Each suite's name, its source, and its share of the options in `DIVIDED`."""
    common = {key: value for key, value in flags.items() if key not in DIVIDED}
    specs = [SuiteSpec.of(anchored(suite, home), [common], home) for suite in suites]
    if twice := [name for name, times in Counter(s.name for s in specs).items() if times > 1]:
        raise GlyphgateError(f"two suites are called {twice[0]}; run them apart")
    asked = SuiteSpec.of("", [flags], home).settings()
    unused = {(key, name) for key in NAMING for name in getattr(asked, key)}
    found = []
    for spec in specs:
        own: Layer = {}
        if "outputs" in flags or is_name(spec.source):
            own["outputs"] = str(home / asked.outputs / spec.name)
        if asked.baseline:
            own["baseline"] = str(asked.baseline / f"{spec.name}.json")
        suite = SuiteSpec.of(spec.source, [own | common], home).load()
        for key in NAMING:
            given = getattr(asked, key)
            names = [n for n in given if _fits(n, suite.catalog, suite.groups)]
            unused -= {(key, name) for name in names}
            if names:
                own[key] = (
                    {name: given[name] for name in names} if isinstance(given, dict) else names
                )
        if "allowance" in flags and own.keys() & {"sample_min", "sample_max"}:
            own["allowance"] = flags["allowance"]
        found.append((spec.name, spec.source, own))
    if "allowance" in flags and not any("allowance" in own for *_, own in found):
        unused.add(("allowance", flags["allowance"]))
    if unused:
        raise GlyphgateError("{} {} fits none of the suites".format(*min(unused)))
    return found


def _fits(name: str, metrics: Container[str], groups: list[str]) -> bool:
    subset, dot, metric = name.rpartition(".")
    return metric in metrics and (not dot or subset in groups or (subset == "*" and bool(groups)))
