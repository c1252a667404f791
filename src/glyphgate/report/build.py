"""Sum scores into a report. This is the only place where that happens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cache
from importlib.metadata import version
from math import fsum
from unicodedata import normalize

from glyphgate.devices import idle_gpu
from glyphgate.errors import count, some
from glyphgate.metrics.metric import Catalog, pool, values
from glyphgate.report.breakdown import BreakdownSum
from glyphgate.report.model import Report, Summary
from glyphgate.report.resampling import intervals
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.scoring.signature import section
from glyphgate.scoring.tally import Tally

_FROZEN = "Frozen, so perfectly alike from frame to frame"
_TWINS = "Different samples or seeds have identical files"
_release = cache(version)


def build_report(name: str, plan: Plan, scores: Iterable[Score], seed: int = 0) -> Report:
    """`scores` are read once and not kept, so that a large suite needs little memory."""
    tallies: list[Tally] = []
    failed: list[str] = []
    remarks: dict[str, list[str]] = {}
    motion: dict[str, float] = {}
    devices: dict[str, set[str]] = {}
    execution = Counter[str]()
    cut, breakdown = 0, BreakdownSum()
    pictures: dict[str, str] = {}
    for score in scores:
        if score.error is not None:
            failed.append(score.id)
            continue
        tallies.append(score.tally())
        breakdown.add(score)
        own = score.media.preview if score.media and score.obtained != "refused" else None
        if own and pictures.setdefault(own, score.id) != score.id:
            remarks.setdefault(_TWINS, []).append(f"{score.id} = {pictures[own]}")
        cut += score.prompt_cut
        if score.execution:
            execution[score.execution] += 1
        for family, device in score.devices.items():
            devices.setdefault(family, set()).add(device)
        if score.media and score.media.motion is not None:
            motion[score.id] = score.media.motion
        for remark in score.remarks + [_FROZEN] * bool(score.media and score.media.frozen):
            remarks.setdefault(remark, []).append(score.id)

    by_subset: dict[str, list[Tally]] = {}
    for tally in tallies:
        for label in filter(None, tally.subsets):
            by_subset.setdefault(label, []).append(tally)
    incomplete = _incomplete(plan, len(tallies), failed)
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
        subsets={k: _summary(plan.measured, by_subset[k], motion, seed) for k in sorted(by_subset)},
        breakdown=breakdown.total(),
        not_measured=plan.not_measured,
        comparable=None if plan.differences is None else not (plan.differences or incomplete),
        differences=[*(plan.differences or ()), *["not every sample is scored"] * bool(incomplete)],
        prompts_cut=cut,
        devices={family: sorted(used) for family, used in devices.items()},
        runtime=plan.runtime,
        execution=dict(sorted(execution.items())),
        tallies=tallies,
    )
    for metric in plan.measured.values():
        if tallies and metric.per_sample and metric.name not in report.metrics:
            report.not_measured[metric.name] = metric.unmeasured
    report.notes = [
        f"{remark}: {some(ids)}" + (f" ({count(len(ids), 'sample')})." if ids[1:] else ".")
        for remark, ids in remarks.items()
    ] + _notes(report)
    report.notes += _where_it_ran(report, plan)
    return report


def _where_it_ran(report: Report, plan: Plan) -> list[str]:
    notes = [
        f"For {count(samples, 'sample')}, the reader's networks ran {how}."
        for how, samples in report.execution.items()
    ]
    others = {device for name, used in report.devices.items() if name != "text" for device in used}
    for what, used, why in (
        ("the text was read", set(report.devices.get("text", ())), plan.why_not_gpu),
        ("the embeddings were computed", others, plan.why_not_torch),
    ):
        if used == {"cpu"} and why:
            notes.append(f"{idle_gpu(what, why)}.")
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
    total = section(plan.signature, "samples")["count"]
    if failed:
        return f"{count(len(failed), 'sample')} could not be scored: {some(failed)}"
    return None if scored == total else f"only {scored:,} of {total:,} samples were scored"


def _notes(report: Report) -> list[str]:
    notes, clip = [], section(report.signature, "clip")
    spellings: dict[str, str] = {}
    for label in report.subsets:
        first = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if first != label:
            notes.append(f"{first!r} and {label!r} are two subsets; spell them alike for one.")
    if report.prompts_cut:
        how = "dropping" if clip["truncation"] == "paper" else "keeping"
        notes.append(
            f"CLIP cut {count(report.prompts_cut, 'text')} to its length, {how} the end token."
        )
    for name in (metric.name for metric in report.catalog.values() if metric.against == "prompt"):
        if bare := sum(tally.counts.get(name) == (0, 0) for tally in report.tallies):
            notes.append(f"{name} leaves out {count(bare, 'sample')} with no {clip['text']}.")
    return notes
