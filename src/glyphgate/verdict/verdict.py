"""Decide a run's verdict from how its cases ended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from glyphgate.errors import count, list_some
from glyphgate.report.model import Report
from glyphgate.report.skipped import count_by_cause
from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.comparison import Comparison, Outcome
from glyphgate.verdict.ranking import Standing
from glyphgate.verdict.thresholds import GateResult

# "empty" means that a sample gives its test nothing to count. "allowed" means that a sample fails
# a per-sample threshold, which does not fail its own case because an allowance is set.
Status = Literal[Outcome, "error", "skipped", "xfailed", "not run", "empty", "allowed", "updated"]
Result = Literal["passed", "failed", "no verdict", "not judged"]

_EXIT_CODES: dict[Result, int] = {"passed": 0, "not judged": 0, "failed": 1, "no verdict": 2}
_OBTAINED = {
    "made": "made now",
    "reused": "reused",
    "found": "found",
    "refused": "refused and scored as blank",
}


@dataclass(slots=True)
class Case:
    """A test of one sample, or a gate on them all. One with no `node` was deselected."""

    kind: Literal["sample", "gate"]
    name: str  # a sample's id, or a gate's name
    node: str = ""
    status: Status = "not run"
    detail: str = ""
    seconds: float = 0.0
    own: bool = False  # whether the user wrote it
    checked: Collection[str] = ()  # items of the checklist


class Listing(NamedTuple):
    """A few samples that a summary names. A row has an id, its values, and what was read."""

    title: str
    rows: list[list[str]]


def status_of(result: GateResult) -> Status:
    """Return the status of a gate's case."""
    return result.undecided or ("passed" if result.held else "failed")


@dataclass
class Verdict:
    """Whether a report passes its gates, and why. It is truthy only if `result` is "passed"."""

    report: Report = field(repr=False)
    result: Result
    reason: str
    cases: list[Case] = field(default_factory=list, repr=False)
    comparisons: list[Comparison] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)
    runs: list[Standing] = field(default_factory=list, repr=False)  # the runs given to `compare`
    worst: Listing | None = field(default=None, repr=False)  # set when its folder is written

    @property
    def passed(self) -> bool:
        """Whether everything that was asked for was checked, and passed."""
        return self.result == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return f"{self.result.upper()}: {self.reason}"

    @property
    def exit_code(self) -> int:
        """0 if nothing failed, 1 if a gate did, and 2 if there is no verdict."""
        return _EXIT_CODES[self.result]

    @property
    def gates(self) -> list[Case]:
        """The gates' cases. Each has a `name`, a `status` and a `detail`."""
        return [case for case in self.cases if case.kind == "gate"]

    def samples(self, status: Status) -> list[Case]:
        """Return the samples' cases that ended with this status."""
        return [case for case in self.cases if case.kind == "sample" and case.status == status]

    def with_scope(self, *more: str) -> "Verdict":
        """Append to `reason` what the verdict covers, and return the verdict.

        That is where the outputs came from, which samples were left out or not compared, and the
        phrases in `more`, such as options that had no effect.
        """
        if self.result == "no verdict":
            return self
        unsettled = [each.summary_line() for each in self.comparisons if each.unsettled()]
        if self.passed and unsettled:
            self.reason += f", but {unsettled[0]}"
        scope = []
        outputs = [f"{number:,} {_OBTAINED[how]}" for how, number in self.report.outputs.items()]
        if outputs:
            scope.append(f"outputs: {', '.join(outputs)}")
        for option, number in self.report.left_out.items():
            scope.append(f"{count(number, 'sample')} left out by --{option.replace('_', '-')}")
        for reason, number in self.report.uncounted.items():
            scope.append(f"{count(number, 'sample')} left out with {reason}")
        for what, number in self.report.unjudged.items():
            scope.append(f"{count(number, 'sample')} with {what}")
        if self.report.skipped:
            scope.append(count_by_cause(self.report.skipped))
        for comparison in self.comparisons:
            scope += comparison.scope
        scope += more
        if scope:
            self.reason += f" ({'; '.join(dict.fromkeys(scope))})"
        return self


def decide(
    report: Report, cases: Sequence[Case], checklist: Sequence[str], stop_reason: str | None = None
) -> tuple[Result, str]:
    """Return the result and its reason. The first rule that applies decides.

    `stop_reason` says why the run was stopped early, if it was.
    """
    errors = [case for case in cases if case.status == "error"]
    if errors:
        if report.errors > 1 and report.incomplete:
            return "no verdict", report.incomplete
        return "no verdict", errors[0].detail
    if stop_reason:
        return "failed", f"stopped early: {stop_reason}"

    failed = [case for case in cases if case.status == "failed"]
    failed_gates = [case for case in failed if case.kind == "gate"]
    if failed_gates:
        # The baseline comes first, because its detail can point at a subset.
        failed_gates.sort(key=lambda gate: gate.name != BASELINE)
        reason = failed_gates[0].detail or failed_gates[0].name
        if len(failed_gates) > 1:
            reason += f", and {count(len(failed_gates) - 1, 'more gate')} failed"
        return "failed", reason
    if failed:
        return "failed", f"{count(len(failed), 'sample case')} failed"

    not_run = [case for case in cases if case.status == "not run" and case.node]
    if not_run:
        return "no verdict", f"the session ended with {count(len(not_run), 'case')} not run"
    inconclusive = [case for case in cases if case.status == "inconclusive"]
    if inconclusive:
        return "no verdict", inconclusive[0].detail
    if report.shard:
        return "not judged", "shard {}/{} is scored; merge applies the gates".format(*report.shard)
    switched_off = _switched_off(cases)
    if switched_off:
        return "not judged", switched_off

    checked = {item for case in cases for item in case.checked}
    unchecked = [item for item in checklist if item not in checked]
    if unchecked:
        return "no verdict", (
            f"asked for, but never checked: {list_some(unchecked)}; "
            "a metric is compared only if both runs measured it on the samples that they share"
        )
    if checked or any(case.own and case.status == "passed" for case in cases):
        return "passed", "all gates hold"
    return "not judged", "no threshold or baseline is set; add --min, --max or --baseline"


def _switched_off(cases: Sequence[Case]) -> str | None:
    """Say which gates or user's tests had no chance to fail the run. Returns None if all had."""
    gates = [case for case in cases if case.kind == "gate"]
    too_small = [gate for gate in gates if gate.status == "too small"]
    if too_small:
        return too_small[0].detail
    skipped_gates = [gate.name for gate in gates if gate.status in ("not run", "skipped")]
    if skipped_gates:
        return f"{count(len(skipped_gates), 'gate')} did not run: {list_some(skipped_gates)}"
    user_tests = [case for case in cases if case.kind == "sample" and case.own]
    xfailed = [case.name for case in (*gates, *user_tests) if case.status == "xfailed"]
    if xfailed:
        return f"{list_some(dict.fromkeys(xfailed))} failed, but is marked as expected to"
    skipped = [case.name for case in user_tests if case.status in ("not run", "skipped")]
    if skipped:
        return f"{count(len(skipped), 'sample case')} of your own did not run: {list_some(skipped)}"
    if user_tests and all(case.status == "empty" for case in user_tests):
        return "no sample gave your own tests anything to count"
    return None
