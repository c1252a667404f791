"""The results of one run, each worked out once however many processes want it."""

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
_IN_MEMORY = 2**20  # bytes
_LONGEST = 2**40

# The names of entries.
COLLECTED = "collected"  # the run as pytest collected it
PLAN = "plan"
REPORT = "report"
REFERENCES = "references"  # the features of the `references` folder
EARLY_STOP_BASELINE = "early-stop-baseline"  # the part of the baseline that this run also has
STOPPED = "stopped"  # why no more is to be generated or read
CACHE_FAULT = "cache-fault"  # why the cache takes no writes

# About one baseline file: the comparison with it, the content that is to replace it, and a phrase
# on whether that content was made from the same outputs.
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
    """For a run in one process. Its entries lie in a temporary file, since there are many."""

    def __init__(self) -> None:
        self.report: Report | None = None  # once this process has it
        self._places: dict[str, int] = {}  # where each starts, times `_LONGEST`, and its length

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _close, file)
        return file

    def get(self, name: str) -> bytes | None:
        if name not in self._places:
            return None
        start, length = divmod(self._places[name], _LONGEST)
        self._file.seek(start)
        return self._file.read(length)

    def put(self, name: str, content: bytes) -> None:
        try:
            place = self._file.seek(0, os.SEEK_END) * _LONGEST + self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise RunError(
                f"cannot write a temporary file: {error.strerror}; set TMPDIR"
            ) from error
        self._places[name] = place

    def once(
        self,
        name: str,
        compute: Callable[[], bytes],
        patience: float,
        instead: Callable[[], bytes] | None = None,
    ) -> bytes:
        """The entry, computed if it is absent. Raises BusyError if another process takes too long.

        `instead` gives the entry of work that kills whoever takes it up.
        """
        if (found := self.get(name)) is None:
            self.put(name, found := compute())
        return found


class SharedLedger(Ledger):
    """For several processes, in a folder that they all see."""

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
        instead: Callable[[], bytes] | None = None,
    ) -> bytes:
        if (found := self.get(name)) is not None:
            return found
        with locked(self._folder / f"{name}.lock", patience):
            if (found := self.get(name)) is None:
                self.put(name, found := self._attempt(name, compute, instead))
        return found

    def _attempt(
        self, name: str, compute: Callable[[], bytes], instead: Callable[[], bytes] | None
    ) -> bytes:
        # A mark outlives only a process that died before it could take it away.
        for attempt in range(_ATTEMPTS):
            if not (mark := self._folder / f"{name}.attempt{attempt}").exists():
                mark.touch()
                try:
                    return compute()
                finally:
                    mark.unlink()
        if instead:
            return instead()
        raise RunError(f"{_ATTEMPTS} workers died while working out the run's {name}")


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # what a full disk has refused is still to be written
        file.close()
