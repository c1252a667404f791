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

EXIT_CODE = "exit-code"  # the name of that file, in the folder that the child is given
_TIME_TO_FINISH = 60  # seconds that an interrupted session gets to write what it has


def main(args: argparse.Namespace) -> int:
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
        status = _supervise(child, folder)
        code_file = Path(folder, EXIT_CODE)
        if code_file.exists():
            return int(code_file.read_text("ascii") or 2)
        reason_file = Path(folder, watchdog.REASON)
        if reason_file.exists():
            raise GlyphgateError(f"{reason_file.read_text('utf-8')}. Finished work is kept")
    ending = signal.strsignal(-status) if status < 0 else f"status {status}"
    raise GlyphgateError(
        f"the run crashed or hung ({ending}). Finished work is kept; "
        "with -n 1, a sample that does this is named and the others are scored"
    )


def _thread_limit() -> dict[str, str]:
    """Return the environment that keeps NumPy and torch within a container's CPU limit.

    They otherwise start a thread for each core of the host.
    """
    return {"OMP_NUM_THREADS": str(cores())} if container.cpu_limit() else {}


def _supervise(words: list[str], folder: str) -> int:
    """Run the child and return its status. Ctrl-C and SIGTERM are passed on to it."""
    sys.stdout.flush()
    environment = {**_thread_limit(), **os.environ, watchdog.FOLDER: folder}
    with subprocess.Popen(words, env=environment) as child:

        def kill_child() -> None:
            end_processes(child.pid)
            child.kill()

        def interrupt(*_: object) -> None:
            """Interrupt the child, and kill it if it takes too long to write what it has."""
            Path(folder, watchdog.INTERRUPTED).touch()
            timer = threading.Timer(_TIME_TO_FINISH, kill_child)
            timer.daemon = True
            timer.start()
            # On Windows, SIGTERM would kill the child, and the console sends it Ctrl-C anyway.
            if sys.platform != "win32":
                child.send_signal(signal.SIGTERM)

        previous = {
            kind: signal.signal(kind, interrupt) for kind in (signal.SIGINT, signal.SIGTERM)
        }
        status = child.wait()
        for kind, handler in previous.items():
            signal.signal(kind, handler)
    return status
