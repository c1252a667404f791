"""The names that gates use: `word_acc` overall, `posters.word_acc` in a subset, `*.cer` in each."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from glyphgate.metrics.common import LEADING
from glyphgate.report.model import UNLABELLED
from glyphgate.verdict.gating import Gating


class Target(NamedTuple):
    """A metric, over all samples or in one subset."""

    subset: str | None
    metric: str

    def __str__(self) -> str:
        return self.metric if self.subset is None else f"{self.subset}.{self.metric}"

    def covers(self, subsets: Iterable[str | None]) -> bool:
        """Whether a sample of those subsets counts towards it."""
        return self.subset is None or any(self.subset == (own or UNLABELLED) for own in subsets)

    def names(self) -> list[str]:
        """The names by which a tolerance or a margin applies to it, the most particular first."""
        return [str(self), f"*.{self.metric}", self.metric] if self.subset else [self.metric]


def targets(name: str, groups: Collection[str]) -> list[Target]:
    """What a name stands for."""
    subset, dot, metric = name.rpartition(".")
    if subset == "*":
        return [Target(label, metric) for label in groups]
    return [Target(subset if dot else None, metric)]


def default_gates(primary: str, available: Collection[str]) -> list[str]:
    """The primary metric, `spelling` and `extra_text`, as far as they are `available`."""
    return [name for name in (primary, *(metric.name for metric in LEADING)) if name in available]


def tested(gating: Gating, defaults: list[str], groups: Collection[str]) -> list[Target]:
    """What a statistical test can fail on. To give a metric a margin is to gate it."""
    names = [*(gating.gate or defaults), *gating.margin]
    return list(dict.fromkeys(target for name in names for target in targets(name, groups)))


def distance(table: Mapping[str, float], target: Target) -> float | None:
    """The tolerance or margin that is set for a target."""
    return next((table[name] for name in target.names() if name in table), None)
