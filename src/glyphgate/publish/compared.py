"""Compare two stored runs, and write the comparison's folder."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.files import write
from glyphgate.publish import text
from glyphgate.publish.folder import (
    COMPARISON,
    SUMMARY,
    check_ours,
    tidy_previews,
    write_no_verdict,
)
from glyphgate.publish.page import PAGE, write_page
from glyphgate.report.folder import PREVIEWS, REPORT, RunFolder, preview_of
from glyphgate.scoring.score import Score
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.checklist import check_gating, comparing
from glyphgate.verdict.compare import compare
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.verdict import Case, Verdict, decide


def compare_runs(old_path: Path, new_path: Path, gating: Gating, out: Path) -> Verdict:
    """The old run may be a baseline file, which has counts but no pictures."""
    new = RunFolder(new_path)
    report, old = new.report, None if old_path.is_file() else RunFolder(old_path)
    check_gating(gating, report.protocol, report.catalog, report.groups, "compare")
    before = _baseline(old) if old else Baseline.read(old_path)
    partial = bool(report.left_out) and not old  # two runs are held to the same samples
    comparison = compare(before, _baseline(new), gating, str(old_path), partial)

    _check_free(out)
    reason = comparison.in_a_line() if not comparison.passed else "no gated metric is worse"
    gate = Case("gate", "paired test", "", "passed" if comparison.passed else "failed", reason)
    gate.checked = comparison.checked
    result, why = decide(report, [gate], comparing(gating))
    if result == "no verdict":
        raise GlyphgateError(why)
    scope = f" ({'; '.join(comparison.scope)})" if comparison.scope else ""
    notes = [f"Old: {old_path}. New: {new_path}."]
    verdict = Verdict(report, result, reason + scope, [gate], [comparison], notes)
    write(out / COMPARISON, comparison.model_dump_json(indent=1))
    write(out / SUMMARY, text.markdown(verdict))
    earlier = {score.id: score for score in _with_previews(old, out)} if old else {}
    pairs = ((score, earlier.get(score.id)) for score in _with_previews(new, out))
    tidy_previews(out, write_page(out, verdict, pairs))
    return verdict


def withdraw_comparison(out: Path, reason: str) -> None:
    """A comparison that could not be made must not leave an earlier one to be taken for it."""
    with suppress(GlyphgateError, OSError):
        if (out / COMPARISON).is_file():
            _check_free(out)
            bare = {"glyphgate": "comparison", "format": 1, "passed": False, "reason": reason}
            write(out / COMPARISON, json.dumps(bare))
            write_no_verdict(out, reason)


def _check_free(out: Path) -> None:
    if (out / REPORT).exists():
        raise GlyphgateError(f"{out} holds a run, whose page would be lost; choose another --out")
    check_ours(out, COMPARISON, (COMPARISON, SUMMARY, PAGE))


def _baseline(run: RunFolder) -> Baseline:
    try:
        return Baseline.of(run.report)
    except GlyphgateError as error:
        raise GlyphgateError(f"{run.path}: {error}") from error


def _with_previews(run: RunFolder, out: Path) -> Iterator[Score]:
    for score in run.scores():
        if (preview := preview_of(score, run.path)) and preview.is_file():
            write(out / PREVIEWS / preview.name, preview.read_bytes())
        yield score
