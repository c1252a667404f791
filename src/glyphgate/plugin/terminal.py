"""What a session shows in the terminal."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from glyphgate.files import short
from glyphgate.publish import text
from glyphgate.publish.diffs import printable
from glyphgate.publish.names import PAGE
from glyphgate.verdict.verdict import Case, Verdict

_SHOWN = 10  # how many failing samples pytest shows in full, without -v
_COLOURS = {"PASSED": "green", "NOT JUDGED": "yellow"}


class Terminal:
    """Prints the verdicts under pytest, which shows progress and failures itself.

    The `glyphgate` command uses the subclass `Console` instead.
    """

    def __init__(self, terminal: Any = None) -> None:
        self._terminal = terminal

    def begin(self, samples: int) -> None:
        """Called before the cases run, with the number of samples."""

    def ended(self, case: Case) -> None:
        """Called when a case has ended."""

    def line(self, line: str, **markup: bool) -> None:
        if self._terminal:
            self._terminal.write_line(line, **markup)

    @contextmanager
    def trimmed(self, terminal: Any, samples: Container[str]) -> Iterator[None]:
        """Keep pytest from laying out thousands of failing samples, unless it is run with -v."""
        stats = terminal.stats
        original = {kind: stats[kind] for kind in ("failed", "error") if kind in stats}
        hidden = 0
        if terminal.verbosity <= 0:
            for kind, reports in original.items():
                of_samples = [report for report in reports if report.nodeid in samples]
                to_hide = {id(report) for report in of_samples[_SHOWN:]}
                stats[kind] = [report for report in reports if id(report) not in to_hide]
                hidden += len(to_hide)
        yield
        stats.update(original)
        if hidden:
            terminal.write_line(
                f"... and {hidden:,} more samples; -v shows all, and so does the report"
            )

    def end(self, verdicts: Sequence[tuple[Verdict, Path]], last_line: str | None) -> None:
        for verdict, out in verdicts:
            self.show(verdict, out)
        if last_line:
            self._headline(last_line)

    def show(self, verdict: Verdict, out: Path) -> None:
        if verdict.report.samples:
            self.line("")
            self._headline(text.lead(verdict))
        for line in ("", *text.terminal(verdict), f"Report: {short(out / PAGE)}"):
            self.line(line)
        self._headline(str(verdict))

    def _headline(self, line: str) -> None:
        colour = next((_COLOURS[word] for word in _COLOURS if line.startswith(word)), "red")
        self.line(printable(line), bold=True, **{colour: True})


def terminal(config: pytest.Config) -> Terminal:
    """Return the console of the `glyphgate` command, or else a terminal that prints via pytest."""
    console: Terminal | None = config.pluginmanager.get_plugin("glyphgate-terminal")
    return console or Terminal(config.pluginmanager.getplugin("terminalreporter"))
