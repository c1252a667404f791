"""The child process behind `glyphgate run`: pytest, on the cases in `glyphgate.cli.cases`."""

import argparse
import atexit
import gc
import os
import signal
import sys
import threading
import time
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

import pytest

from glyphgate.cli.arguments import parse
from glyphgate.cli.console import Console
from glyphgate.cli.many_suites import resolve_suites
from glyphgate.cli.run import EXIT_CODE
from glyphgate.cli.stale_verdict import withdraw_runs
from glyphgate.errors import GlyphgateError
from glyphgate.options.flags import typed_options
from glyphgate.plugin.invocation import HandedOver, Invocation
from glyphgate.processes import alive, end_processes
from glyphgate.run import watchdog
from glyphgate.run.workers import workers_for
from glyphgate.suite.spec import SuiteSpec

_LINGER, _EXITING = 3, 60  # seconds
_PLUGINS = ("glyphgate.plugin.hooks", "xdist.plugin", "syrupy", "glyphgate.cli.free_cases")
_CASES = "glyphgate.cli.cases"
# Each of these costs time for every case, and no one would see what it adds.
_UNUSED = (
    "cacheprovider",
    "logging",
    "subtests",
    "threadexception",
    "unittest",
    "unraisableexception",
    "warnings",
    "faulthandler",
    "tmpdir",
)


def _pytest_words(specs: list[SuiteSpec], extra: list[str]) -> list[str]:
    """pytest's command line. The suites and their settings are not on it, but in `specs`."""
    each = [spec.settings_without_samples() for spec in specs]
    if any(one.snapshot_update and not (one.baseline or one.merge) for one in each):
        raise GlyphgateError("--snapshot-update needs --baseline PATH, the file to write")
    generating = [settings for settings in each if settings.generator]
    if not generating:  # a model may count on the garbage collector to free its memory
        gc.set_threshold(50_000)

    # The user's pytest configuration and conftest files have no say in a run of the command.
    words = ["--pyargs", _CASES, f"-p{_CASES}", f"--config-file={os.devnull}", "--noconftest"]
    words += [f"--rootdir={Path.cwd()}", "-q"]
    if all(one.snapshot_update for one in each):
        words.append("--snapshot-update")
    # The suites share their workers, so `auto` is the number that the most demanding one allows.
    asked = (generating or each)[0].n
    workers = min(map(workers_for, each)) if asked == "auto" else int(asked)
    if workers:
        words += [f"--numprocesses={workers}", f"--max-worker-restart={20 + 4 * workers}"]
    if not extra:
        words += ["--disable-plugin-autoload", "--assert=plain", "--no-summary"]
        words += [f"-p{name}" for name in _PLUGINS]
        words += [f"-pno:{name}" for name in _UNUSED]
    return words + extra


def _invocation(args: argparse.Namespace, specs: list[SuiteSpec]) -> Invocation:
    inputs = args.merge if args.command == "merge" else args.suites
    return Invocation(
        home=str(Path.cwd()),
        words=args.words,
        options=typed_options(args),
        command=["glyphgate", args.command, *inputs],
        specs=[asdict(spec) for spec in specs],
    )


def _follow(parent: int) -> None:
    """In a virtual environment on Windows, a launcher stands between the parent and us."""
    direct = os.getppid() == parent and sys.platform != "win32"
    while os.getppid() == parent if direct else alive(parent):
        time.sleep(0.2)
    end_processes(os.getpid())
    os._exit(2)


class _Interrupts:
    """Turns Ctrl-C and SIGTERM into a KeyboardInterrupt that cannot be lost."""

    def __init__(self) -> None:
        self._last: float | None = None
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, self._hear)

    def _hear(self, *_: object) -> None:
        """Ctrl-C comes twice, from the terminal and from the parent. The echo must not count."""
        if self._last is None or time.monotonic() > self._last + 1:
            self._last = time.monotonic()
            raise KeyboardInterrupt

    def pytest_runtest_logfinish(self) -> None:
        """Python drops an exception that is raised in a finaliser, and the case runs to its end."""
        if self._last is not None:
            raise KeyboardInterrupt


def main(words: list[str], parent: int) -> int:
    """Run a command line of `run` or `merge`. The session ends if the process `parent` does."""
    args = parse(words)
    extra = args.pytest_args
    interrupts = _Interrupts()
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    os.environ.pop("PYTEST_ADDOPTS", None)
    console = Console(sys.stdout, alone=not extra)
    try:
        specs = resolve_suites(_suites(args), typed_options(args))
        pytest_words = _pytest_words(specs, extra)
        plugins = [console, interrupts, HandedOver(_invocation(args, specs))]
        with (
            Path(os.devnull).open("w") as nowhere,
            redirect_stdout(sys.stdout if extra else nowhere),
        ):
            status = pytest.main(pytest_words, plugins)
    except (GlyphgateError, OSError, KeyboardInterrupt) as error:
        return _end_without_a_run(console, args, str(error) or "interrupted")
    if console.concluded and status in (0, 1):
        return status
    if not console.concluded and status == 0:  # pytest was asked for its help, or only to collect
        return 0
    if console.concluded:
        return 2
    why = console.breakdown or f"no case was run (pytest's status {int(status)})"
    return _end_without_a_run(console, args, why)


def _suites(args: argparse.Namespace) -> list[str]:
    """A merge names no suite."""
    return [""] if args.command == "merge" else list(args.suites)


def _end_without_a_run(console: Console, args: argparse.Namespace, why: str) -> int:
    withdraw_runs(_suites(args), typed_options(args), why, args.words)
    console.end([], f"NO VERDICT: {why}")
    return 2


def _leave(code: int) -> None:
    """A model may have left a thread or a process running, for which Python would wait for ever."""
    time.sleep(_LINGER)
    if all(thread.daemon or not thread.is_alive() for thread in threading.enumerate()):
        time.sleep(_EXITING)  # so it is other packages' exit handlers that are at work
    end_processes(os.getpid())
    os._exit(code)


if __name__ == "__main__":
    atexit.register(end_processes, os.getpid())  # first, so that it runs last
    gc.freeze()  # most of what a session makes lives to its end, so collecting it is time lost
    result, process = Path(os.environ[watchdog.FOLDER], EXIT_CODE), os.getpid()
    code = main(sys.argv[2:], parent=int(sys.argv[1]))
    if os.getpid() == process:  # and not a fork that a model has left running
        result.write_text(str(code), "ascii")
    gc.freeze()
    sys.stdout.flush()
    threading.Thread(target=_leave, args=(code,), daemon=True).start()
    sys.exit(code)
