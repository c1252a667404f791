"""What `glyphgate run` shows: a progress bar, the worst failures and the verdict."""

import os
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

import pytest
from tqdm import tqdm

from glyphgate.cli.streams import say
from glyphgate.errors import GlyphgateError, cause, some
from glyphgate.plugin.terminal import Terminal
from glyphgate.publish import overview
from glyphgate.publish.diffs import printable
from glyphgate.publish.model_card import model_card, save_model_card
from glyphgate.publish.names import LAST_ATTEMPT
from glyphgate.verdict.verdict import Case, Verdict

_FAILURES = 3
_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33}


class Console(Terminal):
    """`alone` says that pytest's own output is hidden."""

    __name__ = "glyphgate-terminal"

    def __init__(self, stream: TextIO, alone: bool = True) -> None:
        super().__init__()
        self._stream, self._alone = stream, alone
        self._colour = stream.isatty() and not os.environ.get("NO_COLOR")
        self._bar: Any = None
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        self.concluded = False
        self.breakdown: str | None = None

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """xdist passes on a worker's whole traceback, whose last line is the cause."""
        self.breakdown = self.breakdown or cause(excinfo.value).splitlines()[-1]

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._stats = getattr(
            session.config.pluginmanager.getplugin("terminalreporter"), "stats", {}
        )

    def begin(self, samples: int) -> None:
        if self._alone:
            tqdm.monitor_interval = 0  # it would draw while pytest captures the output
            pace = 0.2 if self._stream.isatty() else 15  # a CI log gets a line now and then
            self._bar = tqdm(
                total=samples, unit="sample", leave=False, mininterval=pace, delay=pace
            )

    def ended(self, case: Case) -> None:
        if self._bar is not None and case.kind == "sample":
            self._bar.update()
            for reports in self._stats.values():  # pytest keeps them for a summary that is hidden
                reports.clear()

    def line(self, line: str, **markup: bool) -> None:
        if self._colour and markup:
            line = f"\x1b[{';'.join(str(_CODES[name]) for name in markup)}m{line}\x1b[0m"
        say(line, self._stream)

    def end(self, verdicts: Sequence[tuple[Verdict, Path]], last_line: str | None) -> None:
        if self._bar is not None:
            self._bar.close()
        if not verdicts and not (last_line or "").startswith("NO VERDICT"):
            return None  # no case was run, which the command tells in its own words
        self.concluded = True
        for verdict, _ in verdicts if self._alone else ():
            failed = {case.name: case for case in verdict.samples("failed")}
            worst = overview.worst(verdict.report, failed) if failed else []
            ranked = dict.fromkeys([*(name for name, _ in worst), *failed])
            for name in [name for name in ranked if name in failed][:_FAILURES]:
                first, *rest = map(printable, failed[name].detail.split("\n"))
                self.line(f"\nFAILED {printable(name)}: {first}", red=True)
                self.line("\n".join(f"  {line}" for line in rest))
        if len(verdicts) < 2:
            return super().end(verdicts, last_line)
        super().end(verdicts, None)
        table, folder = model_card([verdict.report for verdict, _ in verdicts]), verdicts[0][1]
        folder = folder.parent if folder.name == LAST_ATTEMPT else folder
        whole = all(verdict.result != "no verdict" for verdict, _ in verdicts)
        try:
            self.line(f"\n{save_model_card(folder.parent, table, whole)}")
        except GlyphgateError as error:
            self.line(f"\n{error}")
        self.line("\n".join(["", *table, ""]))
        result = verdicts[-1][0].result  # without a last line, it is the worst
        names = some(verdict.report.suite for verdict, _ in verdicts if verdict.result == result)
        return super().end([], last_line or f"{result.upper()}: {names}")
