"""A program as the generator. No shell runs, so a prompt is never more than one argument."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.generate.request import Request
from glyphgate.outputs.locate import MEDIA_SUFFIXES, media_in
from glyphgate.processes import MARK, end_processes, mark_of

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_NAMES = ("output", "prompt", "seed", "width", "height", "frames", "id", "text", "lines", "camera")


def parse(template: str) -> list[str]:
    """The words of a command, checked."""
    try:
        words = _split(template)
    except ValueError as error:
        raise GlyphgateError(f"the generator's command cannot be split: {error}") from error
    names = [name for word in words for name in _PLACEHOLDER.findall(word)]
    for name in names:
        if name not in _NAMES:
            raise GlyphgateError(unknown("placeholder", name, _NAMES))
    if "output" not in names:
        raise GlyphgateError("the generator's command needs {output}, as in -o {output}.png")
    if not shutil.which(words[0]):
        raise GlyphgateError(f"the generator's program {words[0]} does not exist or cannot be run")
    return words


def _split(template: str) -> list[str]:
    """A backslash in a path stays. Outside Windows it still escapes a space or a quote."""
    if sys.platform == "win32":
        lexer = shlex.shlex(template, posix=True)
        lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
        return list(lexer)
    parts = r"""'[^']*'|"(?:\\.|[^"\\])*"|(\\)[\w{.]|\\."""
    return shlex.split(re.sub(parts, lambda found: (found[1] or "") + found[0], template))


class Command:
    """Runs the program once for each output. A helper that it leaves may stay until `close`."""

    def __init__(self, words: list[str], timeout: float) -> None:
        self._words, self._timeout = words, timeout
        self._scratch = tempfile.TemporaryDirectory(prefix="glyphgate-", ignore_cleanup_errors=True)

    def __call__(self, request: Request) -> Path:
        folder = Path(self._scratch.name, "work")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        named = any("{output}." in word for word in self._words)
        suffix = "" if named else ".png" if request.frames == 1 else ".mp4"
        values = {
            "output": folder / f"output{suffix}",
            "prompt": request.prompt,
            "seed": request.seed,
            "width": request.size[0],
            "height": request.size[1],
            "frames": request.frames,
            "id": request.id,
            "text": "\n".join(line.text for line in request.lines),
            "lines": json.dumps([line.model_dump(exclude_none=True) for line in request.lines]),
            "camera": json.dumps(request.camera),
        }
        words = [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), w) for w in self._words]
        code, last = self._run(words)
        if code:
            raise GlyphgateError(f"{words[0]} ended with code {code}: {last}")
        made = [
            path
            for path in sorted(folder.iterdir())
            if path.suffix.lower() in MEDIA_SUFFIXES or media_in(path)
        ]
        asked = [path for path in made if any(word.endswith(str(path)) for word in words)]
        if len(made := asked or made) != 1:  # beside which it may write what it likes
            raise GlyphgateError(
                f"{words[0]} left {len(made)} pictures or clips at {{output}}, not 1: {last}"
            )
        return made[0]

    def close(self) -> None:
        end_processes(mark=mark_of(os.getpid()))
        self._scratch.cleanup()

    def _run(self, words: list[str]) -> tuple[int, str]:
        """It prints to a file: a pipe would stay open for as long as any helper lives."""
        mark = mark_of(os.getpid()) + uuid.uuid4().hex
        streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        with (
            tempfile.TemporaryFile(dir=self._scratch.name) as log,
            subprocess.Popen(words, stdout=log, env={**os.environ, MARK: mark}, **streams) as child,  # type: ignore[call-overload]
        ):
            try:
                code = child.wait(self._timeout)
            except BaseException as error:
                end_processes(child.pid, mark)
                child.kill()
                if isinstance(error, subprocess.TimeoutExpired):
                    raise GlyphgateError(f"timed out after {self._timeout:g} s") from error
                raise
            log.seek(max(0, log.seek(0, os.SEEK_END) - 500))
            return code, log.read().decode(errors="replace").strip().rpartition("\n")[2]
