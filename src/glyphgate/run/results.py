"""What the ledger holds about a run, for the workers that fill it and the process that reports."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from glyphgate.files import digest
from glyphgate.report.build import build_report
from glyphgate.report.model import Report
from glyphgate.run.ledger import Ledger
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.suite.settings import Gating, Settings


class Roster(BaseModel):
    """A run as it was collected. With this, the reporting process need not load the suite."""

    name: str
    settings: Settings
    out: Path
    schedule: list[int]  # the samples' numbers, in the order in which they run
    # By node id: its kind, its name, and whether the plugin added it.
    cases: dict[str, tuple[Literal["sample", "gate"], str, bool]]
    deselected_gates: list[str]
    baselines: list[Path]


def gating_of(settings: Settings) -> Gating:
    """When a run is tested both on the way and at the end, each test gets half of the level."""
    twice = settings.stop_early and settings.baseline_test == "paired"
    return settings.model_copy(update={"level": settings.level / 2}) if twice else settings


def baseline_entry(kind: str, path: Path) -> str:
    """The ledger's name for what a gate found out about a baseline: `comparison` or `accepted`."""
    return f"{kind}-{digest(path)}"


class Results:
    def __init__(self, ledger: Ledger, roster: Roster) -> None:
        self.ledger, self.roster = ledger, roster

    def plan(self) -> Plan | None:
        found = self.ledger.get("plan")
        return Plan.model_validate_json(found) if found else None

    def score(self, number: int) -> Score | None:
        found = self.ledger.get(f"score-{number}")
        return Score.model_validate_json(found) if found else None

    def lines(self) -> Iterator[bytes]:
        """The scores so far as JSON, in manifest order."""
        found = (self.ledger.get(f"score-{number}") for number in sorted(self.roster.schedule))
        return filter(None, found)

    def scores(self) -> Iterator[Score]:
        return map(Score.model_validate_json, self.lines())

    def features(self) -> Iterator[tuple[str, bytes]]:
        for name in ("references", *(f"features-{number}" for number in self.roster.schedule)):
            if found := self.ledger.get(name):
                yield name, found

    def report(self) -> Report:
        """The report that the gates saw; or, if none ran, one on what there is."""
        if found := self.ledger.get("report"):
            return Report.model_validate_json(found)
        settings = self.roster.settings
        unplanned = Plan(signature={"samples": {"count": len(self.roster.schedule)}}, metrics=[])
        plan = self.plan() or unplanned
        report = build_report(self.roster.name, settings, plan, self.scores())
        if report.complete and plan.distances:
            report.complete, report.incomplete = False, "no gate ran, so no distance was measured"
        return report
