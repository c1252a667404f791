"""A run as it was collected, and what its ledger holds, for the process that reports."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from glyphgate.metrics.metric import Catalog
from glyphgate.report.model import Report
from glyphgate.run.ledger import (
    PLAN,
    REFERENCES,
    BaselineEntry,
    Ledger,
    baseline_entry,
    features_entry,
    score_entry,
)
from glyphgate.run.plan import RunPlan
from glyphgate.run.summing import stored_report, sum_scores
from glyphgate.scoring.score import Score
from glyphgate.suite.settings import Settings
from glyphgate.verdict.gating import Gating


class Role(NamedTuple):
    """What a test is to its run."""

    kind: Literal["sample", "gate"]
    name: str  # a sample's id, or a gate's name
    own: bool  # whether the user wrote it


class CollectedRun(BaseModel):
    """With this, the reporting process need not load the suite."""

    name: str
    place: int = 0  # among the session's runs
    settings: Settings
    catalog: Catalog
    out: Path
    within: Path | None  # the folder that it was given, if several runs have divided that
    session: str  # stands for all the suites that run together
    owner: list[str]  # the suite, as its run folder records it
    schedule: list[int]  # the samples' numbers, in the order in which they run
    cases: dict[str, Role]  # by node id
    deselected: list[Role]
    others: list[str]  # tests under the suite's marker that take neither `score` nor `report`
    baselines: list[Path]  # of the gates that will run
    deselected_baselines: list[Path]  # of those that were deselected
    checklist: list[str]
    notes: list[str]


def gating_of(settings: Settings) -> Gating:
    """When a run is tested both on the way and at the end, each test gets half of the level."""
    twice = settings.stops_early and settings.baseline_test == "paired"
    return settings.model_copy(update={"level": settings.level / 2}) if twice else settings


class RunView:
    """Reads a run's ledger, and computes no score."""

    def __init__(self, ledger: Ledger, collected: CollectedRun) -> None:
        self.ledger, self.collected = ledger, collected

    def plan(self) -> RunPlan | None:
        found = self.ledger.get(PLAN)
        return RunPlan.model_validate_json(found) if found else None

    def score(self, number: int) -> Score | None:
        found = self.ledger.get(score_entry(number))
        return Score.model_validate_json(found) if found else None

    def lines(self) -> Iterator[bytes]:
        """The scores so far as JSON, in manifest order."""
        found = (self.ledger.get(score_entry(number)) for number in sorted(self.collected.schedule))
        return filter(None, found)

    def features(self) -> Iterator[tuple[str, bytes]]:
        for name in (REFERENCES, *map(features_entry, self.collected.schedule)):
            if found := self.ledger.get(name):
                yield name, found

    def baseline_entries(self, kind: BaselineEntry) -> dict[Path, bytes]:
        """What the gates have noted of this kind, by baseline."""
        found = {p: self.ledger.get(baseline_entry(kind, p)) for p in self.collected.baselines}
        return {path: content for path, content in found.items() if content}

    def report(self) -> Report:
        """The report that the gates saw; or, if none ran, one on what there is."""
        if found := stored_report(self.ledger, self.lines()):
            return found
        run = self.collected
        plan = self.plan() or RunPlan(
            signature={"protocol": run.settings.protocol, "samples": {"count": len(run.schedule)}},
            catalog=run.catalog,
            metrics=[],
        )
        scores = map(Score.model_validate_json, self.lines())
        report = sum_scores(run.name, run.settings, plan, scores, self.ledger)
        if report.complete and plan.distances:
            report.complete, report.incomplete = False, "no gate ran, so no distance was measured"
        return report
