"""One run as the reporting process sees it: how its cases ended, and what is left on disk."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from glyphgate.errors import GlyphgateError, some
from glyphgate.files import short, write
from glyphgate.generate.origin import end_epoch
from glyphgate.generate.supplier import REFUSED
from glyphgate.plugin.state import CaseReport
from glyphgate.publish.contents import ForMerge
from glyphgate.publish.folder import ClaimedFolder
from glyphgate.run.collected import RunView, baseline_entry, gating_of
from glyphgate.run.handover import Handover
from glyphgate.run.provenance import source_tables
from glyphgate.run.run import STOPPED, WATCHED
from glyphgate.scoring.score import Score
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.baseline_gate import BASELINE, hold
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.sequential import SequentialTest
from glyphgate.verdict.thresholds import threshold_gates
from glyphgate.verdict.verdict import Case, Verdict, decide

_ALIKE = 5  # prompts that must fail in one way, with none that does not, for the run to stop


class SuiteLog:
    """It holds the run's folder from when it is made until it is closed."""

    def __init__(self, view: RunView) -> None:
        self.view, self.collected = view, view.collected
        self.cases = {
            node: Case(role.kind, role.name, node, own=role.own)
            for node, role in self.collected.cases.items()
        }
        self.crashed = False
        self.unwritten: list[Path] = []  # baselines that were offered, and refused
        self._others_failed: list[Case] = []
        self._looked = 0
        self._errors: dict[str, str] | None = {}  # by prompt, for as long as they are all alike
        self._caught: str | None = None
        settings = self.collected.settings
        inputs = [*map(Path, settings.samples), *settings.merge, *self.collected.baselines]
        inputs += filter(None, [settings.readings, settings.references])
        if settings.outputs.resolve() != self.collected.out.resolve():  # which may hold both
            inputs.append(settings.outputs)
        self._folder = ClaimedFolder(self.collected.out, inputs, self.collected.owner)
        self.written = self.collected.out  # where the run's files have gone, once it is closed

    def note(self, node: str, ended: CaseReport, seconds: float) -> Case:
        """A marked test that asks for `report` only while it runs becomes a gate here."""
        if not (case := self.cases.get(node)):
            case = self.cases[node] = Case("gate", node.rpartition("::")[2], node, own=True)
        if case.status != "error":
            case.status, case.detail, case.checked = ended.status, ended.detail, ended.checked
        case.seconds += seconds
        return case

    def hopeless(self, case: Case) -> str | None:
        """Why not to go on, where each sample costs time or money and all fail in the same way."""
        if self._errors is None or case.kind != "sample" or REFUSED in case.detail:
            return None
        self._errors[re.sub(r"_\d+$", "", case.name)] = re.sub(
            r"\w*\d\w*", "", case.detail.replace(case.name, "")
        )
        plan = self.view.plan() if case.status == "error" else None
        if not (plan and (plan.origin or plan.remote)) or len(set(self._errors.values())) > 1:
            self._errors = None
        elif len(self._errors) >= _ALIKE < len(self.collected.schedule):
            why = f"stopped, as the first {_ALIKE} prompts all failed alike: {case.detail}"
            self.view.ledger.put(STOPPED, why.encode())
            return why
        return None

    def note_other_failure(self, node: str) -> None:
        """A test under the suite's marker has failed, though it took nothing from the run."""
        name = node.rpartition("::")[2]
        self._others_failed.append(Case("gate", name, node, "failed", f"{name} failed", own=True))

    def all_cases(self) -> list[Case]:
        return [*self.cases.values(), *self._others_failed]

    def look(self) -> str | None:
        """Why the run may stop early, once it may. Samples count in the seeded order only."""
        schedule, watching = self.collected.schedule, self.collected.settings.stop_early
        while watching and not self._caught and self._looked < len(schedule):
            score = self.view.score(schedule[self._looked])
            if score is None or score.error is not None:
                break
            self._looked += 1
            self._caught = self._sequential.add(score.tally())
        return self._caught

    @cached_property
    def _sequential(self) -> SequentialTest:
        baseline = Baseline.from_bytes(self.view.ledger.get(WATCHED) or b"")
        return SequentialTest(baseline, gating_of(self.collected.settings))

    def close(self, fault: str | None, cut_short: bool, notes: list[str]) -> Verdict:
        """Write the run folder, and only then any new baseline."""
        offered, plan = self._entries("accepted"), self.view.plan()
        if offered and self.crashed:
            fault = fault or "a worker crashed, so the baseline is unchanged; run it again"
        verdict = self._verdict(fault)
        verdict.notes += [*notes, *self.collected.notes, *self._notes()]
        accepted = offered if offered and not cut_short and self._acceptable(verdict) else {}
        self._tell_update(verdict, accepted)
        verdict.with_scope(*[f"no effect: {some(plan.idle, 9)}"] if plan and plan.idle else [])
        unfinished = bool(fault or verdict.report.errors)
        if unfinished and verdict.report.samples and plan and plan.origin and plan.origin.ticket:
            verdict.reason += "; add --resume to keep what was generated and make only the rest"
        with self._folder:
            try:
                self._write(verdict)
                for path, content in accepted.items():
                    write(path, content)
            except GlyphgateError as error:
                verdict.result, verdict.reason, accepted = "no verdict", str(error), {}
                self._tell_update(verdict, accepted)
                with suppress(GlyphgateError):
                    self._write(verdict)
        self.unwritten = [path for path in offered if path not in accepted]
        return verdict

    def end_epoch(self, all_judged: bool) -> None:
        """After its verdict, `--resume` keeps its outputs only to finish the same command."""
        if (plan := self.view.plan()) and plan.origin and plan.origin.ticket:
            with suppress(GlyphgateError):
                end_epoch(plan.origin.ticket, None if all_judged else self.collected.session)

    def _verdict(self, fault: str | None) -> Verdict:
        report, asked = self.view.report(), self.collected.checklist
        if self._caught and not report.complete:
            report.incomplete = f"it stopped early, after {report.samples:,} samples"
        dropped = (
            Case(*role[:2], detail="deselected", own=role.own) for role in self.collected.deselected
        )
        cases = [*self.cases.values(), *dropped]
        found = self._entries("comparison").values()
        comparisons = [Comparison.model_validate_json(content) for content in found]
        verdict = Verdict(report, *decide(report, cases, asked, self._caught), cases, comparisons)
        if fault:
            verdict.result, verdict.reason = "no verdict", fault
        elif not verdict.exit_code:
            cases += [*self._others_failed, *self._compare_selected(verdict)]
            verdict.result, verdict.reason = decide(report, cases, asked)
        return verdict

    def _compare_selected(self, verdict: Verdict) -> list[Case]:
        """With `-k`, the baseline's gate is deselected, but the chosen samples can still fail."""
        report, cases = verdict.report, []
        if not 0 < report.samples < len(self.collected.schedule) or report.shard:
            return []
        part = report.model_copy(update={"complete": True, "left_out": {"selection": 1}})
        gating = gating_of(self.collected.settings).model_copy(update={"ignore_changed": True})
        for path in self.collected.spare_baselines:
            try:
                result, comparison = hold(part, path, gating)
            except GlyphgateError as error:
                verdict.notes.append(f"The selected samples were not compared: {error}.")
                continue
            verdict.comparisons.append(comparison)
            node = f"glyphgate::{BASELINE}"
            cases.append(
                Case("gate", BASELINE, node, "passed" if result.held else "failed", result.detail)
            )
        return cases

    def _acceptable(self, verdict: Verdict) -> bool:
        """The thresholds must hold, even if their cases were deselected or excused."""
        report, settings = verdict.report, self.collected.settings
        with suppress(GlyphgateError):
            gates = threshold_gates(settings, report.catalog, report.groups).values()
            return not verdict.exit_code and all(gate(report).held for gate in gates)
        return False

    def _tell_update(self, verdict: Verdict, accepted: Mapping[Path, bytes]) -> None:
        """A baseline that is replaced has checked nothing, and the verdict must not say it held."""
        wrote = f"wrote the baseline {some(str(short(path)) for path in accepted)}"
        offering = [gate for gate in verdict.gates if gate.status == "updated"]
        for gate in offering:
            gate.detail = wrote if accepted else "no baseline was written"
            gate.status = "updated" if accepted else "skipped"
        if not accepted:
            asked = self.collected.settings.snapshot_update or bool(offering)
            verdict.notes += ["No baseline was written."] * asked
        elif verdict.passed:
            verdict.reason = f"{wrote} without comparing; the other gates hold"
        elif verdict.reason.startswith("no threshold"):
            verdict.reason = f"{wrote} without comparing; no other gate is set"
        else:
            verdict.reason = f"{wrote} without comparing; {verdict.reason}"

    def _write(self, verdict: Verdict) -> None:
        view, plan, for_merge = self.view, self.view.plan(), None
        if verdict.report.shard and plan:
            keys = (Score.model_validate_json(line).sources for line in view.lines())
            handover = Handover.of(plan, self.collected.settings, source_tables(view.ledger, keys))
            for_merge = ForMerge(handover, view.features() if plan.distances else None)
        began = bool(verdict.report.samples or (plan and plan.origin))
        self.written = self._folder.publish(verdict, view.lines, for_merge, began)

    def _entries(self, kind: Literal["comparison", "accepted"]) -> dict[Path, bytes]:
        get = self.view.ledger.get
        found = {path: get(baseline_entry(kind, path)) for path in self.collected.baselines}
        return {path: content for path, content in found.items() if content}

    def _notes(self) -> list[str]:
        notes, settings = [], self.collected.settings
        if warning := self.view.ledger.get("warning"):
            notes.append(f"Nothing is kept for the next run: {warning.decode()}.")
        if self.crashed:
            notes.append("A worker crashed, and its case was run again.")
        origin = plan.origin if (plan := self.view.plan()) else None
        if origin and origin.resumed:
            notes.append(
                "Outputs of an interrupted run were kept, as --resume asks. If the model has "
                "changed since, run again without it."
            )
        elif origin and origin.ticket:
            notes += ["There was no unfinished run to resume."] * settings.resume
            notes.append("Every run makes all outputs anew until --checkpoint names the model.")
            notes += ["Without it, the merge cannot tell that one model made all shards."] * bool(
                settings.shard
            )
        return notes
