"""Step 4: sum a run's scores into its report."""

import copy
from collections.abc import Iterable, Iterator

from glyphgate.report.build import build_report
from glyphgate.report.distances import add_distances
from glyphgate.report.model import Report
from glyphgate.run.ledger import REFERENCES, REPORT, Ledger, features_entry
from glyphgate.run.order_check import OrderCheck
from glyphgate.run.plan import RunPlan
from glyphgate.run.provenance import Provenance
from glyphgate.scoring.features import unpack
from glyphgate.scoring.score import Score
from glyphgate.suite.settings import Settings
from glyphgate.suite.suite import Suite


def sum_scores(
    name: str, settings: Settings, plan: RunPlan, scores: Iterable[Score], ledger: Ledger
) -> Report:
    """Build the report. It is complete only if one model made all outputs, each for its sample."""
    provenance = Provenance()
    order = None if plan.listed is None else OrderCheck(plan.listed)

    def checked_scores() -> Iterator[Score]:
        for score in scores:
            provenance.add(score)
            if order:
                order.add(score)
            yield score

    report = build_report(name, plan, checked_scores(), settings.seed)
    report.outputs = provenance.obtained()
    report.label = settings.label or plan.label
    report.notes += plan.notes
    report.left_out = plan.left_out
    report.skipped = plan.skipped
    report.shard = settings.shard
    if plan.origin and set(report.outputs) != {"found"}:
        report.generator = {"label": plan.origin.label, "model": plan.origin.model}
    if report.errors:
        return report

    incomplete = provenance.fault(ledger, has_checkpoint=bool(settings.checkpoint))
    if not incomplete and settings.shard:
        incomplete = "it is shard {} of {}".format(*settings.shard)
    if not incomplete and order:
        incomplete = order.fault()
    if incomplete:
        report.complete, report.incomplete = False, incomplete
    return report


def add_stored_distances(report: Report, suite: Suite, plan: RunPlan, ledger: Ledger) -> None:
    """Add FID and the other distances to a complete report, from the features in the ledger."""
    entries = (features_entry(suite.numbers[tally.id]) for tally in report.tallies)
    features = (unpack(ledger.get(entry) or b"") for entry in entries)
    add_distances(report, plan.distances, features, unpack(ledger.get(REFERENCES) or b""))


def stored_report(ledger: Ledger, lines: Iterable[bytes]) -> Report | None:
    """Return a copy of the report in the ledger, if there is one.

    The report is stored without its tallies. They are rebuilt from `lines`, the scores as JSON.
    """
    if not ledger.report:
        stored = ledger.get(REPORT)
        if not stored:
            return None
        ledger.report = Report.model_validate_json(stored)
        scores = map(Score.from_json, lines)
        ledger.report.tallies = [score.tally() for score in scores if score.error is None]
    # A test may change the report that it is given, and that must not change the verdict. The
    # tallies are many, so only their list is copied.
    tallies = ledger.report.tallies
    return copy.deepcopy(ledger.report, {id(tallies): list(tallies)})
