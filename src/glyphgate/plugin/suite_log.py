"""One run as the reporting process sees it: how its cases end, and when to stop it early."""

import re
from contextlib import suppress
from functools import cached_property

from glyphgate.errors import GlyphgateError
from glyphgate.generate.origin import end_epoch
from glyphgate.generate.supplier import REFUSED
from glyphgate.plugin.state import CaseReport
from glyphgate.run.judge import judge_run
from glyphgate.run.ledger import EARLY_STOP_BASELINE, STOPPED
from glyphgate.run.publish import Published, claim_folder, publish_run
from glyphgate.run.view import RunView, gating_of
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.sequential import SequentialTest
from glyphgate.verdict.verdict import Case, Verdict

_GIVE_UP_AFTER = 5  # the run stops if it begins with this many prompts that fail alike


class SuiteLog:
    """Records how a run's cases end. It keeps the run folder locked until `close` is called."""

    def __init__(self, view: RunView) -> None:
        self.view = view
        self.collected = view.collected
        self.cases = {
            node: Case(role.kind, role.name, node, own=role.own)
            for node, role in self.collected.cases.items()
        }
        self.crashed = False
        self.published = Published(self.collected.out, [])
        self._other_failures: list[Case] = []
        # The first errors, by prompt. It becomes None once a sample succeeds or fails otherwise.
        self._errors: dict[str, str] | None = {}
        self._tested = 0  # samples that the test for an early stop has seen
        self._stopped_early: str | None = None
        self._folder = claim_folder(self.collected)

    def note(self, node: str, ended: CaseReport, seconds: float) -> Case:
        """Record how a case ended."""
        if node not in self.cases:  # a marked test that asked for `report` only while it ran
            self.cases[node] = Case("gate", node.rpartition("::")[2], node, own=True)
        case = self.cases[node]
        if case.status != "error":
            case.status, case.detail, case.checked = ended.status, ended.detail, ended.checked
        case.seconds += seconds
        return case

    def note_other_failure(self, node: str) -> None:
        """Record the failure of a marked test that uses neither `score` nor `report`."""
        name = node.rpartition("::")[2]
        self._other_failures.append(Case("gate", name, node, "failed", f"{name} failed", own=True))

    def all_cases(self) -> list[Case]:
        return [*self.cases.values(), *self._other_failures]

    def reason_to_give_up(self, case: Case) -> str | None:
        """Return a reason to stop the run if its first prompts have all failed with one error.

        This applies only if samples cost time or money: they are generated, or a server reads them.
        """
        if self._errors is None or case.kind != "sample" or REFUSED in case.detail:
            return None
        prompt = re.sub(r"_\d+$", "", case.name)
        # Errors count as the same if they differ only in the sample's id and in words with digits.
        self._errors[prompt] = re.sub(r"\w*\d\w*", "", case.detail.replace(case.name, ""))
        plan = self.view.plan() if case.status == "error" else None
        costly_error = plan and (plan.origin or plan.remote)
        if not costly_error or len(set(self._errors.values())) > 1:
            self._errors = None
        elif len(self._errors) >= _GIVE_UP_AFTER and len(self.collected.schedule) > _GIVE_UP_AFTER:
            reason = (
                f"stopped, as the first {_GIVE_UP_AFTER} prompts all failed alike: {case.detail}"
            )
            self.view.ledger.put(STOPPED, reason.encode())
            return reason
        return None

    def reason_to_stop_early(self) -> str | None:
        """With `--stop-early`, test the new scores, and return a reason if the run should stop.

        Scores are tested only in the seeded order, so a missing one holds back those after it.
        """
        if not self.collected.settings.stops_early:
            return None
        schedule = self.collected.schedule
        while not self._stopped_early and self._tested < len(schedule):
            score = self.view.score(schedule[self._tested])
            if score is None or score.error is not None:
                break
            self._tested += 1
            self._stopped_early = self._sequential_test.add(score.tally())
        return self._stopped_early

    @cached_property
    def _sequential_test(self) -> SequentialTest:
        baseline = Baseline.from_bytes(self.view.ledger.get(EARLY_STOP_BASELINE) or b"")
        return SequentialTest(baseline, gating_of(self.collected.settings))

    def close(self, fault: str | None, cut_short: bool, notes: list[str]) -> Verdict:
        """Judge the run and publish it."""
        view = self.view
        plan = view.plan()
        if self.crashed and view.baseline_entries("accepted"):
            fault = fault or "a worker crashed, so the baseline is unchanged; run it again"
        cases = list(self.cases.values())
        verdict = judge_run(view, cases, self._other_failures, self._stopped_early, fault)
        verdict.notes += notes
        if self.crashed:
            verdict.notes.append("A worker crashed, and its case was run again.")
        unfinished = bool(fault or verdict.report.errors)
        if unfinished and verdict.report.samples and plan and plan.origin and plan.origin.ticket:
            verdict.reason += "; add --resume to keep what was generated and make only the rest"
        self.published = publish_run(view, verdict, self._folder, cut_short)
        return verdict

    def end_epoch(self, all_judged: bool) -> None:
        """Stop `--resume` from reusing this run's outputs, now that the run has a verdict.

        If another run of the session has none, the same set of suites may still resume.
        """
        plan = self.view.plan()
        if plan and plan.origin and plan.origin.ticket:
            with suppress(GlyphgateError):
                end_epoch(plan.origin.ticket, None if all_judged else self.collected.session)
