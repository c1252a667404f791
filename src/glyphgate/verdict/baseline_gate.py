"""A baseline file as a gate."""

from collections.abc import Callable, Mapping
from pathlib import Path

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.files import short
from glyphgate.report.model import Report
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import DISTANCE_KEYS, SAMPLE_SET_KEYS, Baseline
from glyphgate.verdict.compare import check_distances, compare
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.gating import COMPARISON_SETTINGS, Gating
from glyphgate.verdict.pairing import check_none_skipped, pair
from glyphgate.verdict.thresholds import GateResult
from glyphgate.verdict.versions import check_versions

BASELINE = "baseline"  # the gate's name


def check_comparable(
    old: Baseline,
    plan: Plan,
    digests: Mapping[str, str | None],
    is_left_out: Callable[[Tally], bool],
    gating: Gating,
    path: Path,
) -> set[str]:
    """Before any work, refuse what `compare_with_baseline` would refuse after it.

    `digests` are those of the run's samples, by id. Returns the ids that will be compared.
    """
    what = f"the baseline {short(path)}"
    check_versions(old, plan, gating, what)
    absent = sorted(gating.named_metrics(COMPARISON_SETTINGS) - set(old.metrics))
    if absent:
        raise GlyphgateError(
            f"{list_some(absent)} is to be compared, but {what} does not hold it; accept a new one "
            "from the old model with --snapshot-update"
        )
    if not (old.has_sample_digests and all(digests.values())):
        old.check_signature(plan.signature, what, DISTANCE_KEYS)
        return {tally.id for tally in old.tallies}
    old.check_signature(plan.signature, what, (*SAMPLE_SET_KEYS, *DISTANCE_KEYS))
    pairing = pair(old, digests, is_left_out, gating.ignore_changed, what)
    check_distances(old, pairing, gating, what)
    return pairing.shared


def compare_with_baseline(
    report: Report, path: Path, gating: Gating
) -> tuple[GateResult, Comparison]:
    """Apply the gate of the baseline at `path` to a report."""
    what = f"the baseline {short(path)}"
    partial = bool(report.left_out)
    old = Baseline.read(path)
    check_none_skipped(old, report.skipped, what)
    comparison = compare(old, Baseline.of(report), gating, what, partial)
    comparison.labels = "baseline", report.label or "new"
    checked = (f"baseline {path}", *comparison.checked)
    outcome = comparison.outcome()
    undecided = None if outcome in ("passed", "failed") else outcome
    return GateResult(
        outcome != "failed", comparison.summary_line(), checked, undecided
    ), comparison
