"""Give the reporting process read access to a run: what was collected, and what was scored."""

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
    """The part that a test plays in its run: it checks one sample, or it is a gate."""

    kind: Literal["sample", "gate"]
    name: str  # a sample's id, or a gate's name
    own: bool  # whether the user wrote it


class CollectedRun(BaseModel):
    """What pytest collected for a run. It saves the reporting process from loading the suite."""

    name: str
    place: int = 0  # the run's position among the session's runs
    settings: Settings
    catalog: Catalog
    out: Path
    within: Path | None  # the parent of `out`, if several runs were given that same folder
    session: str  # a digest of all the suites that run together
    owner: list[str]  # the suite, as its run folder records it
    schedule: list[int]  # the samples' numbers, in the order in which they run
    cases: dict[str, Role]  # by node id
    deselected: list[Role]
    others: list[str]  # tests under the suite's marker that take neither `score` nor `report`
    baselines: list[Path]  # the files of the baseline gates that will run
    deselected_baselines: list[Path]  # the files of those that were deselected
    checklist: list[str]
    notes: list[str]


def gating_of(settings: Settings) -> Gating:
    """Return the settings for comparing a run with its baseline.

    A run that is tested both while it runs and at its end gives each test half of the significance
    level.
    """
    if settings.stops_early and settings.baseline_test == "paired":
        return settings.model_copy(update={"level": settings.level / 2})
    return settings


class RunView:
    """Reads a run's ledger, and computes no score."""

    def __init__(self, ledger: Ledger, collected: CollectedRun) -> None:
        self.ledger = ledger
        self.collected = collected

    def plan(self) -> RunPlan | None:
        stored = self.ledger.get(PLAN)
        return RunPlan.model_validate_json(stored) if stored else None

    def score(self, number: int) -> Score | None:
        stored = self.ledger.get(score_entry(number))
        return Score.from_json(stored) if stored else None

    def lines(self) -> Iterator[bytes]:
        """Yield the scores so far as JSON, in manifest order."""
        for number in sorted(self.collected.schedule):
            line = self.ledger.get(score_entry(number))
            if line:
                yield line

    def features(self) -> Iterator[tuple[str, bytes]]:
        """Yield the name and the content of each entry of features."""
        for name in (REFERENCES, *map(features_entry, self.collected.schedule)):
            content = self.ledger.get(name)
            if content:
                yield name, content

    def baseline_entries(self, kind: BaselineEntry) -> dict[Path, bytes]:
        """Return the entries of one kind that the gates have stored, by baseline file."""
        entries = {}
        for path in self.collected.baselines:
            content = self.ledger.get(baseline_entry(kind, path))
            if content:
                entries[path] = content
        return entries

    def report(self) -> Report:
        """Return the report that the gates saw. If no gate ran, sum the scores so far."""
        stored = stored_report(self.ledger, self.lines())
        if stored:
            return stored
        run = self.collected
        plan = self.plan() or RunPlan(
            signature={"protocol": run.settings.protocol, "samples": {"count": len(run.schedule)}},
            catalog=run.catalog,
            metrics=[],
        )
        scores = map(Score.from_json, self.lines())
        report = sum_scores(run.name, run.settings, plan, scores, self.ledger)
        if report.complete and plan.distances:
            report.complete, report.incomplete = False, "no gate ran, so no distance was measured"
        return report
