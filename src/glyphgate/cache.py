"""A disk cache of observations and scores, with one checksummed file for each entry.

The cache only saves time, so an entry that is damaged or unreadable counts as a miss.
"""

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

# The cache's subfolders, or shelves. Scores are computed from observations.
OBSERVATIONS = "observations-1"
SCORES = "scores-1"


class Observation(BaseModel):
    """The base class of cache entries. Fields are stored as JSON, and `blob` as raw bytes."""

    blob: bytes = Field(b"", exclude=True)


class _Checksum(Observation):
    sha256: str


Kind = TypeVar("Kind", bound=Observation)


def cache_folder(chosen: Path | None) -> Path:
    """Return `chosen`, or else $GLYPHGATE_CACHE, or else the user's cache folder."""
    return chosen or user_path(
        os.environ.get("GLYPHGATE_CACHE") or platformdirs.user_cache_dir("glyphgate")
    )


class Cache:
    """Stores observations by key, in `folder` or in the default cache folder."""

    def __init__(self, folder: Path | None, shelf: str = OBSERVATIONS) -> None:
        self.folder = cache_folder(folder)
        self.downloads = self.folder / "weights"
        self.fault: str | None = None  # why the last write failed
        self._entries = self.folder / shelf

    def get(self, key: str, kind: type[Kind]) -> Kind | None:
        """Return the entry for `key` as a `kind`, or None if it is missing or damaged."""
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
                os.utime(path)  # `prune` takes the modification time as the time of last use
        fields, _, blob = content[16:].partition(b"\n")
        observation = kind.model_validate_json(fields)
        observation.blob = blob
        return observation

    def put(self, key: str, observation: Observation) -> None:
        """Store an entry. A failed write is recorded in `fault`, and is not raised."""
        content = observation.model_dump_json().encode() + b"\n" + observation.blob
        try:
            write(self._entries / key[:2] / key, _checksum(key, content) + content)
        except GlyphgateError as error:
            self.fault = f"the cache in {self.folder} takes no writes: {error.__cause__}"

    def sha256(self, path: Path) -> str:
        """Return a large file's SHA-256, which is computed again only if the file was touched."""
        stat = path.stat()
        key = digest([path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
        checksum = self.get(key, _Checksum)
        if checksum is None:
            checksum = _Checksum(sha256=sha256(path))
            self.put(key, checksum)
        return checksum.sha256

    def entries(self) -> Iterator[tuple[Path, os.stat_result]]:
        for shelf in (OBSERVATIONS, SCORES):
            for path in (self.folder / shelf).glob("??/*"):
                with suppress(FileNotFoundError):
                    yield path, path.stat()

    def prune(self, days: float | None, size: float | None) -> int:
        """Remove entries unused for `days`, then the least recently used, down to `size` bytes.

        Returns the number of observations that were removed.
        """
        oldest = 0 if days is None else time.time() - days * _DAY
        total = removed = 0
        for path, stat in sorted(self.entries(), key=lambda entry: -entry[1].st_mtime):
            total += stat.st_size
            if stat.st_mtime <= oldest or (size is not None and total > size):
                path.unlink(missing_ok=True)
                if is_observation(path):
                    removed += 1
        return removed


class NoCache(Cache):
    """A cache that stores nothing. Downloaded weights still go to the default cache folder."""

    def __init__(self) -> None:
        super().__init__(None)

    def get(self, key: str, kind: type[Kind]) -> Kind | None:
        return None

    def put(self, key: str, observation: Observation) -> None:
        pass


def is_observation(entry: Path) -> bool:
    """Whether an entry is an observation. Scores take up space, but are left out of counts."""
    return entry.parent.parent.name == OBSERVATIONS


def _checksum(key: str, content: bytes) -> bytes:
    return xxhash.xxh3_128_digest(key.encode() + content)
