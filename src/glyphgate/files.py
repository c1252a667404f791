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
    """A lock was not freed in time."""


def read_text(path: Path, limit: int) -> str:
    """Read a UTF-8 file of at most `limit` bytes."""
    with reading(path, limit):
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def reading(path: Path, limit: int) -> Iterator[None]:
    """Refuse a file of over `limit` bytes, and explain what goes wrong as the block reads it."""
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
    """A path as the user would type it here."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def digest(value: object) -> str:
    """Hash anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(_ENCODER.encode(value).encode())


def digest_all(values: Iterable[object]) -> str:
    """The `digest` of a list of them, which is never held whole."""
    state = xxhash.xxh3_128(b"[")
    for number, value in enumerate(values):
        state.update((", " * bool(number) + _ENCODER.encode(value)).encode())
    state.update(b"]")
    return state.hexdigest()


def content_digest(path: Path) -> str:
    """Hash a file's bytes, or the names and bytes of the visible files under a folder."""
    if path.is_dir():
        return digest([(p.relative_to(path).as_posix(), content_digest(p)) for p in tree(path)])
    state = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(2**20):
            state.update(block)
    return state.hexdigest()


def sha256(path: Path) -> str:
    """The hash that model hubs publish, for weights in a signature."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def tree(folder: Path) -> list[Path]:
    """The files under a folder, through links, leaving out hidden ones and byte code."""
    found: list[Path] = []
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith(".") and entry.name != "__pycache__":
            found += tree(entry) if entry.is_dir() else [entry]
    return found


@contextmanager
def locked(path: Path, timeout: float) -> Iterator[None]:
    """Hold a lock file. The system frees it if its holder dies; one that hangs is an error."""
    try:
        lock = FileLock(path).acquire(timeout, poll_interval=0.02)
    except Timeout as error:
        raise BusyError(f"another process has held {path} for over {timeout:g} s") from error
    except OSError as error:
        raise GlyphgateError(f"cannot lock {path}: {error.strerror}") from error
    with lock:
        yield
