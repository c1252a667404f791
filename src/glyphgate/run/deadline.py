"""A time limit on one sample's work."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

GRACE = 5  # seconds that work gets to notice the alarm before its process is ended


class OverdueError(BaseException):
    """Not an Exception, so that a generator's own handlers do not swallow it."""


class _Watchdog(threading.Thread):
    """Ends the process if it is stuck in native code, which an alarm cannot interrupt."""

    due = float("inf")

    def run(self) -> None:
        while time.monotonic() < self.due:
            time.sleep(1)
        os._exit(2)


@cache
def _watchdog() -> _Watchdog:
    watchdog = _Watchdog(daemon=True)
    watchdog.start()
    return watchdog


def _ring(*_: object) -> None:
    raise OverdueError


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise `OverdueError` in a block that takes too long."""
    # An alarm that is already set is someone else's, such as pytest-timeout's.
    alarm = (
        hasattr(signal, "setitimer")
        and threading.current_thread() is threading.main_thread()
        and not signal.getitimer(signal.ITIMER_REAL)[0]
    )
    _watchdog().due = time.monotonic() + seconds + GRACE
    if alarm:
        handler = signal.signal(signal.SIGALRM, _ring)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        _watchdog().due = float("inf")
        if alarm:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
