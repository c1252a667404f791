"""Leave no process behind. A mark in the environment finds those whose parent has gone."""

import os
from contextlib import suppress

MARK = "GLYPHGATE_STARTED_BY"


def mark_of(pid: int) -> str:
    """What the marks begin with of all that a process starts for a generator."""
    return f"{pid}:"


def alive(pid: int) -> bool:
    """A process that has ended does not count, even before its parent has noticed."""
    import psutil

    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def end_processes(parent: int | None = None, mark: str | None = None) -> None:
    """Kill the descendants of `parent`, and the processes that bear `mark`, but not this one."""
    import psutil

    found = []
    with suppress(psutil.Error):
        found += psutil.Process(parent).children(recursive=True) if parent else []
    for process in psutil.process_iter() if mark else ():
        with suppress(psutil.Error):
            found += [process] * process.environ().get(MARK, "").startswith(mark or "")
    for process in found:
        with suppress(psutil.Error):
            if process.pid != os.getpid():
                process.kill()
