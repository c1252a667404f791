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
from glyphgate.plugin.invocation import Invocation, InvocationPlugin
from glyphgate.processes import alive, end_processes
from glyphgate.run import watchdog
from glyphgate.run.workers import workers_for
from glyphgate.suite.spec import SuiteSpec

_WAIT_FOR_THREADS = 3  # seconds that threads get to end, once the session is over
_WAIT_FOR_EXIT_HANDLERS = 60  # further seconds for other packages' exit handlers
_PLUGINS = ("glyphgate.plugin.hooks", "xdist.plugin", "syrupy", "glyphgate.cli.free_cases")
_CASES = "glyphgate.cli.cases"
# pytest plugins that cost time for every case, and whose output the command would not show.
_DISABLED_PLUGINS = (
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
    """Return pytest's command line. The suites' settings reach pytest in the `Invocation` instead.

    `extra` are the words that the user gave after `--`.
    """
    all_settings = [spec.settings_without_samples() for spec in specs]
    for settings in all_settings:
        if settings.snapshot_update and not (settings.baseline or settings.merge):
            raise GlyphgateError("--snapshot-update needs --baseline PATH, the file to write")
    generating = [settings for settings in all_settings if settings.generator]
    # Collect garbage rarely, unless a model may depend on the collector to free its memory.
    if not generating:
        gc.set_threshold(50_000)

    # The user's pytest configuration and conftest files have no say in a run of the command.
    words = ["--pyargs", _CASES, f"-p{_CASES}", f"--config-file={os.devnull}", "--noconftest"]
    words += [f"--rootdir={Path.cwd()}", "-q"]
    if all(settings.snapshot_update for settings in all_settings):
        words.append("--snapshot-update")
    # The suites share their workers, so `auto` is the number that the most demanding one allows.
    asked = (generating or all_settings)[0].n
    workers = min(map(workers_for, all_settings)) if asked == "auto" else int(asked)
    if workers:
        words += [f"--numprocesses={workers}", f"--max-worker-restart={20 + 4 * workers}"]
    if not extra:
        words += ["--disable-plugin-autoload", "--assert=plain", "--no-summary"]
        words += [f"-p{name}" for name in _PLUGINS]
        words += [f"-pno:{name}" for name in _DISABLED_PLUGINS]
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


def _exit_with_parent(parent: int) -> None:
    """Wait until the parent process has ended, and then end this one and its descendants."""
    # In a virtual environment on Windows, a launcher stands between the parent and this process.
    is_direct_child = os.getppid() == parent and sys.platform != "win32"

    def parent_is_alive() -> bool:
        return os.getppid() == parent if is_direct_child else alive(parent)

    while parent_is_alive():
        time.sleep(0.2)
    end_processes(os.getpid())
    os._exit(2)


class _Interrupts:
    """Turns Ctrl-C and SIGTERM into a KeyboardInterrupt that cannot be lost."""

    def __init__(self) -> None:
        self._last_signal: float | None = None
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, self._on_signal)

    def _on_signal(self, *_: object) -> None:
        """Raise at most once a second, as Ctrl-C comes from both the terminal and the parent."""
        if self._last_signal is None or time.monotonic() > self._last_signal + 1:
            self._last_signal = time.monotonic()
            raise KeyboardInterrupt

    def pytest_runtest_logfinish(self) -> None:
        """Raise the interrupt again, in case it was raised in a finaliser and Python dropped it."""
        if self._last_signal is not None:
            raise KeyboardInterrupt


def main(words: list[str], parent: int) -> int:
    """Run a command line of `run` or `merge`. The session ends if the process `parent` does."""
    args = parse(words)
    extra = args.pytest_args
    interrupts = _Interrupts()
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    os.environ.pop("PYTEST_ADDOPTS", None)
    console = Console(sys.stdout, pytest_hidden=not extra)
    try:
        specs = resolve_suites(_suites(args), typed_options(args))
        pytest_words = _pytest_words(specs, extra)
        plugins = [console, interrupts, InvocationPlugin(_invocation(args, specs))]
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
    reason = console.internal_error or f"no case was run (pytest's status {int(status)})"
    return _end_without_a_run(console, args, reason)


def _suites(args: argparse.Namespace) -> list[str]:
    """Return the suites on the command line. A merge has one, without a name."""
    return [""] if args.command == "merge" else list(args.suites)


def _end_without_a_run(console: Console, args: argparse.Namespace, reason: str) -> int:
    withdraw_runs(_suites(args), typed_options(args), reason, args.words)
    console.end([], f"NO VERDICT: {reason}")
    return 2


def _force_exit(code: int) -> None:
    """End this process if Python does not exit by itself.

    A model may have left a thread or a process running, for which Python would wait for ever.
    """
    time.sleep(_WAIT_FOR_THREADS)
    if all(thread.daemon or not thread.is_alive() for thread in threading.enumerate()):
        time.sleep(_WAIT_FOR_EXIT_HANDLERS)  # no thread is left, so exit handlers are running
    end_processes(os.getpid())
    os._exit(code)


if __name__ == "__main__":
    atexit.register(end_processes, os.getpid())  # first, so that it runs last
    gc.freeze()  # most of what a session makes lives to its end, so collecting it is time lost
    code_file = Path(os.environ[watchdog.FOLDER], EXIT_CODE)
    pid = os.getpid()
    code = main(sys.argv[2:], parent=int(sys.argv[1]))
    if os.getpid() == pid:  # a fork that a model has left running must not write the code
        code_file.write_text(str(code), "ascii")
    gc.freeze()
    sys.stdout.flush()
    threading.Thread(target=_force_exit, args=(code,), daemon=True).start()
    sys.exit(code)
