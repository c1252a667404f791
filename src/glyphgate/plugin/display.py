"""What a session shows in the terminal."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pytest

from glyphgate.files import short
from glyphgate.plugin.record import Record
from glyphgate.publish import text
from glyphgate.publish.diffs import printable
from glyphgate.publish.outcome import Case, Outcome
from glyphgate.publish.page import PAGE

SHOWN = 10
_COLOURS = {"passed": "green", "failed": "red", "no verdict": "red", "not judged": "yellow"}


class Display:
    """Under pytest, which shows progress and failures itself. The CLI brings a subclass."""

    def __init__(self, terminal: Any = None) -> None:
        self._terminal = terminal

    def begin(self, records: Sequence[Record]) -> None:
        """The cases are about to run."""

    def ended(self, case: Case) -> None:
        """A case has its result."""

    def line(self, line: str, **markup: bool) -> None:
        if self._terminal:
            self._terminal.write_line(line, **markup)

    @contextmanager
    def trimmed(self, terminal: Any, samples: Container[str]) -> Iterator[None]:
        """Keep pytest from laying out thousands of failing samples, unless it is run with -v."""
        stats = terminal.stats
        whole = {kind: stats[kind] for kind in ("failed", "error") if kind in stats}
        hidden = 0
        for kind, reports in () if terminal.verbosity > 0 else whole.items():
            spare = {id(r) for r in [r for r in reports if r.nodeid in samples][SHOWN:]}
            stats[kind] = [report for report in reports if id(report) not in spare]
            hidden += len(spare)
        yield
        stats.update(whole)
        if hidden:
            terminal.write_line(
                f"... and {hidden:,} more samples; -v shows all, and so does the report"
            )

    def end(self, outcomes: Sequence[Outcome], fault: str | None) -> None:
        for outcome in outcomes:
            self.show(outcome)
        if fault and not outcomes:
            self.line(f"NO VERDICT: {printable(fault)}", red=True, bold=True)

    def show(self, outcome: Outcome) -> None:
        for line in ("", *text.terminal(outcome), f"Report: {short(outcome.out / PAGE)}"):
            self.line(line)
        self.line(printable(outcome.headline), bold=True, **{_COLOURS[outcome.verdict]: True})


def display(config: pytest.Config) -> Display:
    brought: Display | None = config.pluginmanager.get_plugin("glyphgate-display")
    return brought or Display(config.pluginmanager.getplugin("terminalreporter"))
