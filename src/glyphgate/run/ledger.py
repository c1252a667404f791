"""The results of one run, each worked out once however many processes want it."""

from collections.abc import Callable
from pathlib import Path

from glyphgate.errors import RunError
from glyphgate.files import locked, write

_ATTEMPTS = 2  # a process may die of something that is not the work's fault


class Ledger:
    """For a run in one process."""

    def __init__(self) -> None:
        self._entries: dict[str, bytes] = {}

    def get(self, name: str) -> bytes | None:
        return self._entries.get(name)

    def put(self, name: str, content: bytes) -> None:
        self._entries[name] = content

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
