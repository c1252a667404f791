"""Where a run's outputs came from. A report is complete only if one model made them all."""

import copy
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from glyphgate.errors import some
from glyphgate.files import digest
from glyphgate.generate.origin import Origin
from glyphgate.generate.sources import Source
from glyphgate.generate.supplier import Supplied
from glyphgate.report.build import build_report
from glyphgate.report.model import Report
from glyphgate.run.ledger import Ledger
from glyphgate.run.shifts import Shifts
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.suite.settings import Settings
from glyphgate.suite.suite import Suite

SOURCES = "sources-"  # in the ledger, before a table's digest


class RunPlan(Plan):
    """A plan, and what a run adds to it."""

    origin: Origin | None = None
    left_out: dict[str, int] = {}
    idle: list[str] = []  # options that were set, and have no effect
    label: str | None = None
    remote: bool = False  # whether the reader is a server
    in_order: bool = False  # whether samples were paired with files by their order
    listed: dict[str, str] = {}  # and if so, the text of every prompt in the list
    notes: list[str] = []


def label_of(suite: Suite, source: Source | None) -> str | None:
    """The run's name. With none, a comparison calls it after its own folder."""
    settings = suite.settings
    if settings.label:
        return settings.label
    if source:
        kind, _, rest = source.label.partition(":")
        return Path(rest).name if rest else kind.split()[0]
    return settings.outputs.resolve().name if "outputs" in suite.given else None


def stamp(score: Score, supplied: Supplied, ledger: Ledger) -> None:
    """Note in a score what made its output. Tables of source files are long, so are kept once."""
    score.obtained = supplied.obtained
    if record := supplied.record:
        score.remarks += record.remarks
        score.model, score.epoch = record.model, record.epoch or None
        if record.sources:
            score.sources = digest(record.sources)[:16]
            if not ledger.get(SOURCES + score.sources):
                ledger.put(SOURCES + score.sources, json.dumps(record.sources).encode())


def source_tables(ledger: Ledger, keys: Iterable[str | None]) -> dict[str, dict[str, str]]:
    """The tables that some scores name."""
    return {key: json.loads(ledger.get(SOURCES + key) or "{}") for key in set(keys) if key}


def stored_report(ledger: Ledger, lines: Iterable[bytes]) -> Report | None:
    """The report in the ledger, if there is one. It is stored without the tallies of `lines`."""
    if not ledger.report and (found := ledger.get("report")):
        ledger.report, scores = (
            Report.model_validate_json(found),
            map(Score.model_validate_json, lines),
        )
        ledger.report.tallies = [score.tally() for score in scores if score.error is None]
    if not (report := ledger.report):
        return None
    # A test may change the one that it is given, and the verdict must not follow.
    return copy.deepcopy(report, {id(report.tallies): list(report.tallies)})


def summed(
    name: str, settings: Settings, plan: RunPlan, scores: Iterable[Score], ledger: Ledger
) -> Report:
    """The report of a run."""
    obtained, shifts = Counter[str](), Shifts(plan.listed)
    # Each maps what was met to the first sample that has it.
    models, epochs, sources = (dict[str, str]() for _ in range(3))

    def watched() -> Iterator[Score]:
        for score in scores:
            if plan.in_order:
                shifts.add(score)
            if score.obtained:
                obtained[score.obtained] += 1
            for met, own in (
                (models, score.model),
                (epochs, score.epoch),
                (sources, score.sources),
            ):
                if own:
                    met.setdefault(own, score.id)
            yield score

    report = build_report(name, plan, watched(), settings.seed)
    ways = ("made", "reused", "found", "refused")
    report.outputs = {way: obtained[way] for way in ways if obtained[way]}
    report.label = settings.label or plan.label
    report.notes += plan.notes
    report.left_out, report.shard = plan.left_out, settings.shard
    if plan.origin and set(report.outputs) != {"found"}:
        report.generator = {"label": plan.origin.label, "model": plan.origin.model}
    if not report.errors:
        vouched = bool(settings.checkpoint)
        mixed = _mixed(models, {} if vouched else epochs, sources, ledger)
        shard = settings.shard and "it is shard {} of {}".format(*settings.shard)
        if why := mixed or shard or shifts.fault():
            report.complete, report.incomplete = False, why
    return report


def _mixed(
    models: dict[str, str], epochs: dict[str, str], sources: dict[str, str], ledger: Ledger
) -> str | None:
    if len(models) > 1:
        return f"the outputs of {some(models.values())} come from different models; generate again"
    versions: dict[str, tuple[str, str]] = {}
    for key, table in sorted(source_tables(ledger, sources).items()):
        for file, content in table.items():
            first, sample = versions.setdefault(file, (content, sources[key]))
            if first != content:
                return (
                    f"the outputs of {sample} and {sources[key]} come from different models: "
                    f"{file} was changed in between; generate again"
                )
    if len(epochs) > 1:
        return (
            f"the outputs of {some(epochs.values())} come from separate runs of a model that "
            "nothing identifies, so its weights may have differed. If they did not, say so with "
            "--checkpoint LABEL"
        )
    return None
