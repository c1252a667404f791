"""A store for the results of one run. Each is computed once, however many processes need it."""

import os
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Literal

from glyphgate.errors import RunError
from glyphgate.files import digest, locked, write
from glyphgate.report.model import Report

_ATTEMPTS = 2  # a process may die of something that is not the work's fault
_IN_MEMORY = 2**20  # bytes that a ledger keeps in memory before it moves to a file
_MAX_LENGTH = 2**40  # bytes that no entry reaches

# The names of entries.
COLLECTED = "collected"  # the run as pytest collected it
PLAN = "plan"
REPORT = "report"
REFERENCES = "references"  # the features of the `references` folder
EARLY_STOP_BASELINE = "early-stop-baseline"  # the part of the baseline that this run also has
STOPPED = "stopped"  # why nothing more is to be generated or read
CACHE_FAULT = "cache-fault"  # why the cache cannot be written

# The kinds of entry for each baseline file:
#   comparison: the run's comparison with the baseline
#   accepted: the content that is to replace the file
#   renewal: a phrase that says whether that content was made from the same outputs
BaselineEntry = Literal["comparison", "accepted", "renewal"]


def score_entry(number: int) -> str:
    return f"score-{number}"


def features_entry(number: int) -> str:
    return f"features-{number}"


def sources_entry(key: str) -> str:
    return f"sources-{key}"


def baseline_entry(kind: BaselineEntry, path: Path) -> str:
    return f"{kind}-{digest(path)}"


class Ledger:
    """The ledger of a run in one process. It keeps its many entries in a temporary file."""

    def __init__(self) -> None:
        self.report: Report | None = None  # set once this process has built or read the report
        # Each entry's place in the file, packed into one number: start * _MAX_LENGTH + length.
        self._places: dict[str, int] = {}

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _close, file)
        return file

    def get(self, name: str) -> bytes | None:
        if name not in self._places:
            return None
        start, length = divmod(self._places[name], _MAX_LENGTH)
        self._file.seek(start)
        return self._file.read(length)

    def put(self, name: str, content: bytes) -> None:
        try:
            start = self._file.seek(0, os.SEEK_END)
            length = self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise RunError(
                f"cannot write a temporary file: {error.strerror}; set TMPDIR"
            ) from error
        self._places[name] = start * _MAX_LENGTH + length

    def once(
        self,
        name: str,
        compute: Callable[[], bytes],
        patience: float,
        fallback: Callable[[], bytes] | None = None,
    ) -> bytes:
        """Return an entry, and first compute it if it is absent.

        In a shared ledger, this raises `BusyError` if another process is still computing the entry
        after `patience` seconds. If `compute` has killed each process that tried it, the entry
        comes from `fallback`.
        """
        content = self.get(name)
        if content is None:
            content = compute()
            self.put(name, content)
        return content


class SharedLedger(Ledger):
    """The ledger of a run in several processes. Each entry is a file in a folder they all see."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def get(self, name: str) -> bytes | None:
        try:
            return (self._folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, name: str, content: bytes) -> None:
        write(self._folder / name, content)

    def once(
        self,
        name: str,
        compute: Callable[[], bytes],
        patience: float,
        fallback: Callable[[], bytes] | None = None,
    ) -> bytes:
        content = self.get(name)
        if content is not None:
            return content
        with locked(self._folder / f"{name}.lock", patience):
            content = self.get(name)
            if content is None:
                content = self._attempt(name, compute, fallback)
                self.put(name, content)
        return content

    def _attempt(
        self, name: str, compute: Callable[[], bytes], fallback: Callable[[], bytes] | None
    ) -> bytes:
        # Each attempt removes its mark when it ends, so a mark that is left shows a dead process.
        for attempt in range(_ATTEMPTS):
            mark = self._folder / f"{name}.attempt{attempt}"
            if not mark.exists():
                mark.touch()
                try:
                    return compute()
                finally:
                    mark.unlink()
        if fallback:
            return fallback()
        raise RunError(f"{_ATTEMPTS} workers died while working out the run's {name}")


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing retries any write that a full disk has refused
        file.close()
