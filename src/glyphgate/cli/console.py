"""What `glyphgate run` shows: a progress bar and the summary."""

import os
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

import pytest
from tqdm import tqdm

from glyphgate.cli.streams import say
from glyphgate.errors import GlyphgateError, cause, list_some
from glyphgate.plugin.terminal import Terminal
from glyphgate.publish.model_card import model_card, save_model_card
from glyphgate.publish.names import LAST_ATTEMPT
from glyphgate.verdict.verdict import Case, Verdict

_ANSI_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33}


class Console(Terminal):
    """The terminal of the `glyphgate` command.

    With `pytest_hidden`, pytest prints nothing, so this also shows the progress.
    """

    __name__ = "glyphgate-terminal"

    def __init__(self, stream: TextIO, pytest_hidden: bool = True) -> None:
        super().__init__()
        self._stream = stream
        self._pytest_hidden = pytest_hidden
        self._colour = stream.isatty() and not os.environ.get("NO_COLOR")
        self._bar: Any = None
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        self.concluded = False  # whether a verdict, or "NO VERDICT", has been printed
        self.internal_error: str | None = None  # the cause, if pytest itself has crashed

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """Keep the last line, which is the cause. xdist passes on a worker's whole traceback."""
        self.internal_error = self.internal_error or cause(excinfo.value).splitlines()[-1]

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        reporter = session.config.pluginmanager.getplugin("terminalreporter")
        self._stats = getattr(reporter, "stats", {})

    def begin(self, samples: int) -> None:
        if self._pytest_hidden:
            tqdm.monitor_interval = 0  # it would draw while pytest captures the output
            interval = 0.2 if self._stream.isatty() else 15  # a CI log gets a line now and then
            self._bar = tqdm(
                total=samples, unit="sample", leave=False, mininterval=interval, delay=interval
            )

    def ended(self, case: Case) -> None:
        if self._bar is not None and case.kind == "sample":
            self._bar.update()
            for reports in self._stats.values():  # pytest keeps them for a summary that is hidden
                reports.clear()

    def line(self, line: str, **markup: bool) -> None:
        if self._colour and markup:
            codes = ";".join(str(_ANSI_CODES[name]) for name in markup)
            line = f"\x1b[{codes}m{line}\x1b[0m"
        say(line, self._stream)

    def end(self, verdicts: Sequence[tuple[Verdict, Path]], last_line: str | None) -> None:
        if self._bar is not None:
            self._bar.close()
        if not verdicts and not (last_line or "").startswith("NO VERDICT"):
            return  # no case was run, and the command prints its own message for that
        self.concluded = True
        if len(verdicts) < 2:
            super().end(verdicts, last_line)
            return
        super().end(verdicts, None)
        self._show_model_card(verdicts)
        result = verdicts[-1][0].result  # if there is no last line, the last result is the worst
        names = list_some(
            verdict.report.suite for verdict, _ in verdicts if verdict.result == result
        )
        super().end([], last_line or f"{result.upper()}: {names}")

    def _show_model_card(self, verdicts: Sequence[tuple[Verdict, Path]]) -> None:
        """Print one table for all the suites, and save it beside their run folders."""
        table = model_card([verdict.report for verdict, _ in verdicts])
        _, folder = verdicts[0]
        if folder.name == LAST_ATTEMPT:
            folder = folder.parent
        all_judged = all(verdict.result != "no verdict" for verdict, _ in verdicts)
        try:
            self.line(f"\n{save_model_card(folder.parent, table, all_judged)}")
        except GlyphgateError as error:
            self.line(f"\n{error}")
        self.line("\n".join(["", *table, ""]))
