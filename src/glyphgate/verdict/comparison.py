"""How one run differs from another. It is also `comparison.json`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from glyphgate.metrics.metric import Catalog
from glyphgate.verdict.targets import Target


class Change(BaseModel):
    """One metric's value in the old run and in the new one."""

    old: float
    new: float
    delta: float
    interval: tuple[float, float] | None = None  # 95%, paired
    verdict: Literal["better", "worse", "unclear"] = "unclear"  # by that interval
    tolerance: float | None = None
    margin: float | None = None  # set where the paired test is a gate
    tested: tuple[float, float] | None = None  # the paired test's interval, at the corrected level
    gate: Literal["held", "improved", "failed"] | None = None


class Changes(BaseModel):
    """The change in each metric, over all samples or in one subset."""

    metrics: dict[str, Change]


@dataclass(slots=True, kw_only=True)
class Moved:
    """A sample whose value changed. It is a plain class to save memory, as there may be many."""

    id: str
    subset: str | None
    old: float
    new: float
    old_reading: str | None = None


class Comparison(Changes):
    """The changes over the samples that two runs share, and whether the gates on them held."""

    glyphgate: Literal["comparison"] = "comparison"
    format: Literal[1] = 1
    samples: int
    subsets: dict[str, Changes]
    passed: bool = True
    checked: list[str] = []  # items of the checklist
    scope: list[str] = []  # phrases that say what was not compared
    labels: tuple[str, str] = ("old", "new")  # of the two runs
    diagnosis: str = ""  # where a drop in spelling lies
    ranked_by: str | None = None
    samples_lost: int = 0
    samples_gained: int = 0
    lost: list[Moved] = []
    gained: list[Moved] = []
    notes: list[str] = []
    catalog: Catalog = {}

    def changes(self) -> Iterator[tuple[Target, Change]]:
        for subset, part in ((None, self), *self.subsets.items()):
            for name, change in part.metrics.items():
                yield Target(subset, name), change

    def where(self, gate: str) -> list[Target]:
        """Return the targets whose gate ended as "held", "improved" or "failed"."""
        return [target for target, change in self.changes() if change.gate == gate]

    def summary_line(self) -> str:
        """Describe the outcome in one line: the first failure, and the subsets that it lies in."""
        failed = self.where("failed")
        if not failed:
            improved = self.where("improved")
            if improved:
                return f"{improved[0]} improved: raise the baseline with --snapshot-update"
            return "no gated metric is worse"
        first = failed[0]
        change = dict(self.changes())[first]
        metric = self.catalog[first.metric]
        line = f"{first} went from {metric.show(change.old)} to {metric.show(change.new)}"
        subsets = self._suspect_subsets(first.metric)
        if subsets and not first.subset:
            line += f", in subset {', '.join(subsets[:5])}"
        return line

    def _suspect_subsets(self, metric: str) -> list[str]:
        """Return the subsets in which any gate failed, or in which `metric` is clearly worse."""
        subsets = []
        for target, change in self.changes():
            is_worse = target.metric == metric and change.verdict == "worse"
            if target.subset and (change.gate == "failed" or is_worse):
                subsets.append(target.subset)
        return list(dict.fromkeys(subsets))
