"""From how a run's cases ended to its verdict. The order of the rules is their precedence."""

from glyphgate.errors import count, some
from glyphgate.plugin.gates import BASELINE, COMPLETE
from glyphgate.publish.outcome import Case, Outcome, Verdict
from glyphgate.report.model import Report
from glyphgate.run.results import Roster


def rule(
    report: Report, roster: Roster, cases: list[Case], fault: str | None, caught: str | None
) -> Outcome:
    cases = [*cases, *(Case("gate", name, detail="deselected") for name in roster.deselected_gates)]
    verdict, reason = _trouble(report, cases, fault, caught) or _clean(report, roster, cases)
    return Outcome(report, roster.out, verdict, reason, cases)


def _trouble(
    report: Report, cases: list[Case], fault: str | None, caught: str | None
) -> tuple[Verdict, str] | None:
    if fault:
        return "no verdict", fault
    if errors := [case for case in cases if case.status == "error"]:
        several = report.errors > 1 and report.incomplete
        return "no verdict", several or errors[0].detail
    if caught:
        return "failed", f"stopped early: {caught}"
    failed = [case for case in cases if case.status == "failed"]
    if gates := [case for case in failed if case.kind == "gate"]:
        gates.sort(key=lambda gate: gate.name != BASELINE)  # it can point at a subset
        more = f" (and {count(len(gates) - 1, 'more gate')})" if gates[1:] else ""
        return "failed", f"{gates[0].detail or gates[0].name}{more}"
    if failed:
        return "failed", f"{count(len(failed), 'sample case')} failed"
    if unrun := [case for case in cases if case.status == "not run" and case.node]:
        return "no verdict", f"the session ended with {count(len(unrun), 'case')} not run"
    return None


def _clean(report: Report, roster: Roster, cases: list[Case]) -> tuple[Verdict, str]:
    """Nothing went wrong, which is a pass only if all that could have failed was tried."""
    if report.shard:
        return "not judged", "shard {}/{} is scored; merge applies the gates".format(*report.shard)
    if roster.settings.merge and roster.settings.snapshot_update and not roster.baselines:
        return "no verdict", "--snapshot-update needs --baseline PATH, the file to write"
    gates = [case for case in cases if case.kind == "gate"]
    if idle := [gate.name for gate in gates if gate.status in ("not run", "skipped")]:
        return "not judged", f"{count(len(idle), 'gate')} did not run: {some(idle)}"
    if excused := [gate.name for gate in gates if gate.status == "xfailed"]:
        return "not judged", f"{some(excused)} failed, but is marked as expected to"
    written = [c for c in cases if c.kind == "sample" and not roster.cases[c.node][2]]
    if written and len({case.name for case in written}) < len(roster.schedule):
        return "not judged", "some samples' cases were deselected"
    if any(case.status == "passed" for case in written) or {g.name for g in gates} - {COMPLETE}:
        return "passed", "all gates hold"
    return "not judged", "no threshold or baseline is set; add --min, --max or --baseline"
