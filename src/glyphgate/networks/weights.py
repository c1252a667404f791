"""Find a network's weights: at a local path, in the hub's cache, or by downloading them once."""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from glyphgate.cache import Cache
from glyphgate.errors import GlyphgateError, cause
from glyphgate.files import digest, locked, replacing, sha256

_PATIENCE = 5  # seconds for a server to answer, so that an offline run is told at once
_PARTS = ["*.safetensors", "*.json", "*.model", "*.txt", "*.jinja"]


def from_hub(name: str, file: str) -> Path:
    """`name` is a file, a folder that holds `file`, or a repository that does."""
    if (local := Path(name)).exists():
        found = local / file if local.is_dir() else local
        if not found.is_file():
            raise GlyphgateError(f"{local} holds no {file}")
        return found
    if local.is_absolute() or local.suffix in (".safetensors", ".pth"):
        raise GlyphgateError(f"{name} does not exist")
    with _hub(f"{file} of {name}") as hub:
        if isinstance(cached := hub.try_to_load_from_cache(name, file), str):
            return Path(cached)
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=_PATIENCE)
        return Path(hub.hf_hub_download(name, file))  # it locks, so workers download once


def snapshot(name: str, revision: str | None = None) -> Path:
    """A model's folder: a local one, or that of a commit on the hub, without its pickles."""
    if (local := Path(name)).is_dir():
        return local
    if local.is_absolute() or local.exists():
        raise GlyphgateError(f"{name} is no folder")
    with _hub(name) as hub:
        wanted = {"revision": revision, "allow_patterns": _PARTS, "ignore_patterns": ["*/*"]}
        return Path(hub.snapshot_download(name, etag_timeout=_PATIENCE, **wanted))


def fingerprint(folder: Path, cache: Cache) -> str:
    """Of a model's weights, and of the settings beside them."""
    files = sorted(file for part in _PARTS for file in folder.glob(part))
    return digest([(file.name, cache.sha256(file)) for file in files])


@contextmanager
def _hub(what: str) -> Iterator[Any]:
    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield huggingface_hub
    except Exception as error:  # the hub's client passes on its network layer's errors
        reason = re.split(r"\n| \(Request ID| for url", cause(error))[0]
        raise GlyphgateError(f"cannot fetch {what} ({reason:.120})") from error


def _offline() -> bool:
    """As the hub's library reads HF_HUB_OFFLINE."""
    if not find_spec("huggingface_hub"):
        return False
    from huggingface_hub import constants

    return bool(constants.HF_HUB_OFFLINE)


def from_url(url: str, checksum: str, folder: Path, timeout: float) -> Path:
    """`checksum` is the start of the file's SHA-256."""
    path = folder / url.rpartition("/")[2]
    if path.exists() and sha256(path).startswith(checksum):
        return path
    if path.exists():
        raise GlyphgateError(f"{path} has the wrong checksum; remove it, and it is fetched again")
    if _offline():
        raise GlyphgateError(f"{path.name} is not cached, and HF_HUB_OFFLINE is set")
    with locked(path.with_suffix(".lock"), timeout):
        if not path.exists():
            with replacing(path) as temporary, temporary.open("wb") as stream:
                try:
                    with urlopen(url, timeout=_PATIENCE) as response:
                        shutil.copyfileobj(response, stream)
                except OSError as error:
                    raise GlyphgateError(
                        f"cannot fetch {url} ({cause(error)}); you may put a copy in {folder}"
                    ) from error
                stream.flush()
                if not sha256(temporary).startswith(checksum):
                    raise GlyphgateError(f"{url} gave a file with the wrong checksum")
    return path
