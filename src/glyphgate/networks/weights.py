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

_SERVER_TIMEOUT = 5  # seconds; it is short so that an offline run fails quickly
_MODEL_FILES = ["*.safetensors", "*.json", "*.model", "*.txt", "*.jinja"]


def from_hub(name: str, file: str) -> Path:
    """Return the path of `file`, and download it if necessary.

    `name` is the file itself, a local folder that holds it, or a repository on the hub.
    """
    local = Path(name)
    if local.exists():
        path = local / file if local.is_dir() else local
        if not path.is_file():
            raise GlyphgateError(f"{local} holds no {file}")
        return path
    if local.is_absolute() or local.suffix in (".safetensors", ".pth"):
        raise GlyphgateError(f"{name} does not exist")
    with _hub(f"{file} of {name}") as hub:
        cached = hub.try_to_load_from_cache(name, file)
        if isinstance(cached, str):
            return Path(cached)
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=_SERVER_TIMEOUT)
        return Path(hub.hf_hub_download(name, file))  # it locks, so workers download once


def file_named(name: str) -> Path:
    """Return the path of a local file, or of `OWNER/REPOSITORY/FILE` on the hub."""
    path = Path(name)
    if path.is_file():
        return path
    if len(path.parts) < 3 or path.is_absolute() or Path(path.parts[0]).is_dir():
        raise GlyphgateError(f"{name} does not exist")
    return from_hub("/".join(path.parts[:2]), "/".join(path.parts[2:]))


def subfolder(name: str, folder: str, revision: str | None, config_only: bool = False) -> Path:
    """Return one folder of a local model, or download only that folder from the hub."""
    if Path(name).is_dir():
        return Path(name, folder)
    if Path(name).is_absolute() or Path(name).exists():
        raise GlyphgateError(f"{name} is not a folder")
    files = ["*.json"] if config_only else _MODEL_FILES
    with _hub(Path(name, folder).as_posix()) as hub:
        patterns = [Path(folder, pattern).as_posix() for pattern in files]
        top = hub.snapshot_download(
            name, etag_timeout=_SERVER_TIMEOUT, revision=revision, allow_patterns=patterns
        )
        return Path(top, folder)


def snapshot(name: str, revision: str | None = None) -> Path:
    """Return a model's folder: a local one, or a download from the hub that leaves out pickles."""
    local = Path(name)
    if local.is_dir():
        return local
    if local.is_absolute() or local.exists():
        raise GlyphgateError(f"{name} is not a folder")
    with _hub(name) as hub:
        folder = hub.snapshot_download(
            name,
            etag_timeout=_SERVER_TIMEOUT,
            revision=revision,
            allow_patterns=_MODEL_FILES,
            ignore_patterns=["*/*"],
        )
        return Path(folder)


def fingerprint(folder: Path, cache: Cache) -> str:
    """Hash a model's weights together with the configuration files beside them."""
    files = sorted(file for pattern in _MODEL_FILES for file in folder.glob(pattern))
    return digest([(file.name, cache.sha256(file)) for file in files])


@contextmanager
def _hub(what: str) -> Iterator[Any]:
    """Yield the `huggingface_hub` module, and report any error as a failure to fetch `what`."""
    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield huggingface_hub
    except Exception as error:  # the hub's client passes on its network layer's errors
        reason = re.split(r"\n| \(Request ID| for url", cause(error))[0]
        raise GlyphgateError(f"cannot fetch {what} ({reason:.120})") from error


def _offline() -> bool:
    """Whether HF_HUB_OFFLINE is set, as the hub's library interprets it."""
    if not find_spec("huggingface_hub"):
        return False
    from huggingface_hub import constants

    return bool(constants.HF_HUB_OFFLINE)


def from_url(url: str, checksum: str, folder: Path, timeout: float) -> Path:
    """Download a file into `folder`, unless it is already there, and return its path.

    `checksum` is the start of the file's SHA-256. `timeout` is how many seconds to wait for another
    process that is downloading the same file.
    """
    path = folder / url.rpartition("/")[2]
    if path.exists() and sha256(path).startswith(checksum):
        return path
    if path.exists():
        raise GlyphgateError(f"{path} has the wrong checksum; remove it, and it is fetched again")
    if _offline():
        raise GlyphgateError(f"{path.name} is not cached, and HF_HUB_OFFLINE is set")
    with locked(path.with_suffix(".lock"), timeout):
        if not path.exists():
            _download(url, checksum, path)
    return path


def _download(url: str, checksum: str, path: Path) -> None:
    with replacing(path) as temporary, temporary.open("wb") as stream:
        try:
            with urlopen(url, timeout=_SERVER_TIMEOUT) as response:
                shutil.copyfileobj(response, stream)
        except OSError as error:
            raise GlyphgateError(
                f"cannot fetch {url} ({cause(error)}); you may put a copy in {path.parent}"
            ) from error
        stream.flush()
        if not sha256(temporary).startswith(checksum):
            raise GlyphgateError(f"{url} gave a file with the wrong checksum")
