"""The standard streams may be closed or full. No verdict depends on them."""

import os
import sys
from pathlib import Path
from typing import TextIO


def say(line: str, stream: TextIO) -> None:
    """Print a line, or drop it, as under `| head`."""
    try:
        print(line, file=stream, flush=True)
    except OSError:
        discard(stream)


def discard(stream: TextIO) -> None:
    """Drop all that is still written to it. Python would otherwise fail on it as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def open_closed_streams() -> None:
    """A daemon, or `>&-`, may start us without a stream."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = Path(os.devnull).open(mode)  # noqa: SIM115 - it takes the lowest free number
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
