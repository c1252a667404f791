"""`glyphgate init`: a suite and a test module that run as they are."""

import argparse
import shlex
from collections.abc import Iterable
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.files import write

_TEMPLATES = Path(__file__).with_name("templates")


def main(args: argparse.Namespace) -> int:
    """Write the starter files, and say how to run them. Nothing is overwritten."""
    suite, _, module = copy_templates(
        args.folder, ["glyphgate.toml", "samples.jsonl", "test_glyphgate.py.txt"]
    )
    print(f"Wrote {suite}, its samples and {module}. Run either of:\n")
    print(f"  pytest {shlex.quote(str(module))}\n  glyphgate run {shlex.quote(str(suite))}\n")
    print(f"Then name your model in {suite}. Keep outputs/ and glyphgate-runs/ out of git.")
    return 0


def copy_templates(folder: Path, names: Iterable[str]) -> list[Path]:
    """Copy templates into a folder, and return their paths.

    Raises before copying any if one would replace a file with other content.
    """
    files = {folder / name.removesuffix(".txt"): (_TEMPLATES / name).read_bytes() for name in names}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise GlyphgateError(f"{path} exists and would be lost; choose another folder")
    for path, content in files.items():
        write(path, content)
    return list(files)
