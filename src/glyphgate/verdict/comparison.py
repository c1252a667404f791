"""How one run differs from another. It is also `comparison.json`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from glyphgate.metrics.metric import Catalog
from glyphgate.verdict.targets import Target


class Change(BaseModel):
    """One metric in both runs."""

    old: float
    new: float
    delta: float
    interval: tuple[float, float] | None = None  # 95%, paired
    verdict: Literal["better", "worse", "unclear"] = "unclear"  # by that interval
    tolerance: float | None = None
    margin: float | None = None  # set where the paired test is a gate
    tested: tuple[float, float] | None = None  # the interval there, at its share of the level
    gate: Literal["held", "improved", "failed"] | None = None


class Changes(BaseModel):
    """Every metric of a subset."""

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
    scope: list[str] = []  # which samples were not compared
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
        return [target for target, change in self.changes() if change.gate == gate]

    def in_a_line(self) -> str:
        """What failed, and the subsets that it points to."""
        failed = self.where("failed")
        if not failed:
            if improved := self.where("improved"):
                return f"{improved[0]} improved: raise the baseline with --snapshot-update"
            return "no gated metric is worse"
        first, changes = failed[0], dict(self.changes())
        subsets = {
            target.subset: None
            for target, moved in changes.items()
            if target.subset
            and (
                moved.gate == "failed" or (target.metric, moved.verdict) == (first.metric, "worse")
            )
        }
        named = subsets and not first.subset
        where = f", in subset {', '.join(list(subsets)[:5])}" if named else ""
        show, change = self.catalog[first.metric].show, changes[first]
        return f"{first} went from {show(change.old)} to {show(change.new)}{where}"
