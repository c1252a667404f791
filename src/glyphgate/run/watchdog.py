"""The process that ends a hung one. Native code can shut out signals and threads, but not this.

It is told `SECONDS NAME` when a sample is taken up, and an empty line when that is done.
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
# A folder that `glyphgate run` shares with the watchdogs below it, and the files in it.
FOLDER, INTERRUPTED, REASON = "GLYPHGATE_WATCHDOG", "interrupted", "reason"
_TICK = 0.5


def watch(pid: int, speaks: bool) -> None:
    """Returns once the process has ended, in whatever way."""
    orders, interrupted = queue.SimpleQueue[str | None](), threading.Event()

    def listen() -> None:
        waiting = b""
        while more := os.read(0, 2**16):
            *lines, waiting = (waiting + more).split(b"\n")
            for line in lines[-1:]:
                orders.put(line.decode().strip())
            time.sleep(0.02)  # to be woken for each of a warm run's samples would slow that run
        orders.put(None)

    threading.Thread(target=listen, daemon=True).start()
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: interrupted.set())
    os.write(1, b"\n")  # from here on, Ctrl-C does not end it
    folder, due, why, name = os.environ.get(FOLDER), inf, "", ""
    while time.monotonic() < due:
        try:
            if (order := orders.get(timeout=_TICK)) is None:
                return
            seconds, _, name = order.partition(" ")
            due = time.monotonic() + float(seconds or inf) + GRACE
            why = f"{name}: timed out after {seconds} s and did not stop; see --timeout"
        except queue.Empty:
            if not alive(pid):
                return
            asked = interrupted.is_set() or (folder and Path(folder, INTERRUPTED).exists())
            if name and asked and due > time.monotonic() + GRACE:
                due, why = time.monotonic() + GRACE, f"interrupted while {name} hung"
    with suppress(OSError):
        if speaks and folder:
            Path(folder, REASON).write_text(why, "utf-8")
        elif speaks:
            print(f"\nNO VERDICT: {why}", file=sys.stderr, flush=True)
    end_processes(pid)
    with suppress(queue.Empty):  # if it still can, it ends itself with the code for no verdict
        orders.get(timeout=3)
    with suppress(OSError):
        if alive(pid):
            os.kill(pid, getattr(signal, "SIGKILL", 2))  # on Windows, that is its exit code


if __name__ == "__main__":
    ward, *options = sys.argv[1:]
    watch(int(ward), "speaks" in options)
    if "sweeps" in options:
        end_processes(mark=mark_of(int(ward)))
    os._exit(0)
