"""Compare stored runs, and write the comparison's folder."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from glyphgate.errors import GlyphgateError, some
from glyphgate.files import write
from glyphgate.own_files import OwnFiles
from glyphgate.publish.contents import previews_in, write_for_people
from glyphgate.publish.folder import has_our_mark
from glyphgate.publish.names import COMPARISON, PAGE, SUMMARY
from glyphgate.publish.withdrawal import withdraw_views
from glyphgate.report.folder import PREVIEWS, REPORT, RunFolder, preview_of, withdrawn_note
from glyphgate.scoring.score import Score
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.checklist import check_gating, comparing
from glyphgate.verdict.compare import compare
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.ranking import Standing, rank
from glyphgate.verdict.verdict import Case, Verdict, decide
from glyphgate.verdict.versions import OtherVersionError

_FILES = (PAGE, SUMMARY, COMPARISON)


def compare_runs(paths: Sequence[Path], gating: Gating, out: Path) -> Verdict:
    """Hold each run against the first, which may be a baseline file: counts, but no pictures."""
    first, *later = paths
    old, others = None if first.is_file() else RunFolder(first), list(map(RunFolder, later))
    for run in others:
        run.check_current()
    before = _baseline(old) if old else Baseline.read(first)
    labels = _labels(paths, [run.report.label if run else None for run in (old, *others)])
    intervals = old.report.intervals if old else {}
    runs = [Standing(label=labels[0], path=str(first), metrics=before.metrics, intervals=intervals)]
    shared = gating.model_copy(update={"level": gating.level / len(others)})
    gates = []
    for label, run in zip(labels[1:], others, strict=True):
        comparison = _compared(before, run, shared, first, partial=not old)
        comparison.labels, run.report.label = (labels[0], label), label
        held = "passed" if comparison.passed else "failed"
        reason = comparison.in_a_line() if not comparison.passed else "no gated metric is worse"
        name = label if others[1:] else "paired test"
        gates.append(Case("gate", name, "", held, reason, checked=comparison.checked))  # type: ignore[arg-type]
        result, why = decide(run.report, gates[-1:], comparing(gating))
        if result == "no verdict":
            raise GlyphgateError(why)
        figures = run.report.model_dump(include={"metrics", "intervals"})
        runs.append(Standing(label=label, path=str(run.path), comparison=comparison, **figures))
    files = _files_in(out)
    files.check_free(_FILES)
    rank(runs)
    verdict = _verdict(runs, gates, others)
    verdict.reason += withdrawn_note(filter(None, (old, *others)))
    if verdict.passed and withdrawn_note(others):  # the model that was meant may never have run
        verdict.result = "not judged"
    ids = dict.fromkeys(name for run in others for name in run.ids)
    scores = (_with_previews(run, ids, out) if run else [None] * len(ids) for run in (old, *others))
    earlier = previews_in(out / PAGE)
    with files.draft() as draft:
        write(draft / COMPARISON, _document(verdict))
        write_for_people(draft, verdict, zip(*scores, strict=True))
        files.commit(draft, _FILES)
    for name in earlier - previews_in(out / PAGE):
        (out / PREVIEWS / name).unlink(missing_ok=True)
    return verdict


def _document(verdict: Verdict) -> str:
    if len(verdict.runs) == 2:
        comparison = verdict.comparisons[0].model_copy(update={"passed": verdict.passed})
        return comparison.model_dump_json(indent=1)
    stored = [run.model_dump(mode="json") | {"result": run.result} for run in verdict.runs]
    head = {"glyphgate": "comparison", "format": 1, "passed": verdict.passed}
    return json.dumps({**head, "runs": stored}, indent=1, ensure_ascii=False)


def _compared(
    before: Baseline, run: RunFolder, gating: Gating, first: Path, partial: bool
) -> Comparison:
    """Two runs are held to the same samples; against a baseline, a run may be `partial`."""
    report = run.report
    check_gating(gating, report.protocol, report.catalog, report.groups, "compare")
    after = _baseline(run)
    try:
        return compare(before, after, gating, str(first), partial and bool(report.left_out))
    except OtherVersionError as error:
        advice = "Score both models' outputs again, with one release of glyphgate"
        raise GlyphgateError(f"{run.path}: {error}. {advice}") from error
    except GlyphgateError as error:
        raise GlyphgateError(f"{run.path}: {error}") from error


def _labels(paths: Sequence[Path], own: Sequence[str | None]) -> list[str]:
    """Runs that have no label of their own, or share one, go by their folders."""
    labels = [label or "" for label in own]
    fallbacks = (
        [path.resolve().stem if path.is_file() else path.resolve().name for path in paths],
        list(map(str, paths)),
        [f"{path} ({number})" for number, path in enumerate(paths, 1)],
    )
    for others in fallbacks:
        times = Counter(labels)
        labels = [a if a and times[a] == 1 else b for a, b in zip(labels, others, strict=True)]
    return labels


def _verdict(runs: list[Standing], gates: list[Case], others: list[RunFolder]) -> Verdict:
    """Its report and its first comparison are those of the worst run after the first."""
    order = sorted(
        range(len(others)), key=lambda n: (gates[n].status != "failed", -runs[n + 1].rank)
    )
    comparisons = [one for n in order if (one := runs[n + 1].comparison)]
    failed = [gates[n].name for n in order if gates[n].status == "failed"]
    reason, notes = gates[0].detail, [f"Old: {runs[0].path}. New: {runs[1].path}."]
    if others[1:]:
        best = " and ".join(run.label for run in runs if run.rank == 1)
        worse = f"{some(failed)} {'are' if failed[1:] else 'is'}" if failed else "no run is"
        reason, notes = f"{worse} worse than {runs[0].label}; ranked first: {best}", []
    if scope := dict.fromkeys(words for one in comparisons for words in one.scope):
        reason += f" ({'; '.join(scope)})"
    report = others[order[0]].report
    return Verdict(
        report, "failed" if failed else "passed", reason, gates, comparisons, notes, runs
    )


def withdraw_comparison(out: Path, reason: str, spared: Container[Path]) -> None:
    """A comparison that could not be made must not leave an earlier one to be taken for it."""
    with suppress(GlyphgateError, OSError):
        withdraw_views(_files_in(out), reason, spared)


def _files_in(out: Path) -> OwnFiles:
    if (out / REPORT).exists():
        raise GlyphgateError(f"{out} holds a run, whose page would be lost; choose another --out")

    def looks_ours(path: Path) -> bool:
        return all(one.is_file() and has_our_mark(one) for one in (out / COMPARISON, path))

    return OwnFiles(out, looks_ours)


def _baseline(run: RunFolder) -> Baseline:
    try:
        return Baseline.of(run.report)
    except GlyphgateError as error:
        raise GlyphgateError(f"{run.path}: {error}") from error


def _with_previews(run: RunFolder, ids: Iterable[str], out: Path) -> Iterator[Score | None]:
    """The scores are read one at a time, and their pictures are copied as they pass."""
    copied: set[str] = set()
    for score in run.scores_of(ids):
        preview = preview_of(score, run.path) if score else None
        if preview and preview.name not in copied and preview.is_file():
            write(out / PREVIEWS / preview.name, preview.read_bytes())
            copied.add(preview.name)
        yield score
