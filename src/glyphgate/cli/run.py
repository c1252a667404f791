"""`glyphgate run` and `glyphgate merge`: watch over a pytest session in a child process.

A model or an engine can end its process with any status. Only a session that reached its own end
may say 0 or 1, so the child says those in a code that nothing else uses.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
from typing import Any

from glyphgate.errors import GlyphgateError
from glyphgate.suite.options import given

OFFSET = 40


def main(args: argparse.Namespace) -> int:
    return run(getattr(args, "suite", ""), given(args), args.pytest_args)


def run(suite: str, options: dict[str, Any], pytest_args: list[str]) -> int:
    order = json.dumps([suite, options, pytest_args, os.getpid()])
    sys.stdout.flush()
    with subprocess.Popen([sys.executable, "-P", "-m", "glyphgate.cli.session", order]) as child:
        # The child gets the interrupt, and the time to write what it has.
        def interrupt(*_: object) -> None:
            child.send_signal(signal.SIGTERM)

        before = {kind: signal.signal(kind, interrupt) for kind in (signal.SIGINT, signal.SIGTERM)}
        status = child.wait()
        for kind, handler in before.items():
            signal.signal(kind, handler)
    if status - OFFSET in (0, 1, 2):
        return status - OFFSET
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    raise GlyphgateError(
        f"the run crashed or hung ({how}). Finished work is kept; "
        "with -n 1, a sample that does this is named and the others are scored"
    )
