"""Find the options that were set, but have no effect on this run. The verdict names them."""

from glyphgate.benchmarks.sources import is_benchmark_name
from glyphgate.options.declarations import OPTIONS
from glyphgate.options.option import Condition
from glyphgate.scoring.plan import Plan
from glyphgate.suite.suite import Suite


def unused_options(suite: Suite, plan: Plan, generating: bool) -> list[str]:
    """Return the names of the options that were set, but have no effect.

    Gates are never among them, because a gate that can have no effect is refused.
    """
    settings = suite.settings
    is_met = _conditions(suite, plan, generating)
    no_effect = [
        name for name, option in OPTIONS.items() if option.needs and not is_met[option.needs]
    ]
    no_effect += settings.ignored_shorthands()
    unused = [name for name in no_effect if name in suite.given and getattr(settings, name)]
    return [*unused, *suite.retired]


def _conditions(suite: Suite, plan: Plan, generating: bool) -> dict[Condition, bool]:
    """Return, for each condition that an option can need, whether this run meets it."""
    settings = suite.settings
    families = plan.families
    reading = "text" in families and not settings.readings
    benchmarks = [is_benchmark_name(source) for source in settings.samples]
    return {
        "generating": generating,
        "reading text": reading,
        "scoring text": "text" in families,
        "opening media": reading or bool(plan.embedded),
        "embedding": bool(plan.embedded),
        "clip": "clip" in families,
        "fid": "fid" in families,
        "dino": "dino" in families,
        "distances": bool(plan.distances),
        "a benchmark": any(benchmarks),
        "a manifest": not all(benchmarks),
        "comparing": not settings.snapshot_update,
        "a statistical test": settings.baseline_test == "paired" or settings.stops_early,
        "matching the authors": not plan.differences,
    }
