"""Run the command, or pytest, in a fork of a process that has already imported glyphgate.

Importing takes most of a small run's time. Tests of signals, limits and first contact start the
real command instead.
"""

import json
import os
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path


@cache
def _server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-P", __file__], env=_ENVIRONMENT, **pipes)


_ENVIRONMENT = dict(os.environ)


def call(program, words):
    """`program` is "glyphgate" or "pytest". Returns its exit code and all that it printed."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
        order = [program, list(map(str, words)), str(Path.cwd()), dict(os.environ), log.name]
        print(json.dumps(order), file=_server().stdin, flush=True)
        return int(_server().stdout.readline()), log.read()


def _work(program, words, folder, environment, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    if program == "pytest":
        return int(pytest.main([*words, "-Wignore::pytest.PytestAssertRewriteWarning"]))
    run.run = lambda words: session.main(words, os.getppid())
    return main.main(words)


if __name__ == "__main__":
    import gc

    import pytest
    import xdist.dsession
    import xdist.plugin  # noqa: F401

    import glyphgate.plugin.fixtures  # noqa: F401
    from glyphgate.cli import compare, main, run, session  # noqa: F401

    gc.freeze()
    for line in sys.stdin:
        child = os.fork()
        if child:
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        code = 70
        try:
            code = _work(*json.loads(line))
        except SystemExit as stop:
            code = stop.code
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        os._exit(code)
