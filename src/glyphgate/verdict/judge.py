"""Apply all the gates to a report at once, where no test runner applies them one by one."""

from glyphgate.errors import GlyphgateError
from glyphgate.report.model import Report
from glyphgate.verdict.baseline_gate import BASELINE, compare_with_baseline
from glyphgate.verdict.checklist import (
    check_gating,
    check_has_baseline,
    checklist,
    threshold_warnings,
)
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.thresholds import threshold_gates
from glyphgate.verdict.verdict import Case, Verdict, decide, status_of


def judge(report: Report, gating: Gating) -> Verdict:
    """Apply every gate to a report. Raises `GlyphgateError` where a run would have no verdict."""
    catalog, groups = report.catalog, report.groups
    check_gating(gating, report.protocol, catalog, groups, "judge")
    check_has_baseline(gating, bool(gating.baseline))
    results = {
        name: gate(report) for name, gate in threshold_gates(gating, catalog, groups).items()
    }
    comparisons = []
    if gating.baseline:
        results[BASELINE], comparison = compare_with_baseline(report, gating.baseline, gating)
        comparisons.append(comparison)
    cases = [
        Case("gate", name, f"::{name}", status_of(result), result.detail, checked=result.checked)
        for name, result in results.items()
    ]
    asked = checklist(gating, catalog, groups, filter(None, [gating.baseline]))
    result, reason = decide(report, cases, asked)
    if result == "no verdict":
        raise GlyphgateError(reason)
    notes = list(threshold_warnings(gating, catalog))
    return Verdict(report, result, reason, cases, comparisons, notes).with_scope()
