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
_TIMEOUT_SECONDS = 600


def in_copy(dataset: str, *names: str) -> Path:
    """Find a benchmark's file, which has one of `names`, in the copy that `--dataset` names.

    `dataset` is the file itself, or a folder up to two levels above one of `names`.
    """
    root = Path(dataset)
    if root.is_file():
        return root
    for depth in range(3):
        for name in names:
            matches = sorted(root.glob("*/" * depth + name))
            if len(matches) > 1:
                raise GlyphgateError(f"--dataset: choose between {matches[0]} and {matches[1]}")
            if matches:
                return matches[0]
    state = f"holds no {names[0]}" if root.exists() else "does not exist"
    raise GlyphgateError(f"--dataset: {root} {state}")


def fetched(url: str, checksum: str, benchmark: str) -> Path:
    """Return the path of a file in the user's cache folder. It is downloaded on first use."""
    try:
        folder = cache_folder(None) / "benchmarks" / benchmark
        return from_url(url, checksum, folder, _TIMEOUT_SECONDS)
    except GlyphgateError as error:
        raise GlyphgateError(f"{error}, or name a copy with --dataset DIR") from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Return each line that is not blank, stripped, with its number. Numbers start at 0."""
    lines = enumerate(io.StringIO(read_text(path, limits.TABLE_BYTES)))
    return ((number, line.strip()) for number, line in lines if line.strip())


def between(mark: str, prompt: str) -> list[str]:
    """Return the text between each pair of marks. A last mark without a partner is ignored."""
    return prompt.split(mark)[1:-1:2]
