"""Compare two stored runs, and write the comparison's folder."""

from collections.abc import Iterator
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.files import write
from glyphgate.publish import text
from glyphgate.publish.folder import COMPARISON, SUMMARY, check_ours, tidy_previews
from glyphgate.publish.outcome import Case, Outcome
from glyphgate.publish.page import PAGE, write_page
from glyphgate.publish.tables import what_failed
from glyphgate.report.folder import PREVIEWS, REPORT, RunFolder, preview_of
from glyphgate.scoring.score import Score
from glyphgate.suite.settings import Gating
from glyphgate.suite.targets import check_names
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.comparison import compare


def compare_runs(old_path: Path, new_path: Path, gating: Gating, out: Path) -> Outcome:
    """The old run may be a baseline file, which has counts but no pictures."""
    new = RunFolder(new_path)
    old = None if old_path.is_file() else RunFolder(old_path)
    check_names(gating, new.report.protocol, new.report.subsets, "compare")
    before = _baseline(old) if old else Baseline.read(old_path)
    comparison = compare(before, _baseline(new), gating, str(old_path))

    if (out / REPORT).exists():
        raise GlyphgateError(f"{out} holds a run, whose page would be lost; choose another --out")
    check_ours(out, COMPARISON, (COMPARISON, SUMMARY, PAGE))
    reason = what_failed(comparison) if not comparison.passed else "no gated metric is worse"
    gate = Case("gate", "paired test", "", "passed" if comparison.passed else "failed", reason)
    verdict = gate.status == "passed"
    notes = [f"Old: {old_path}. New: {new_path}."]
    outcome = Outcome(
        new.report, out, "passed" if verdict else "failed", reason, [gate], [comparison], notes
    )
    write(out / COMPARISON, comparison.model_dump_json(indent=1))
    write(out / SUMMARY, text.markdown(outcome))
    earlier = {score.id: score for score in _with_previews(old, out)} if old else {}
    pairs = ((score, earlier.get(score.id)) for score in _with_previews(new, out))
    tidy_previews(out, write_page(outcome, pairs))
    return outcome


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
