"""Observations on disk, one checksummed file each. It only saves time: any fault is a miss."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import platformdirs
import xxhash
from pydantic import BaseModel, Field

from glyphgate.errors import GlyphgateError
from glyphgate.files import digest, sha256, write
from glyphgate.paths import user_path

_DAY = 86_400
OBSERVATIONS, SCORES = "observations-1", "scores-1"  # its shelves; scores are made of the first


class Observation(BaseModel):
    """What the cache can hold: fields, which are stored as JSON, and raw bytes."""

    blob: bytes = Field(b"", exclude=True)


class _Checksum(Observation):
    sha256: str


Kind = TypeVar("Kind", bound=Observation)


def cache_folder(chosen: Path | None) -> Path:
    """The chosen folder, or else the user's."""
    return chosen or user_path(
        os.environ.get("GLYPHGATE_CACHE") or platformdirs.user_cache_dir("glyphgate")
    )


class Cache:
    """Observations by key, in `folder` or the user's cache folder."""

    def __init__(self, folder: Path | None, shelf: str = OBSERVATIONS) -> None:
        self.folder = cache_folder(folder)
        self.downloads = self.folder / "weights"
        self.fault: str | None = None  # why the last write failed
        self._entries = self.folder / shelf

    def get(self, key: str, kind: type[Kind]) -> Kind | None:
        path = f"{self._entries}/{key[:2]}/{key}"
        try:
            with open(path, "rb", buffering=0) as stream:  # noqa: PTH123 - pathlib is slow here
                content = stream.read()
                stale = time.time() - os.fstat(stream.fileno()).st_mtime > _DAY
        except OSError:
            return None
        if content[:16] != _checksum(key, content[16:]):
            return None
        if stale:
            with suppress(OSError):
                os.utime(path)  # pruning goes by last use
        fields, _, blob = content[16:].partition(b"\n")
        observation = kind.model_validate_json(fields)
        observation.blob = blob
        return observation

    def put(self, key: str, observation: Observation) -> None:
        content = observation.model_dump_json().encode() + b"\n" + observation.blob
        try:
            write(self._entries / key[:2] / key, _checksum(key, content) + content)
        except GlyphgateError as error:
            self.fault = f"the cache in {self.folder} takes no writes: {error.__cause__}"

    def sha256(self, path: Path) -> str:
        """The hash of a large file, worked out again only when the file has been touched."""
        state = path.stat()
        key = digest([path.resolve(), state.st_size, state.st_mtime_ns, state.st_ctime_ns])
        if not (known := self.get(key, _Checksum)):
            self.put(key, known := _Checksum(sha256=sha256(path)))
        return known.sha256

    def entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        shelves = (self.folder / shelf for shelf in (OBSERVATIONS, SCORES))
        for path in (path for shelf in shelves for path in shelf.glob("??/*")):
            with suppress(FileNotFoundError):
                yield path, path.stat()

    def prune(self, days: float | None, size: float | None) -> int:
        """Remove what was not used for `days`, then the longest unused down to `size` bytes."""
        oldest = 0 if days is None else time.time() - days * _DAY
        total = removed = 0
        for path, state in sorted(self.entries(), key=lambda entry: -entry[1].st_mtime):
            total += state.st_size
            if state.st_mtime <= oldest or (size is not None and total > size):
                path.unlink(missing_ok=True)
                removed += is_observation(path)
        return removed


class NoCache(Cache):
    """Keeps nothing. Weights that must be downloaded still go to the user's cache folder."""

    def __init__(self) -> None:
        super().__init__(None)

    def get(self, key: str, kind: type[Kind]) -> Kind | None:
        return None

    def put(self, key: str, observation: Observation) -> None:
        pass


def is_observation(entry: Path) -> bool:
    """Scores take up room, but are not counted."""
    return entry.parent.parent.name == OBSERVATIONS


def _checksum(key: str, content: bytes) -> bytes:
    return xxhash.xxh3_128_digest(key.encode() + content)
