"""Find a benchmark's own files: in the user's copy, or where its authors publish them."""

import io
from collections.abc import Iterator
from pathlib import Path

from glyphgate import limits
from glyphgate.cache import cache_folder
from glyphgate.errors import GlyphgateError
from glyphgate.files import read_text
from glyphgate.networks.weights import from_url

GITHUB = "https://raw.githubusercontent.com"
_PATIENCE = 600


def in_copy(dataset: str, *names: str) -> Path:
    """`dataset` is the file itself, or a folder up to two levels above one of `names`."""
    if (root := Path(dataset)).is_file():
        return root
    for depth in range(3):
        for name in names:
            found = sorted(root.glob("*/" * depth + name))
            if found[1:]:
                raise GlyphgateError(f"--dataset: choose between {found[0]} and {found[1]}")
            if found:
                return found[0]
    state = f"holds no {names[0]}" if root.exists() else "does not exist"
    raise GlyphgateError(f"--dataset: {root} {state}")


def fetched(url: str, checksum: str, benchmark: str) -> Path:
    """It is downloaded once, into the user's cache folder."""
    try:
        return from_url(url, checksum, cache_folder(None) / "benchmarks" / benchmark, _PATIENCE)
    except GlyphgateError as error:
        raise GlyphgateError(f"{error}, or name a copy with --dataset DIR") from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, trimmed, each with its number from 0."""
    lines = enumerate(io.StringIO(read_text(path, limits.TABLE_BYTES)))
    return ((number, line.strip()) for number, line in lines if line.strip())


def between(mark: str, prompt: str) -> list[str]:
    """What stands between marks that are paired from the left. A last lone one is ignored."""
    return prompt.split(mark)[1:-1:2]
