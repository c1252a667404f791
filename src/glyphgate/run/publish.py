"""Step 6: write the run folder, and only then any new baseline."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.files import short, write
from glyphgate.publish.contents import ShardExtras
from glyphgate.publish.folder import ClaimedFolder
from glyphgate.run.ledger import CACHE_FAULT
from glyphgate.run.provenance import source_tables
from glyphgate.run.shard_metadata import ShardMetadata
from glyphgate.run.view import CollectedRun, RunView
from glyphgate.scoring.score import Score
from glyphgate.verdict.thresholds import threshold_gates
from glyphgate.verdict.verdict import Verdict


class Published(NamedTuple):
    """Where a run was written, and which baselines were not."""

    folder: Path  # the run folder, or `last-attempt` within it
    refused_baselines: list[Path]  # the baselines that were to be updated, but were not written


def claim_folder(collected: CollectedRun) -> ClaimedFolder:
    """Lock the run folder, before any work. Raises if writing there would destroy an input."""
    settings = collected.settings
    inputs = [*map(Path, settings.samples), *settings.merge, *collected.baselines]
    inputs += filter(None, [settings.readings, settings.references])
    if settings.outputs.resolve() != collected.out.resolve():  # one folder may hold both
        inputs.append(settings.outputs)
    return ClaimedFolder(collected.out, inputs, collected.owner)


def publish_run(
    view: RunView, verdict: Verdict, folder: ClaimedFolder, cut_short: bool
) -> Published:
    """Complete the verdict's wording, write the run's files, and release the folder.

    A session that was `cut_short` writes no baseline. If a file cannot be written, the verdict
    becomes "no verdict".
    """
    offered = view.baseline_entries("accepted")
    plan = view.plan()
    accepted = {}
    if offered and not cut_short and _thresholds_hold(view, verdict):
        accepted = offered
    verdict.notes += _notes(view)
    _describe_update(view, verdict, accepted)
    if plan and plan.idle:
        verdict.with_scope(f"no effect: {list_some(plan.idle, 9)}")
    else:
        verdict.with_scope()
    written = view.collected.out
    with folder:
        try:
            written = _write_folder(view, verdict, folder)
            for path, content in accepted.items():
                write(path, content)
        except GlyphgateError as error:
            verdict.result, verdict.reason = "no verdict", str(error)
            accepted = {}
            _describe_update(view, verdict, accepted)
            with suppress(GlyphgateError):
                written = _write_folder(view, verdict, folder)
    return Published(written, [path for path in offered if path not in accepted])


def _thresholds_hold(view: RunView, verdict: Verdict) -> bool:
    """Return whether the run may become a baseline.

    It must meet the thresholds even if their cases were deselected or xfailed.
    """
    report = verdict.report
    try:
        gates = threshold_gates(view.collected.settings, report.catalog, report.groups)
        return not verdict.exit_code and all(gate(report).held for gate in gates.values())
    except GlyphgateError:
        return False


def _describe_update(view: RunView, verdict: Verdict, accepted: Mapping[Path, bytes]) -> None:
    """Say in the verdict which baselines are written, if any.

    A baseline that is replaced has checked nothing, so the verdict must not say that it held.
    """
    updates = [gate for gate in verdict.gates if gate.status == "updated"]
    if not accepted:
        for gate in updates:
            gate.status, gate.detail = "skipped", "no baseline was written"
        if updates or view.collected.settings.snapshot_update:
            verdict.notes.append("No baseline was written.")
        return

    wrote = f"wrote the baseline {list_some(str(short(path)) for path in accepted)}"
    for gate in updates:
        gate.detail = wrote
    others = verdict.reason
    if verdict.passed:
        others = "the other gates hold"
    elif others.startswith("no threshold"):
        others = "no other gate is set"
    verdict.reason = f"{wrote} without comparing; {others}"
    for outputs in dict.fromkeys(view.baseline_entries("renewal").values()):
        verdict.reason += f"; {outputs.decode()}"


def _write_folder(view: RunView, verdict: Verdict, folder: ClaimedFolder) -> Path:
    plan = view.plan()
    for_merge = None
    if verdict.report.shard and plan:
        keys = (Score.from_json(line).sources for line in view.lines())
        metadata = ShardMetadata.of(plan, view.collected.settings, source_tables(view.ledger, keys))
        for_merge = ShardExtras(metadata, view.features() if plan.distances else None)
    began = bool(verdict.report.samples or (plan and plan.origin))
    return folder.publish(verdict, view.lines, for_merge, began)


def _notes(view: RunView) -> list[str]:
    notes = list(view.collected.notes)
    settings = view.collected.settings
    plan = view.plan()
    cache_fault = view.ledger.get(CACHE_FAULT)
    if cache_fault:
        notes.append(f"Nothing is kept for the next run: {cache_fault.decode()}.")
    origin = plan.origin if plan else None
    if origin and origin.resumed:
        notes.append(
            "Outputs of an interrupted run were kept, as --resume asks. If the model has changed "
            "since, run again without it."
        )
    elif origin and origin.ticket:  # nothing identifies the model
        if settings.resume:
            notes.append("There was no unfinished run to resume.")
        notes.append("Every run makes all outputs anew until --checkpoint names the model.")
        if settings.shard:
            notes.append("Without it, the merge cannot tell that one model made all shards.")
    return notes
