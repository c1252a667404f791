"""The child process behind `glyphgate run`: pytest, on the cases in `glyphgate.cli.cases`."""

import atexit
import gc
import json
import os
import signal
import sys
import threading
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import pytest

from glyphgate.cli.console import Console
from glyphgate.cli.run import EXIT_CODE
from glyphgate.cli.several import DIVIDED, SEVERAL, divide
from glyphgate.cli.unstarted import withdraw_runs
from glyphgate.errors import GlyphgateError
from glyphgate.processes import alive, end_processes
from glyphgate.run import warden
from glyphgate.run.workers import workers_for
from glyphgate.suite.layers import anchored, layer
from glyphgate.suite.options import OPTIONS, PYTEST_OWN
from glyphgate.suite.suite import SuiteSpec

_LINGER, _EXITING = 3, 60  # seconds
_PLUGINS = ("glyphgate.plugin.hooks", "xdist.plugin", "syrupy")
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


def _arguments(suites: list[str], options: dict[str, Any], extra: list[str]) -> list[str]:
    home = Path.cwd()
    flags = layer(options, home, "the command line")
    each = [SuiteSpec.of(one and anchored(one, home), [flags], home).official() for one in suites]
    settings, suite = next((one for one in each if one.generator), each[0]), suites[0]
    if any(one.snapshot_update and not (one.baseline or one.merge) for one in each):
        raise GlyphgateError("--snapshot-update needs --baseline PATH, the file to write")
    os.environ.pop(SEVERAL, None)
    if suites[1:]:
        os.environ[SEVERAL] = json.dumps(divide(suites, flags, home))
        options, suite = {k: v for k, v in options.items() if k not in DIVIDED}, ""
    if not settings.generator:  # a model may count on the collector to free its memory
        gc.set_threshold(50_000)

    # The user's pytest configuration and conftest files have no say in a CLI run.
    words = ["--pyargs", "glyphgate.cli.cases", f"--config-file={os.devnull}", "--noconftest"]
    words += [f"--rootdir={home}", "-q", *[f"--glyphgate-suite={suite}"] * bool(suite)]
    for name, value in options.items():
        if name not in PYTEST_OWN:
            flag = f"--glyphgate-{name}".replace("_", "-")
            values = value if isinstance(value, list) else [value]
            words += [flag] if OPTIONS[name].kind == "flag" else [f"{flag}={v}" for v in values]
    words += ["--snapshot-update"] * all(one.snapshot_update for one in each)
    # The suites share their workers, so `auto` is the number that the most demanding one allows.
    workers = min(map(workers_for, each)) if settings.n == "auto" else int(settings.n)
    if workers:
        words += [f"--numprocesses={workers}", f"--max-worker-restart={20 + 4 * workers}"]
    if not extra:
        words += ["--disable-plugin-autoload", "--assert=plain", "--no-summary"]
        words += [
            f"-p{name}"
            for name in (*_PLUGINS, "glyphgate.cli.finished", *(f"no:{name}" for name in _UNUSED))
        ]
    return words + extra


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


def main(suites: list[str], options: dict[str, Any], extra: list[str], parent: int) -> int:
    """`extra` goes to pytest. The session ends if the process `parent` does."""
    interrupts = _Interrupts()
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    os.environ.pop("PYTEST_ADDOPTS", None)
    console = Console(sys.stdout, alone=not extra)
    try:
        words = _arguments(suites, options, extra)
        with (
            Path(os.devnull).open("w") as nowhere,
            redirect_stdout(sys.stdout if extra else nowhere),
        ):
            status = pytest.main(words, [console, interrupts])
    except (GlyphgateError, OSError, KeyboardInterrupt) as error:
        return _unstarted(console, suites, options, str(error) or "interrupted")
    if console.concluded and status in (0, 1):
        return status
    if not console.concluded and status == 0:  # pytest was asked for its help, or only to collect
        return 0
    if console.concluded:
        return 2
    why = console.breakdown or f"no case was run (pytest's status {int(status)})"
    return _unstarted(console, suites, options, why)


def _unstarted(console: Console, suites: list[str], options: dict[str, Any], why: str) -> int:
    withdraw_runs(suites, options, why, [*suites, *options.values()])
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
    result, process = Path(os.environ[warden.FOLDER], EXIT_CODE), os.getpid()
    code = main(*json.loads(sys.argv[1]))
    if os.getpid() == process:  # and not a fork that a model has left running
        result.write_text(str(code), "ascii")
    gc.freeze()
    sys.stdout.flush()
    threading.Thread(target=_leave, args=(code,), daemon=True).start()
    sys.exit(code)
