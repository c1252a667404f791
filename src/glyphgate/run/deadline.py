"""A time limit on one sample's work: an alarm first, and the watchdog if that is not heard."""

import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from math import inf
from typing import Any, TypeVar

from glyphgate.errors import OverdueError
from glyphgate.run import watchdog
from glyphgate.run.watchdog import GRACE

Result = TypeVar("Result")


class TimeLimit:
    """One for a process. Its watchdog tells of a hang on `stream`, or with None keeps quiet."""

    def __init__(self, stream: int | None = None) -> None:
        self._stream = stream
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._due = inf
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] | None = None

    def start_watchdog(self, sweep: bool) -> None:
        """Start the watchdog. With `sweep`, it ends a command's helpers if this process dies."""
        if not self._watchdog:
            words = [sys.executable, "-P", "-m", watchdog.__name__, str(os.getpid())]
            words += ["speaks"] * (self._stream is not None) + ["sweeps"] * sweep
            told = subprocess.DEVNULL if self._stream is None else self._stream
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": told}
            self._watchdog = subprocess.Popen(words, bufsize=0, **pipes)  # type: ignore[call-overload]
            self._watchdog.stdout.read(1)  # until it is ready
            threading.Thread(target=self._end_if_overdue, daemon=True).start()

    def within(self, seconds: float, name: str, work: Callable[[], Result]) -> Result:
        """Raises `OverdueError` if the work takes too long."""
        self._tell(f"{seconds:g} {name}", seconds)
        try:
            if not hasattr(signal, "setitimer"):  # as on Windows
                return self._on_a_thread(seconds, work)
            # An alarm that is already set is someone else's, such as pytest-timeout's.
            main = threading.current_thread() is threading.main_thread()
            if not main or signal.getitimer(signal.ITIMER_REAL)[0]:
                return work()
            handler = signal.signal(signal.SIGALRM, _ring)
            signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                return work()
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, handler)
        finally:
            self._tell("", inf)

    def close(self) -> None:
        if self._watchdog:
            with suppress(OSError), self._watchdog:
                self._watchdog.kill()
            self._watchdog = None

    def _tell(self, order: str, seconds: float) -> None:
        self._due = time.monotonic() + seconds + GRACE + 1.5  # after the watchdog has spoken
        if self._watchdog and self._watchdog.stdin:
            with suppress(OSError):
                self._watchdog.stdin.write(f"{order}\n".encode())

    def _end_if_overdue(self) -> None:
        while self._watchdog:
            if time.monotonic() > self._due:
                os._exit(2)
            time.sleep(0.5)

    def _on_a_thread(self, seconds: float, work: Callable[[], Result]) -> Result:
        """Always the same one, as a model may keep state there, until work on it is given up."""
        if not self._jobs:
            self._jobs = queue.SimpleQueue()
            self._thread = threading.Thread(target=_serve, args=(self._jobs,), daemon=True)
            self._thread.start()
        future: Future[Result] = Future()
        self._jobs.put((work, future))
        end = time.monotonic() + seconds
        while not wait([future], 0.2).done:  # in short waits, between which Ctrl-C is heard
            if time.monotonic() > end:
                thread, self._jobs = ctypes.c_ulong(self._thread.ident or 0), None
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OverdueError))
                raise OverdueError
        return future.result()


def _serve(jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]) -> None:
    with suppress(OverdueError):
        while True:
            work, future = jobs.get()
            try:
                future.set_result(work())
            except OverdueError:
                raise
            except BaseException as error:
                future.set_exception(error)


def _ring(*_: object) -> None:
    raise OverdueError
