"""The names that gates use: `word_acc` overall, `posters.word_acc` in a subset, `*.cer` in each."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from glyphgate.metrics.common import COMMON
from glyphgate.metrics.metric import Catalog
from glyphgate.report.model import UNLABELLED
from glyphgate.verdict.gating import Gating


class Target(NamedTuple):
    """A metric, over all samples or in one subset."""

    subset: str | None
    metric: str

    def __str__(self) -> str:
        return self.metric if self.subset is None else f"{self.subset}.{self.metric}"

    def covers(self, subsets: Iterable[str | None]) -> bool:
        """Whether a sample that belongs to these subsets counts towards the target."""
        return self.subset is None or any(self.subset == (label or UNLABELLED) for label in subsets)

    def names(self) -> list[str]:
        """Return the names that can set this target's tolerance or margin, most specific first."""
        return [str(self), f"*.{self.metric}", self.metric] if self.subset else [self.metric]


def targets(name: str, groups: Collection[str]) -> list[Target]:
    """Expand a name into its targets. `*.METRIC` gives one for each of the `groups`."""
    subset, dot, metric = name.rpartition(".")
    if subset == "*":
        return [Target(label, metric) for label in groups]
    return [Target(subset if dot else None, metric)]


def default_gates(primary: str, catalog: Catalog, available: Collection[str]) -> list[str]:
    """Return those of the primary, the essential and the common metrics that are `available`."""
    essential = (name for name, metric in catalog.items() if metric.essential)
    names = dict.fromkeys([primary, *essential, *(metric.name for metric in COMMON)])
    return [name for name in names if name in available]


def tested(gating: Gating, defaults: list[str], groups: Collection[str]) -> list[Target]:
    """Return the targets that a statistical test can fail. A margin also makes a metric one."""
    names = [*(gating.gate or defaults), *gating.margin]
    return list(dict.fromkeys(target for name in names for target in targets(name, groups)))


def setting_for(table: Mapping[str, float], target: Target) -> float | None:
    """Look a target up in a table of tolerances or margins. Returns None if none applies."""
    for name in target.names():
        if name in table:
            return table[name]
    return None
