"""One run as the director sees it: how its cases ended, and what is left on disk afterwards."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.files import short, write
from glyphgate.plugin.ruling import rule
from glyphgate.publish.folder import claim, write_run
from glyphgate.publish.outcome import Case, Outcome, Status
from glyphgate.run.results import Results, baseline_entry, gating_of
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.sequential import SequentialTest


class Record:
    def __init__(self, results: Results) -> None:
        self.results, self.roster = results, results.roster
        self.cases = {node: Case(*about[:2], node) for node, about in self.roster.cases.items()}
        self.crashed = False
        self._looked = 0
        self._caught: str | None = None
        settings = self.roster.settings
        inputs = [*map(Path, settings.samples), *settings.merge, *self.roster.baselines]
        self._claim = claim(self.roster.out, [*inputs, *filter(None, [settings.readings])])

    def note(self, node: str, status: Status, detail: str, seconds: float) -> Case:
        case = self.cases[node]
        if case.status != "error":
            case.status, case.detail = status, detail
        case.seconds += seconds
        return case

    def look(self) -> str | None:
        """Why the run may stop early, once it may. Samples count in the seeded order only."""
        schedule = self.roster.schedule
        while self.roster.settings.stop_early and not self._caught and self._looked < len(schedule):
            score = self.results.score(schedule[self._looked])
            if score is None or score.error is not None:
                break
            self._looked += 1
            self._caught = self._sequential.add(score)
        return self._caught

    @cached_property
    def _sequential(self) -> SequentialTest:
        baseline = Baseline.read(self.roster.baselines[0])
        return SequentialTest(baseline, gating_of(self.roster.settings))

    def close(self, fault: str | None, cut_short: bool) -> Outcome:
        """Write the run folder, and only then any new baseline."""
        report, accepted = self.results.report(), self._entries("accepted")
        if self._caught and not report.complete:
            report.incomplete = f"it stopped early, after {report.samples:,} samples"
        if accepted and self.crashed:
            fault = fault or "a worker crashed, so the baseline is unchanged; run it again"
        outcome = rule(report, self.roster, list(self.cases.values()), fault, self._caught)
        found = self._entries("comparison").values()
        outcome.comparisons = [Comparison.model_validate_json(content) for content in found]
        outcome.notes += self._notes()
        if cut_short or outcome.verdict == "no verdict":
            accepted = {}
        written = [f"Wrote the baseline {short(path)}." for path in accepted]
        unchanged = ["No baseline was written."] * self.roster.settings.snapshot_update
        with self._claim:
            try:
                outcome.notes += written or unchanged
                write_run(outcome, self.results)
                for path, content in accepted.items():
                    write(path, content)
            except GlyphgateError as error:
                outcome.verdict, outcome.reason = "no verdict", str(error)
                outcome.notes = [note for note in outcome.notes if note not in written]
                with suppress(GlyphgateError):
                    write_run(outcome, self.results)
        plan = self.results.plan()
        if plan and plan.origin and plan.origin.ticket and not fault:
            plan.origin.ticket.unlink(missing_ok=True)
        return outcome

    def _entries(self, kind: str) -> dict[Path, bytes]:
        get = self.results.ledger.get
        found = {path: get(baseline_entry(kind, path)) for path in self.roster.baselines}
        return {path: content for path, content in found.items() if content}

    def _notes(self) -> list[str]:
        notes = []
        if warning := self.results.ledger.get("warning"):
            notes.append(f"Nothing is kept for the next run: {warning.decode()}.")
        if self.crashed:
            notes.append("A worker crashed, and its case was run again.")
        origin = plan.origin if (plan := self.results.plan()) else None
        if origin and origin.resumed:
            notes.append(
                "Outputs of an interrupted run were kept. If the model has changed since, "
                "run again: no --checkpoint identifies it."
            )
        elif origin and origin.ticket:
            notes.append("Every run makes all outputs anew until --checkpoint names the model.")
        return notes
