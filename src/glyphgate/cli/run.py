"""`glyphgate run` and `glyphgate merge`: watch over a pytest session in a child process.

A model or an engine can end its process with any status. Only a session that reached its own end
may say 0 or 1, so the child leaves its exit code in a file.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
from importlib import import_module
from pathlib import Path

from glyphgate import container
from glyphgate.devices import cores
from glyphgate.errors import GlyphgateError
from glyphgate.processes import end_processes
from glyphgate.run import watchdog

EXIT_CODE = "exit-code"  # that file, in the folder that the child is given
_CLOSING = 60  # seconds that an interrupted session gets to write what it has


def main(args: argparse.Namespace) -> int:
    """Returns the exit code."""
    if getattr(args, "dry_run", False):
        return int(import_module("glyphgate.cli.dry_run").main(args))
    return run(args.words)


def run(words: list[str]) -> int:
    """Run a command line in a child process, and return its exit code."""
    child = [sys.executable, "-P", "-m", "glyphgate.cli.session", str(os.getpid()), *words]
    try:
        scratch = tempfile.TemporaryDirectory(prefix="glyphgate-")
    except OSError as error:
        raise GlyphgateError(f"cannot write a temporary folder; set TMPDIR: {error}") from error
    with scratch as folder:
        status = _supervised(child, folder)
        if (code := Path(folder, EXIT_CODE)).exists():
            return int(code.read_text("ascii") or 2)
        if (told := Path(folder, watchdog.REASON)).exists():
            raise GlyphgateError(f"{told.read_text('utf-8')}. Finished work is kept")
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    raise GlyphgateError(
        f"the run crashed or hung ({how}). Finished work is kept; "
        "with -n 1, a sample that does this is named and the others are scored"
    )


def _thread_limit() -> dict[str, str]:
    """NumPy and torch start a thread for each core of the machine, whatever a container allows."""
    return {"OMP_NUM_THREADS": str(cores())} if container.cpu_limit() else {}


def _supervised(words: list[str], folder: str) -> int:
    sys.stdout.flush()
    environment = {**_thread_limit(), **os.environ, watchdog.FOLDER: folder}
    with subprocess.Popen(words, env=environment) as child:

        def end() -> None:
            end_processes(child.pid)
            child.kill()

        def interrupt(*_: object) -> None:
            """The child gets the interrupt, and the time to write what it has."""
            Path(folder, watchdog.INTERRUPTED).touch()
            timer = threading.Timer(_CLOSING, end)
            timer.daemon = True
            timer.start()
            if sys.platform != "win32":  # where that would kill it, and the console tells it
                child.send_signal(signal.SIGTERM)

        before = {kind: signal.signal(kind, interrupt) for kind in (signal.SIGINT, signal.SIGTERM)}
        status = child.wait()
        for kind, handler in before.items():
            signal.signal(kind, handler)
    return status
