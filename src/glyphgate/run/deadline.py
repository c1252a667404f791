"""Limit the time that one sample may take.

An alarm interrupts the work first. If the work does not stop, the watchdog ends the process.
"""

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

from glyphgate.errors import SampleTimeout
from glyphgate.run import watchdog
from glyphgate.run.watchdog import GRACE

Result = TypeVar("Result")


class TimeLimit:
    """Enforces time limits in one process.

    The watchdog reports a hang on the file descriptor `stream`. With None, it reports nothing.
    """

    def __init__(self, stream: int | None = None) -> None:
        self._stream = stream
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._deadline = inf
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] | None = None

    def start_watchdog(self, clean_up: bool) -> None:
        """Start the watchdog, unless it is running already.

        With `clean_up`, it also ends the processes that a generator command leaves behind if this
        process dies.
        """
        if self._watchdog:
            return
        command = [sys.executable, "-P", "-m", watchdog.__name__, str(os.getpid())]
        stderr = subprocess.DEVNULL
        if self._stream is not None:
            command.append(watchdog.REPORT_HANGS)
            stderr = self._stream
        if clean_up:
            command.append(watchdog.CLEAN_UP)
        self._watchdog = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
        )
        assert self._watchdog.stdout
        self._watchdog.stdout.read(1)  # wait until the watchdog is ready
        threading.Thread(target=self._end_if_overdue, daemon=True).start()

    def within(self, seconds: float, name: str, work: Callable[[], Result]) -> Result:
        """Do the work for the sample `name`. Raises `SampleTimeout` if it takes too long."""
        self._set_deadline(f"{seconds:g} {name}", seconds)
        try:
            if not hasattr(signal, "setitimer"):  # as on Windows
                return self._on_a_thread(seconds, work)
            # An alarm that is already set is someone else's, such as pytest-timeout's.
            on_main_thread = threading.current_thread() is threading.main_thread()
            if not on_main_thread or signal.getitimer(signal.ITIMER_REAL)[0]:
                return work()
            previous_handler = signal.signal(signal.SIGALRM, _raise_overdue)
            signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                return work()
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, previous_handler)
        finally:
            self._set_deadline("", inf)

    def close(self) -> None:
        if self._watchdog:
            with suppress(OSError), self._watchdog:
                self._watchdog.kill()
            self._watchdog = None

    def _set_deadline(self, message: str, seconds: float) -> None:
        """Send the watchdog a message, and set the time at which this process ends itself."""
        # The extra 1.5 s let the watchdog report the hang first.
        self._deadline = time.monotonic() + seconds + GRACE + 1.5
        if self._watchdog and self._watchdog.stdin:
            with suppress(OSError):
                self._watchdog.stdin.write(f"{message}\n".encode())

    def _end_if_overdue(self) -> None:
        while self._watchdog:
            if time.monotonic() > self._deadline:
                os._exit(2)
            time.sleep(0.5)

    def _on_a_thread(self, seconds: float, work: Callable[[], Result]) -> Result:
        """Do the work on another thread, and interrupt that thread if it takes too long.

        The thread is reused until some work times out, because a model may keep state in it.
        """
        if not self._jobs:
            self._jobs = queue.SimpleQueue()
            self._thread = threading.Thread(target=_run_jobs, args=(self._jobs,), daemon=True)
            self._thread.start()
        future: Future[Result] = Future()
        self._jobs.put((work, future))
        end = time.monotonic() + seconds
        while not wait([future], 0.2).done:  # Ctrl-C is noticed only between waits
            if time.monotonic() > end:
                self._jobs = None  # the next work gets a new thread
                thread = ctypes.c_ulong(self._thread.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SampleTimeout))
                raise SampleTimeout
        return future.result()


def _run_jobs(jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]) -> None:
    with suppress(SampleTimeout):
        while True:
            work, future = jobs.get()
            try:
                future.set_result(work())
            except SampleTimeout:
                raise
            except BaseException as error:
                future.set_exception(error)


def _raise_overdue(*_: object) -> None:
    raise SampleTimeout
