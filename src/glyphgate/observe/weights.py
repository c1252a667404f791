"""Find a network's weights: at a local path, in the hub's cache, or by downloading them once."""

import logging
import os
import re
import shutil
from pathlib import Path
from urllib.request import urlopen

from glyphgate.errors import GlyphgateError, cause
from glyphgate.files import locked, replacing, sha256

_PATIENCE = 5  # seconds for a server to answer, so that an offline run is told at once


def from_hub(name: str, file: str) -> Path:
    """`name` is a file, a folder that holds `file`, or a repository that does."""
    if (local := Path(name)).exists():
        found = local / file if local.is_dir() else local
        if not found.is_file():
            raise GlyphgateError(f"{local} holds no {file}")
        return found
    if local.is_absolute() or local.suffix in (".safetensors", ".pth"):
        raise GlyphgateError(f"{name} does not exist")
    import huggingface_hub as hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        if isinstance(cached := hub.try_to_load_from_cache(name, file), str):
            return Path(cached)
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=_PATIENCE)
        return Path(hub.hf_hub_download(name, file))  # it locks, so workers download once
    except Exception as error:  # the hub's client passes on its network layer's errors
        reason = re.split(r"\n| \(Request ID| for url", cause(error))[0]
        raise GlyphgateError(f"cannot fetch {file} of {name} ({reason:.120})") from error


def from_url(url: str, checksum: str, folder: Path, timeout: float) -> Path:
    """`checksum` is the start of the file's SHA-256."""
    path = folder / url.rpartition("/")[2]
    if path.exists() and sha256(path).startswith(checksum):
        return path
    if path.exists():
        raise GlyphgateError(f"{path} has the wrong checksum; remove it, and it is fetched again")
    if os.environ.get("HF_HUB_OFFLINE", "0") not in ("", "0"):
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
