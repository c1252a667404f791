"""End leftover child processes. An environment variable marks them, so orphans are found too."""

import os
from contextlib import suppress

MARK = "GLYPHGATE_STARTED_BY"


def mark_of(pid: int) -> str:
    """Return the prefix of the mark on every process that `pid` starts for a generator."""
    return f"{pid}:"


def alive(pid: int) -> bool:
    """Whether a process is running. A zombie, which has ended but is not yet reaped, is not."""
    import psutil

    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def end_processes(parent: int | None = None, mark: str | None = None) -> None:
    """Kill the descendants of `parent`, and every process whose mark starts with `mark`.

    The calling process is spared.
    """
    import psutil

    targets = []
    if parent:
        with suppress(psutil.Error):
            targets.extend(psutil.Process(parent).children(recursive=True))
    if mark:
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(MARK, "").startswith(mark):
                    targets.append(process)
    for process in targets:
        with suppress(psutil.Error):
            if process.pid != os.getpid():
                process.kill()
