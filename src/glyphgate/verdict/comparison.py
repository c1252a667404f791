"""How one run differs from another. It is also `comparison.json`."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import Literal

from pydantic import BaseModel

from glyphgate.errors import count
from glyphgate.metrics.metric import Catalog, Metric
from glyphgate.verdict.targets import Target

# A suite with too few prompts for the paired test is "too small", or "inconclusive" if it fell.
Outcome = Literal["passed", "failed", "too small", "inconclusive"]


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
    # "untested" means that there are too few prompts for the paired test.
    gate: Literal["held", "improved", "failed", "untested"] | None = None
    prompts: int = 0  # how many count towards the metric
    worse: int = 0  # how many of them got worse
    better: int = 0
    # The prompts that an untested gate needs, or about as many as would settle an unclear drop.
    prompts_needed: int | None = None
    within_noise: bool = False  # whether it has failed a tolerance, but is not significant

    def falls_short(self, metric: Metric) -> bool:
        """Whether it is worse than its margin by enough to matter, whether or not that is noise."""
        return -metric.sign * self.delta > (self.margin or 0) + (metric.tolerance or 0)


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
    flawless: tuple[int, int] | None = None  # how many samples are, in each run
    labels: tuple[str, str] = ("old", "new")  # of the two runs
    diagnosis: str = ""  # where a drop in spelling lies
    ranked_by: str | None = None
    samples_lost: int = 0
    samples_gained: int = 0
    lost: list[Moved] = []
    gained: list[Moved] = []
    # By metric: the samples that are not in `lost`, but got worse in another metric that matters.
    also_lost: dict[str, list[Moved]] = {}
    notes: list[str] = []
    catalog: Catalog = {}

    def changes(self) -> Iterator[tuple[Target, Change]]:
        for subset, part in ((None, self), *self.subsets.items()):
            for name, change in part.metrics.items():
                yield Target(subset, name), change

    def where(self, gate: str) -> list[Target]:
        """Return the targets whose gate ended in this way, such as "failed"."""
        return [target for target, change in self.changes() if change.gate == gate]

    def failures(self) -> list[Target]:
        """Return the targets that have failed. Those that may be noise come last."""
        changes = dict(self.changes())
        return sorted(self.where("failed"), key=lambda target: changes[target].within_noise)

    def unsettled(self) -> list[Target]:
        """Return the gated targets that fell, where the paired test cannot tell that from noise."""
        return [
            target
            for target, change in self.changes()
            if change.gate != "failed"
            and change.prompts_needed
            and change.falls_short(self.catalog[target.metric])
        ]

    def outcome(self) -> Outcome:
        """Return the status of the gate that this comparison is."""
        untested = self.where("untested")
        if self.where("failed"):
            return "failed"
        if untested:
            return "inconclusive" if set(untested) & set(self.unsettled()) else "too small"
        return "passed"

    def summary_line(self) -> str:
        """Describe the outcome in one line."""
        failed, untested, unsettled = self.failures(), self.where("untested"), self.unsettled()
        if failed:
            return self._describe_failure(failed[0])
        if untested:
            fallen = [target for target in untested if target in unsettled]
            return self._describe_untested((fallen or untested)[0], fell=bool(fallen))
        if unsettled:
            return self._describe_unsettled(unsettled[0])
        improved = self.where("improved")
        if improved:
            return f"{improved[0]} improved: raise the baseline with --snapshot-update"
        return self.all_clear()

    def all_clear(self) -> str:
        """Describe a comparison in which no gated metric has fallen by enough to matter."""
        if any(change.gate and change.worse for _, change in self.changes()):
            return "some samples got worse, but no gated metric fell by more than is allowed"
        return "no gated metric is worse"

    def _went(self, target: Target) -> tuple[Change, str]:
        change = dict(self.changes())[target]
        show = self.catalog[target.metric].show
        return change, f"{target} went from {show(change.old)} to {show(change.new)}"

    def _describe_failure(self, target: Target) -> str:
        change, line = self._went(target)
        subsets = self._suspect_subsets(target.metric)
        if subsets and not target.subset:
            line += f", in subset {', '.join(subsets[:5])}"
        if change.within_noise:
            prompts = count(change.prompts, "prompt")
            line += f", which is beyond its tolerance but within the noise of {prompts}"
        return line

    def _describe_untested(self, target: Target, fell: bool) -> str:
        change, went = self._went(target)
        instead = "give it a tolerance" if target.subset else "set baseline_test to tolerance"
        needs = (
            f"at this level of false alarms the paired test needs {change.prompts_needed} "
            f"prompts, and {'it' if fell else target} has {change.prompts}; add prompts, or "
            f"{instead}"
        )
        return f"{went}, but {needs}" if fell else needs

    def _describe_unsettled(self, target: Target) -> str:
        change, went = self._went(target)
        about = float(f"{10 * ceil((change.prompts_needed or 0) / 10):.2g}")
        return (
            f"{went}, with {change.worse:,} of {count(change.prompts, 'prompt')} worse and "
            f"{change.better:,} better; that is not yet significant, and about {about:,.0f} "
            "prompts would settle it"
        )

    def _suspect_subsets(self, metric: str) -> list[str]:
        """Return the subsets in which any gate failed, or in which `metric` is clearly worse."""
        subsets = []
        for target, change in self.changes():
            is_worse = target.metric == metric and change.verdict == "worse"
            if target.subset and (change.gate == "failed" or is_worse):
                subsets.append(target.subset)
        return list(dict.fromkeys(subsets))
