"""Sum scores into a report. This is the only place where that happens."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from importlib.metadata import version
from math import fsum
from unicodedata import normalize

from glyphgate.errors import count, some
from glyphgate.metrics.catalog import METRICS, TEMPORAL, pool, values
from glyphgate.metrics.characters import unspaced
from glyphgate.report.model import Report, Summary
from glyphgate.report.resampling import intervals
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score, Tally
from glyphgate.suite.settings import Settings


def build_report(name: str, settings: Settings, plan: Plan, scores: Iterable[Score]) -> Report:
    """`scores` are read once and not kept, so that a large suite needs little memory."""
    tallies: list[Tally] = []
    failed, frozen, spaceless = [], [], []
    motion: dict[str, float] = {}
    devices: dict[str, set[str]] = {}
    models: dict[str, str] = {}
    cut = 0
    for score in scores:
        if score.error is not None:
            failed.append(score.id)
            continue
        tallies.append(
            Tally(id=score.id, subset=score.subset, cluster=score.cluster, counts=score.counts)
        )
        cut += score.prompt_cut
        for family, device in score.devices.items():
            devices.setdefault(family, set()).add(device)
        if score.model:
            models.setdefault(score.model, score.id)
        if score.media and score.media.motion is not None:
            motion[score.id] = score.media.motion
            frozen += [score.id] * score.media.frozen
        if "word_acc" in score.counts and unspaced(score.text):
            spaceless.append(score.id)

    by_subset: dict[str, list[Tally]] = {}
    for tally in tallies:
        if tally.subset:
            by_subset.setdefault(tally.subset, []).append(tally)
    incomplete = _incomplete(settings, plan, len(tallies), failed, models)
    report = Report(
        **vars(_summary(tallies, motion, settings.seed)),
        glyphgate=version("glyphgate"),
        suite=name,
        protocol=settings.protocol,
        signature=deepcopy(plan.signature),
        complete=incomplete is None,
        incomplete=incomplete,
        errors=len(failed),
        subsets={k: _summary(by_subset[k], motion, settings.seed) for k in sorted(by_subset)},
        not_measured=plan.not_measured,
        prompts_cut=cut,
        devices={family: sorted(used) for family, used in devices.items()},
        generator=plan.origin and {"label": plan.origin.label, "model": plan.origin.model},
        shard=settings.shard,
        tallies=tallies,
    )
    for metric in plan.metrics:
        if tallies and METRICS[metric].per_sample and metric not in report.metrics:
            why = "it needs two frames or more" if metric in TEMPORAL else "no sample has text"
            report.not_measured[metric] = why
    report.notes = _notes(report, settings, frozen, spaceless)
    return report


def _summary(tallies: Sequence[Tally], motion: dict[str, float], seed: int) -> Summary:
    metrics = values(pool(tally.counts for tally in tallies))
    moving = [motion[tally.id] for tally in tallies if tally.id in motion]
    return Summary(
        samples=len(tallies),
        metrics=metrics,
        intervals=intervals(tallies, list(metrics), seed),
        motion=fsum(moving) / len(moving) if moving else None,
    )


def _incomplete(
    settings: Settings, plan: Plan, scored: int, failed: list[str], models: dict[str, str]
) -> str | None:
    total = plan.signature["samples"]["count"]
    if failed:
        return f"{count(len(failed), 'sample')} could not be scored: {some(failed)}"
    if len(models) > 1:
        return f"the outputs of {some(models.values())} come from different models; generate again"
    if settings.shard:
        return f"it is shard {settings.shard[0]} of {settings.shard[1]}"
    return f"only {scored:,} of {total:,} samples were scored" if scored < total else None


def _notes(
    report: Report, settings: Settings, frozen: list[str], spaceless: list[str]
) -> list[str]:
    notes = []
    if spaceless:
        notes.append(
            f"Word metrics mean little for text without spaces ({some(spaceless, 3)}): use cer."
        )
    spellings: dict[str, str] = {}
    for label in report.subsets:
        first = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if first != label:
            notes.append(f"{first!r} and {label!r} are two subsets; spell them alike for one.")
    if frozen:
        notes.append(f"Frozen, so perfectly alike from frame to frame: {some(frozen)}.")
    if report.prompts_cut:
        how = "dropping" if settings.clip_truncation == "paper" else "keeping"
        notes.append(
            f"CLIP cut {count(report.prompts_cut, 'text')} to 77 tokens, {how} the end token."
        )
    for name in ("clip_score", "prompt_sim"):
        bare = sum(tally.counts.get(name) == (0, 0) for tally in report.tallies)
        if bare:
            notes.append(f"{name} leaves out {count(bare, 'sample')} with no {settings.clip_text}.")
    return notes
