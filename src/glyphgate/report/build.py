"""Sum scores into a report. This is the only place where that happens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cache
from importlib.metadata import version
from math import fsum
from unicodedata import normalize

from glyphgate.devices import idle_gpu_remark
from glyphgate.errors import count, list_some
from glyphgate.metrics.common import flaws_in
from glyphgate.metrics.metric import Catalog, pool, value, values
from glyphgate.report.breakdown import BreakdownSum
from glyphgate.report.model import Report, Summary
from glyphgate.report.resampling import intervals
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.scoring.signature import section
from glyphgate.scoring.tally import Tally

_FROZEN = "Frozen, so perfectly alike from frame to frame"
_IDENTICAL_FILES = "Different samples or seeds have identical files"
_release = cache(version)


def build_report(name: str, plan: Plan, scores: Iterable[Score], seed: int = 0) -> Report:
    """Sum the scores into a report.

    `scores` are read once and not kept, so that a large suite needs little memory.
    """
    tallies: list[Tally] = []
    failed: list[str] = []
    remarks: dict[str, list[str]] = {}
    motion: dict[str, float] = {}
    devices: dict[str, set[str]] = {}
    execution = Counter[str]()
    uncounted = Counter[str]()
    unjudged = Counter[str]()
    prompts_cut = 0
    breakdown = BreakdownSum()
    first_with_preview: dict[str, str] = {}  # identical outputs have previews of the same name
    for score in scores:
        if score.error is not None:
            failed.append(score.id)
            continue
        tallies.append(score.tally())
        breakdown.add(score)
        if score.media and score.obtained != "refused":
            first = first_with_preview.setdefault(score.media.preview, score.id)
            if first != score.id:
                remarks.setdefault(_IDENTICAL_FILES, []).append(f"{score.id} = {first}")
        if score.left_out:
            uncounted[score.left_out] += 1
            remarks.setdefault(f"Left out, with {score.left_out}", []).append(score.id)
        for what in score.unjudged:
            unjudged[what] += 1
            remarks.setdefault(f"With {what}", []).append(score.id)
        if score.prompt_cut:
            prompts_cut += 1
        if score.execution:
            execution[score.execution] += 1
        for family, device in score.devices.items():
            devices.setdefault(family, set()).add(device)
        if score.media and score.media.motion is not None:
            motion[score.id] = score.media.motion
        for remark in score.remarks:
            remarks.setdefault(remark, []).append(score.id)
        if score.media and score.media.frozen:
            remarks.setdefault(_FROZEN, []).append(score.id)

    by_subset: dict[str, list[Tally]] = {}
    for tally in tallies:
        for label in filter(None, tally.subsets):
            by_subset.setdefault(label, []).append(tally)
    incomplete = _incomplete(plan, len(tallies), failed)
    if not incomplete and uncounted.total() == len(tallies) > 0:
        incomplete = f"every sample is left out, with {list_some(uncounted)}"
    differences = list(plan.differences or ())
    if incomplete:
        differences.append("not every sample is scored")
    report = Report(
        **vars(_summary(plan.measured, tallies, motion, seed)),
        glyphgate=_release("glyphgate"),
        suite=name,
        protocol=str(plan.signature["protocol"]),
        signature=deepcopy(plan.signature),
        primary=plan.primary,
        catalog=plan.catalog,
        complete=incomplete is None,
        incomplete=incomplete,
        errors=len(failed),
        flawless=count_flawless(plan.measured, tallies) if "text" in plan.families else None,
        subsets={
            label: _summary(plan.measured, by_subset[label], motion, seed)
            for label in sorted(by_subset)
        },
        breakdown=breakdown.total(),
        not_measured=plan.not_measured,
        comparable=None if plan.differences is None else not differences,
        differences=differences,
        prompts_cut=prompts_cut,
        uncounted=dict(uncounted),
        unjudged=dict(unjudged),
        devices={family: sorted(used) for family, used in devices.items()},
        runtime=plan.runtime,
        execution=dict(sorted(execution.items())),
        tallies=tallies,
    )
    for metric in plan.measured.values():
        if tallies and metric.per_sample and metric.name not in report.metrics:
            report.not_measured[metric.name] = metric.unmeasured
    report.notes = [_remark_note(remark, ids) for remark, ids in remarks.items()]
    report.notes += _subset_notes(report)
    report.notes += _clip_notes(report)
    report.notes += _device_notes(report, plan)
    return report


def count_flawless(catalog: Catalog, tallies: Iterable[Tally]) -> int:
    """Count the samples without a flaw. A sample with nothing to count is not one of them."""
    flaws = flaws_in(catalog)
    total = 0
    for tally in tallies:
        results = [(value(catalog, tally.counts, metric.name), metric.best) for metric in flaws]
        perfect = [result == best for result, best in results if result is not None]
        total += bool(perfect) and all(perfect)
    return total


def _remark_note(remark: str, ids: list[str]) -> str:
    if len(ids) > 1:
        return f"{remark}: {list_some(ids)} ({count(len(ids), 'sample')})."
    return f"{remark}: {list_some(ids)}."


def _device_notes(report: Report, plan: Plan) -> list[str]:
    notes = [
        f"For {count(samples, 'sample')}, the reader's networks ran {how}."
        for how, samples in report.execution.items()
    ]
    embedding_devices: set[str] = set()
    for family, devices in report.devices.items():
        if family != "text":
            embedding_devices.update(devices)
    for what, used, why in (
        ("the text was read", set(report.devices.get("text", ())), plan.why_not_gpu),
        ("the embeddings were computed", embedding_devices, plan.why_not_torch),
    ):
        if used == {"cpu"} and why:
            notes.append(f"{idle_gpu_remark(what, why)}.")
        elif "cpu" in used and len(used) > 1:  # the plan knows only of one worker's GPU
            advice = "`glyphgate doctor --device cuda:N` shows which GPU cannot be used, and why"
            notes.append(f"For some samples, {what} on the CPU; {advice}.")
    return notes


def _summary(
    catalog: Catalog, tallies: Sequence[Tally], motion: dict[str, float], seed: int
) -> Summary:
    metrics = values(catalog, pool(tally.counts for tally in tallies))
    moving = [motion[tally.id] for tally in tallies if tally.id in motion]
    return Summary(
        samples=len(tallies),
        metrics=metrics,
        intervals=intervals(catalog, list(metrics), tallies, seed),
        motion=fsum(moving) / len(moving) if moving else None,
    )


def _incomplete(plan: Plan, scored: int, failed: list[str]) -> str | None:
    """Say why the report is incomplete. Returns None if every sample was scored."""
    total = section(plan.signature, "samples")["count"]
    if failed:
        return f"{count(len(failed), 'sample')} could not be scored: {list_some(failed)}"
    return None if scored == total else f"only {scored:,} of {total:,} samples were scored"


def _subset_notes(report: Report) -> list[str]:
    """Point out subsets whose names are so alike that they were probably meant to be one."""
    notes = []
    spellings: dict[str, str] = {}
    for label in report.subsets:
        first = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if first != label:
            notes.append(
                f"{first!r} and {label!r} are two subsets; spell them alike to make them one."
            )
    return notes


def _clip_notes(report: Report) -> list[str]:
    notes = []
    clip = section(report.signature, "clip")
    if report.prompts_cut:
        how = "dropping" if clip["truncation"] == "paper" else "keeping"
        notes.append(
            f"CLIP cut {count(report.prompts_cut, 'text')} to its length, {how} the end token."
        )
    for metric in report.catalog.values():
        if metric.against != "prompt":
            continue
        left_out = sum(tally.counts.get(metric.name) == (0, 0) for tally in report.tallies)
        if left_out:
            notes.append(
                f"{metric.name} leaves out {count(left_out, 'sample')} with no {clip['text']}."
            )
    return notes
