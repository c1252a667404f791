"""Reading, hashing and safely replacing files."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash
from filelock import FileLock, Timeout

from glyphgate.errors import GlyphgateError

_ENCODER = json.JSONEncoder(sort_keys=True, default=str)


class BusyError(GlyphgateError):
    """A lock was not released before the timeout."""


def read_text(path: Path, limit: int) -> str:
    """Read a UTF-8 file of at most `limit` bytes."""
    with reading(path, limit):
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def reading(path: Path, limit: int) -> Iterator[None]:
    """Refuse a file of over `limit` bytes, and turn read errors in the block into clear ones."""
    try:
        if path.stat().st_size > limit:
            raise GlyphgateError(f"{path} is over the limit of {limit // 2**20} MiB")
        yield
    except UnicodeDecodeError as error:
        raise GlyphgateError(
            f"{path} is not UTF-8 (byte {error.start}); save it as UTF-8 "
            '(in a spreadsheet, as "CSV UTF-8")'
        ) from error
    except OSError as error:
        raise GlyphgateError(f"cannot read {path}: {error.strerror}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block succeeds."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise GlyphgateError(f"cannot write {path}: {error.strerror or error}") from error


def write(path: Path, content: str | bytes) -> None:
    """Write a file so that readers see the old content or the new, never a part."""
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def short(path: Path) -> Path:
    """Return a path relative to the working directory, if it lies inside it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def digest(value: object) -> str:
    """Hash anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(_ENCODER.encode(value).encode())


def digest_all(values: Iterable[object]) -> str:
    """Return the same as `digest(list(values))`, without holding the list in memory."""
    hasher = xxhash.xxh3_128(b"[")
    for number, value in enumerate(values):
        if number > 0:
            hasher.update(b", ")
        hasher.update(_ENCODER.encode(value).encode())
    hasher.update(b"]")
    return hasher.hexdigest()


def content_digest(path: Path) -> str:
    """Hash a file's bytes, or the names and bytes of the visible files under a folder."""
    if path.is_dir():
        return digest([(p.relative_to(path).as_posix(), content_digest(p)) for p in tree(path)])
    hasher = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(2**20):
            hasher.update(block)
    return hasher.hexdigest()


def sha256(path: Path) -> str:
    """Return a file's SHA-256. Signatures name weights by it, because model hubs publish it."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def tree(folder: Path) -> list[Path]:
    """List the files under a folder, following links and skipping hidden files and byte code."""
    files: list[Path] = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir():
            files.extend(tree(entry))
        else:
            files.append(entry)
    return files


@contextmanager
def locked(path: Path, timeout: float) -> Iterator[None]:
    """Hold a lock file, or raise `BusyError` after waiting for `timeout` seconds.

    The system releases the lock if its holder dies, but not if its holder hangs.
    """
    try:
        lock = FileLock(path).acquire(timeout, poll_interval=0.02)
    except Timeout as error:
        raise BusyError(f"another process has held {path} for over {timeout:g} s") from error
    except OSError as error:
        raise GlyphgateError(f"cannot lock {path}: {error.strerror}") from error
    with lock:
        yield
