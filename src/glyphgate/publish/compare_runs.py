"""Compare stored runs, and write the comparison's folder."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.files import write
from glyphgate.own_files import OwnFiles
from glyphgate.publish.cards import SampleScores
from glyphgate.publish.contents import previews_in, write_page_and_summary
from glyphgate.publish.folder import has_our_mark
from glyphgate.publish.names import COMPARISON, PAGE, SUMMARY
from glyphgate.publish.withdrawal import withdraw_views
from glyphgate.report.folder import PREVIEWS, REPORT, RunFolder, previews_of, withdrawn_note
from glyphgate.scoring.score import Score
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.checklist import check_gating, comparison_items
from glyphgate.verdict.compare import compare
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.pairing import check_none_skipped
from glyphgate.verdict.ranking import Standing, rank
from glyphgate.verdict.verdict import Case, Result, Status, Verdict, decide
from glyphgate.verdict.versions import OtherVersionError

_FILES = (PAGE, SUMMARY, COMPARISON)
# The verdict that each outcome of a comparison leads to, in the order of precedence.
_RESULTS: dict[Status, Result] = {
    "failed": "failed",
    "inconclusive": "no verdict",
    "too small": "not judged",
    "passed": "passed",
}


def compare_runs(paths: Sequence[Path], gating: Gating, out: Path) -> Verdict:
    """Compare each later run with the first, and write the result to the folder `out`.

    The first path may be a baseline file, which has counts but no pictures.
    """
    first, *later = paths
    old = None if first.is_file() else RunFolder(first)
    others = [RunFolder(path) for path in later]
    for run in others:
        run.check_current()
    before = _baseline(old) if old else Baseline.read(first)
    folders = [old, *others]
    labels = _unique_labels(paths, [run.report.label if run else None for run in folders])
    intervals = old.report.intervals if old else {}
    runs = [Standing(label=labels[0], path=str(first), metrics=before.metrics, intervals=intervals)]
    # The comparisons share the level of false alarms equally.
    gating_each = gating.model_copy(update={"level": gating.level / len(others)})
    gates = []
    for label, run in zip(labels[1:], others, strict=True):
        comparison = _compare_run(before, run, gating_each, first, partial=not old)
        comparison.labels = (labels[0], label)
        run.report.label = label
        gate = _gate(label if len(others) > 1 else "paired test", comparison)
        gates.append(gate)
        result, why = decide(run.report, [gate], comparison_items(gating))
        if result == "no verdict" and gate.status != "inconclusive":
            raise GlyphgateError(why)
        figures = run.report.model_dump(include={"metrics", "intervals"})
        runs.append(Standing(label=label, path=str(run.path), comparison=comparison, **figures))
    files = _files_in(out)
    files.check_free(_FILES)
    rank(runs)
    verdict = _verdict(runs, gates, others)
    verdict.reason += withdrawn_note(run for run in folders if run)
    if verdict.passed and withdrawn_note(others):  # the model that was meant may never have run
        verdict.result = "not judged"
    ids = dict.fromkeys(name for run in others for name in run.ids)
    scores = [_with_previews(run, ids, out) if run else [None] * len(ids) for run in folders]
    _write_comparison(files, verdict, zip(*scores, strict=True))
    return verdict


def _gate(name: str, comparison: Comparison) -> Case:
    status = comparison.outcome()
    is_clear = status == "passed" and not comparison.unsettled()
    detail = comparison.all_clear() if is_clear else comparison.summary_line()
    return Case("gate", name, status=status, detail=detail, checked=comparison.checked)


def _write_comparison(files: OwnFiles, verdict: Verdict, samples: Iterable[SampleScores]) -> None:
    """Replace the comparison's files, and delete the pictures that only the old page showed."""
    out = files.folder
    old_previews = previews_in(out / PAGE)
    with files.draft() as draft:
        write(draft / COMPARISON, _comparison_json(verdict))
        write_page_and_summary(draft, verdict, samples)
        files.commit(draft, _FILES)
    for name in old_previews - previews_in(out / PAGE):
        (out / PREVIEWS / name).unlink(missing_ok=True)


def _comparison_json(verdict: Verdict) -> str:
    if len(verdict.runs) == 2:
        comparison = verdict.comparisons[0].model_copy(update={"passed": verdict.passed})
        return comparison.model_dump_json(indent=1)
    stored = [run.model_dump(mode="json") | {"result": run.result} for run in verdict.runs]
    head = {"glyphgate": "comparison", "format": 1, "passed": verdict.passed}
    return json.dumps({**head, "runs": stored}, indent=1, ensure_ascii=False)


def _compare_run(
    before: Baseline, run: RunFolder, gating: Gating, first: Path, partial: bool
) -> Comparison:
    """Compare one run with the first.

    Two runs must have the same samples. `partial` lets a run leave out some of a baseline's.
    """
    report = run.report
    check_gating(gating, report.protocol, report.catalog, report.groups, "compare")
    after = _baseline(run)
    try:
        check_none_skipped(before, report.skipped, str(first))
        return compare(before, after, gating, str(first), partial and bool(report.left_out))
    except OtherVersionError as error:
        advice = "Score both models' outputs again, with one release of glyphgate"
        raise GlyphgateError(f"{run.path}: {error}. {advice}") from error
    except GlyphgateError as error:
        raise GlyphgateError(f"{run.path}: {error}") from error


def _unique_labels(paths: Sequence[Path], given: Sequence[str | None]) -> list[str]:
    """Label each run. A run whose label is missing or shared is named after its path instead."""
    labels = [label or "" for label in given]
    fallbacks = (
        [path.resolve().stem if path.is_file() else path.resolve().name for path in paths],
        list(map(str, paths)),
        [f"{path} ({number})" for number, path in enumerate(paths, 1)],
    )
    for fallback in fallbacks:
        uses = Counter(labels)
        for index, label in enumerate(labels):
            if not label or uses[label] > 1:
                labels[index] = fallback[index]
    return labels


def _verdict(runs: list[Standing], gates: list[Case], others: list[RunFolder]) -> Verdict:
    """Make the verdict. Its report and its first comparison are those of the worst later run."""
    first, *later = runs
    statuses = list(_RESULTS)
    worst_first = sorted(
        range(len(later)), key=lambda n: (statuses.index(gates[n].status), -later[n].rank)
    )
    comparisons = list(filter(None, (later[index].comparison for index in worst_first)))
    worst = gates[worst_first[0]]
    if len(later) > 1:
        reason = _ranking_reason(runs, [gates[index] for index in worst_first])
        notes = [
            f"{each.labels[1]}: {each.summary_line()}."
            for each in comparisons
            if each.outcome() == "passed" and each.unsettled()
        ]
    else:
        reason = worst.detail
        notes = [f"Old: {first.path}. New: {later[0].path}."]
    scope = dict.fromkeys(words for comparison in comparisons for words in comparison.scope)
    if scope:
        reason += f" ({'; '.join(scope)})"
    report = others[worst_first[0]].report
    return Verdict(report, _RESULTS[worst.status], reason, gates, comparisons, notes, runs)


def _ranking_reason(runs: list[Standing], worst_first: list[Case]) -> str:
    worst = worst_first[0]
    if worst.status not in ("passed", "failed"):
        return f"for {worst.name}, {worst.detail}"
    failed = [gate.name for gate in worst_first if gate.status == "failed"]
    if not failed:
        subject = "no run is significantly"
    elif len(failed) == 1:
        subject = f"{failed[0]} is"
    else:
        subject = f"{list_some(failed)} are"
    best = " and ".join(run.label for run in runs if run.rank == 1)
    return f"{subject} worse than {runs[0].label}; ranked first: {best}"


def withdraw_comparison(out: Path, reason: str, spared: Container[Path]) -> None:
    """Remove an earlier comparison's verdict, so that it is not taken for one that just failed."""
    with suppress(GlyphgateError, OSError):
        withdraw_views(_files_in(out), reason, spared)


def _files_in(out: Path) -> OwnFiles:
    if (out / REPORT).exists():
        raise GlyphgateError(f"{out} holds a run, whose page would be lost; choose another --out")

    def looks_ours(path: Path) -> bool:
        return all(file.is_file() and has_our_mark(file) for file in (out / COMPARISON, path))

    return OwnFiles(out, looks_ours)


def _baseline(run: RunFolder) -> Baseline:
    try:
        return Baseline.of(run.report)
    except GlyphgateError as error:
        raise GlyphgateError(f"{run.path}: {error}") from error


def _with_previews(run: RunFolder, ids: Iterable[str], out: Path) -> Iterator[Score | None]:
    """Yield a run's scores one at a time, and copy the picture of each to `out` on the way."""
    copied: set[str] = set()
    for score in run.scores_of(ids):
        for name, picture in previews_of(score, run.path).items() if score else ():
            if name not in copied:
                write(out / PREVIEWS / name, picture)
                copied.add(name)
        yield score
