"""A small process that watches a worker, and ends it if it hangs.

Native code can block a process's signal handlers and threads, but it cannot block another process.
The worker writes the line `SECONDS NAME` to the watchdog's stdin when it starts on a sample, and an
empty line when it has finished.
"""

import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from math import inf
from pathlib import Path

from glyphgate.processes import alive, end_processes, mark_of

GRACE = 5  # seconds that work gets to notice an alarm or an interrupt

# The environment variable that names a folder which `glyphgate run` shares with its watchdogs.
FOLDER = "GLYPHGATE_WATCHDOG"
# The files in that folder.
INTERRUPTED = "interrupted"  # exists once the user has interrupted the run
REASON = "reason"  # says why a watchdog ended its worker

# Words that may follow the worker's process id on the watchdog's command line.
REPORT_HANGS = "report-hangs"
CLEAN_UP = "clean-up"

_TICK = 0.5  # seconds between checks


def watch(pid: int, report_hangs: bool) -> None:
    """Watch a process, and end it if it misses a deadline. Returns once the process has ended."""
    messages = queue.SimpleQueue[str | None]()
    interrupted = threading.Event()
    threading.Thread(target=_read_messages, args=(messages,), daemon=True).start()
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: interrupted.set())
    os.write(1, b"\n")  # tell the worker that Ctrl-C can no longer end the watchdog
    folder = os.environ.get(FOLDER)
    deadline = inf
    sample = ""  # empty while the worker is between samples
    reason = ""
    while time.monotonic() < deadline:
        try:
            message = messages.get(timeout=_TICK)
            if message is None:
                return
            seconds, _, sample = message.partition(" ")
            deadline = time.monotonic() + float(seconds or inf) + GRACE
            reason = f"{sample}: timed out after {seconds} s and did not stop; see --timeout"
        except queue.Empty:
            if not alive(pid):
                return
            must_stop = interrupted.is_set() or (folder and Path(folder, INTERRUPTED).exists())
            if sample and must_stop and deadline > time.monotonic() + GRACE:
                deadline = time.monotonic() + GRACE
                reason = f"interrupted while {sample} hung"
    if report_hangs:
        _report(reason, folder)
    end_processes(pid)
    # Give the worker time to end itself, with the exit code for "no verdict", if it still can.
    with suppress(queue.Empty):
        messages.get(timeout=3)
    with suppress(OSError):
        if alive(pid):
            os.kill(pid, getattr(signal, "SIGKILL", 2))  # on Windows, 2 becomes the exit code


def _read_messages(messages: queue.SimpleQueue[str | None]) -> None:
    """Queue the newest line of each read from stdin, and then None once stdin is closed."""
    unfinished = b""
    while block := os.read(0, 2**16):
        *lines, unfinished = (unfinished + block).split(b"\n")
        if lines:
            messages.put(lines[-1].decode().strip())
        time.sleep(0.02)  # waking up for every sample would slow a run whose scores are cached
    messages.put(None)


def _report(reason: str, folder: str | None) -> None:
    """Leave the reason for `glyphgate run` to print. Under plain pytest, print it here."""
    with suppress(OSError):
        if folder:
            Path(folder, REASON).write_text(reason, "utf-8")
        else:
            print(f"\nNO VERDICT: {reason}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    watched_pid = int(sys.argv[1])
    options = sys.argv[2:]
    watch(watched_pid, REPORT_HANGS in options)
    if CLEAN_UP in options:
        end_processes(mark=mark_of(watched_pid))
    os._exit(0)
