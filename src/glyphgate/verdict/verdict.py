"""From how a run's cases ended to its verdict. The order of the rules is their precedence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from glyphgate.errors import count, some
from glyphgate.report.model import Report
from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.ranking import Standing

# An "empty" sample gives its test nothing to count, and an "allowed" one misses a bound by leave.
Status = Literal[
    "passed", "failed", "error", "skipped", "xfailed", "not run", "empty", "allowed", "updated"
]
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


@dataclass
class Verdict:
    """Whether a report holds its gates, and why. It is true only if its `result` is "passed"."""

    report: Report = field(repr=False)
    result: Result
    reason: str
    cases: list[Case] = field(default_factory=list, repr=False)
    comparisons: list[Comparison] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)
    runs: list[Standing] = field(default_factory=list, repr=False)  # that `compare` was given

    @property
    def passed(self) -> bool:
        """Everything that was asked for was checked, and held."""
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
        """Each has a `name`, a `status` and a `detail`."""
        return [case for case in self.cases if case.kind == "gate"]

    def samples(self, status: Status) -> list[Case]:
        """The samples' cases that ended so."""
        return [case for case in self.cases if case.kind == "sample" and case.status == status]

    def with_scope(self, *more: str) -> "Verdict":
        """Add to the reason whatever narrows it: which outputs, which samples, idle options."""
        report = self.report
        ways = [f"{n:,} {_OBTAINED[way]}" for way, n in report.outputs.items()]
        scope = [f"outputs: {', '.join(ways)}"] if ways else []
        scope += [
            f"{count(n, 'sample')} left out by --{key.replace('_', '-')}"
            for key, n in report.left_out.items()
        ]
        scope += [words for comparison in self.comparisons for words in comparison.scope]
        if self.result != "no verdict" and (scope := list(dict.fromkeys([*scope, *more]))):
            self.reason += f" ({'; '.join(scope)})"
        return self


def decide(
    report: Report, cases: Sequence[Case], checklist: Sequence[str], caught: str | None = None
) -> tuple[Result, str]:
    """`caught` says why the run was stopped early, if it was."""
    if errors := [case for case in cases if case.status == "error"]:
        return "no verdict", (report.errors > 1 and report.incomplete) or errors[0].detail
    if caught:
        return "failed", f"stopped early: {caught}"
    failed = [case for case in cases if case.status == "failed"]
    if gates := [case for case in failed if case.kind == "gate"]:
        gates.sort(key=lambda gate: gate.name != BASELINE)  # it can point at a subset
        more = f", and {count(len(gates) - 1, 'more gate')} failed" if gates[1:] else ""
        return "failed", f"{gates[0].detail or gates[0].name}{more}"
    if failed:
        return "failed", f"{count(len(failed), 'sample case')} failed"
    if unrun := [case for case in cases if case.status == "not run" and case.node]:
        return "no verdict", f"the session ended with {count(len(unrun), 'case')} not run"
    if report.shard:
        return "not judged", "shard {}/{} is scored; merge applies the gates".format(*report.shard)
    if why := _switched_off(cases):
        return "not judged", why
    checked = {item for case in cases for item in case.checked}
    if unchecked := [item for item in checklist if item not in checked]:
        return "no verdict", (
            f"asked for, but never checked: {some(unchecked)}; "
            "a metric is compared only if both runs measured it on the samples that they share"
        )
    if checked or any(case.own and case.status == "passed" for case in cases):
        return "passed", "all gates hold"
    return "not judged", "no threshold or baseline is set; add --min, --max or --baseline"


def _switched_off(cases: Sequence[Case]) -> str | None:
    """The gates, and the user's own tests of samples, that had no chance to fail the run."""
    gates = [case for case in cases if case.kind == "gate"]
    if idle := [gate.name for gate in gates if gate.status in ("not run", "skipped")]:
        return f"{count(len(idle), 'gate')} did not run: {some(idle)}"
    own = [case for case in cases if case.kind == "sample" and case.own]
    if excused := [case.name for case in (*gates, *own) if case.status == "xfailed"]:
        return f"{some(dict.fromkeys(excused))} failed, but is marked as expected to"
    if idle := [case.name for case in own if case.status in ("not run", "skipped")]:
        return f"{count(len(idle), 'sample case')} of your own did not run: {some(idle)}"
    if own and all(case.status == "empty" for case in own):
        return "no sample gave your own tests anything to count"
    return None
