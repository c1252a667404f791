"""The settings that turn a report into a verdict."""

from glyphgate.options.declarations import GateOptions
from glyphgate.options.validation import Validated

# The settings that name metrics: those that bound one, and those that compare it with a baseline.
BOUNDS = ("min", "max", "sample_min", "sample_max")
COMPARISON_SETTINGS = ("tolerance", "gate", "margin")
METRIC_SETTINGS = (*BOUNDS, *COMPARISON_SETTINGS)


class Gating(Validated, GateOptions):
    """Thresholds, and how to compare a run with a baseline."""

    def named_metrics(self, settings: tuple[str, ...] = METRIC_SETTINGS) -> set[str]:
        """Return the metrics that these settings name, without any `SUBSET.` prefix."""
        return {name.rpartition(".")[2] for key in settings for name in getattr(self, key)}
