"""Paths as users type them. The command imports this at its start, so it needs no other package."""

import os
from pathlib import Path


def user_path(name: str | Path) -> Path:
    """`~` is the home folder. A shell leaves it as it is in `--out=~/run`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib raises on a name like ~1
