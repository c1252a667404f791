"""Expand paths that users type. The command imports this at start-up, so it has no dependencies."""

import os
from pathlib import Path


def user_path(name: str | Path) -> Path:
    """Expand `~` to the home folder, which a shell does not do in `--out=~/run`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib raises on a name like ~1
