"""Step 5: turn a run's report, and how its cases ended, into a verdict."""

from collections.abc import Sequence

from glyphgate.errors import GlyphgateError
from glyphgate.run.view import RunView, gating_of
from glyphgate.verdict.baseline_gate import BASELINE, compare_with_baseline
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.verdict import Case, Verdict, decide, status_of


def judge_run(
    view: RunView,
    cases: Sequence[Case],
    other_failures: Sequence[Case] = (),
    stopped_early: str | None = None,
    fault: str | None = None,
) -> Verdict:
    """Decide the verdict.

    `other_failures` are failed tests under the suite's marker that use neither `score` nor
    `report`. `stopped_early` says why `--stop-early` stopped the run. `fault` says why the run can
    have no verdict.
    """
    report = view.report()
    collected = view.collected
    if stopped_early and not report.complete:
        report.incomplete = f"it stopped early, after {report.samples:,} samples"
    all_cases = list(cases)
    for role in collected.deselected:
        all_cases.append(Case(role.kind, role.name, detail="deselected", own=role.own))
    stored = view.baseline_entries("comparison").values()
    comparisons = [Comparison.model_validate_json(content) for content in stored]
    result, reason = decide(report, all_cases, collected.checklist, stopped_early)
    verdict = Verdict(report, result, reason, all_cases, comparisons)
    if fault:
        verdict.result, verdict.reason = "no verdict", fault
    elif not verdict.exit_code:
        verdict.cases += [*other_failures, *_compare_selected(view, verdict)]
        verdict.result, verdict.reason = decide(report, verdict.cases, collected.checklist)
    return verdict


def _compare_selected(view: RunView, verdict: Verdict) -> list[Case]:
    """Compare the samples that were selected with each baseline whose gate was deselected.

    `-k` deselects the baseline's gate, but the samples that it selects can still be worse.
    """
    report = verdict.report
    collected = view.collected
    if not 0 < report.samples < len(collected.schedule) or report.shard:
        return []
    partial_report = report.model_copy(update={"complete": True, "left_out": {"selection": 1}})
    gating = gating_of(collected.settings).model_copy(update={"ignore_changed": True})
    cases = []
    for path in collected.deselected_baselines:
        try:
            result, comparison = compare_with_baseline(partial_report, path, gating)
        except GlyphgateError as error:
            verdict.notes.append(f"The selected samples were not compared: {error}.")
            continue
        verdict.comparisons.append(comparison)
        node = f"glyphgate::{BASELINE}"
        cases.append(Case("gate", BASELINE, node, status_of(result), result.detail))
    return cases
