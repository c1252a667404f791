"""Cope with standard streams that are closed or full, so that no verdict depends on them."""

import os
import sys
from pathlib import Path
from typing import TextIO


def say(line: str, stream: TextIO) -> None:
    """Print a line, or drop it if the stream cannot be written, as under `| head`."""
    try:
        print(line, file=stream, flush=True)
    except OSError:
        discard(stream)


def discard(stream: TextIO) -> None:
    """Send a broken stream to the null device. Python would otherwise fail on it as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def open_closed_streams() -> None:
    """Open the null device for any standard stream that a daemon, or `>&-`, has closed."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = Path(os.devnull).open(mode)  # noqa: SIM115 - it stays open, as that descriptor
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
