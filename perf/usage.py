"""The time and the memory that a whole command takes."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def measured(command, folder, code=0):
    """Run a command in `folder`. Any other exit code than `code` ends the benchmark."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=folder)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if child.returncode != code:
            log.seek(0)
            sys.exit(f"{command} ended with {child.returncode}:\n{log.read()[-2000:]}")
    return Usage(seconds, usage.ru_maxrss * 1024 / 1e6)
