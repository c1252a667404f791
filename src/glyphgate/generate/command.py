"""Use a program as the generator. No shell runs, so a prompt is never more than one argument."""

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

from glyphgate.errors import GlyphgateError, RunError, describe_unknown
from glyphgate.generate.request import Request
from glyphgate.outputs.locate import MEDIA_SUFFIXES, media_in
from glyphgate.processes import MARK, end_processes, mark_of

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_NAMES = (
    "output",
    "prompt",
    "seed",
    "width",
    "height",
    "frames",
    "id",
    "text",
    "lines",
    "camera",
    "source",
    "old",
    "new",
)


def parse(template: str) -> list[str]:
    """Split a command into words, and check its placeholders and that its program exists."""
    try:
        words = _split(template)
    except ValueError as error:
        raise GlyphgateError(f"the generator's command cannot be split: {error}") from error
    names = [name for word in words for name in _PLACEHOLDER.findall(word)]
    for name in names:
        if name not in _NAMES:
            raise GlyphgateError(describe_unknown("placeholder", name, _NAMES))
    if "output" not in names:
        raise GlyphgateError("the generator's command needs {output}, as in -o {output}.png")
    if not shutil.which(words[0]):
        raise GlyphgateError(f"the generator's program {words[0]} does not exist or cannot be run")
    return words


def _split(template: str) -> list[str]:
    """Split a command as a shell does, but keep the backslashes in paths.

    Outside Windows, a backslash still escapes a space or a quote.
    """
    if sys.platform == "win32":
        lexer = shlex.shlex(template, posix=True)
        lexer.whitespace_split = True
        lexer.commenters = ""
        lexer.escape = ""
        return list(lexer)
    # Group 1 is a backslash outside quotes that begins a part of a path. It is doubled.
    parts = r"""'[^']*'|"(?:\\.|[^"\\])*"|(\\)[\w{.]|\\."""
    return shlex.split(re.sub(parts, lambda match: (match[1] or "") + match[0], template))


class Command:
    """Runs the program once for each output.

    A background process that the program starts may keep running until `close` is called.
    """

    def __init__(self, words: list[str], timeout: float) -> None:
        self._words = words
        self._timeout = timeout
        self._scratch = tempfile.TemporaryDirectory(prefix="glyphgate-", ignore_cleanup_errors=True)

    def __call__(self, request: Request) -> Path:
        folder = Path(self._scratch.name, "work")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        words = self._fill_placeholders(request, folder)
        code, last_line = self._run(words)
        if code:
            raise GlyphgateError(f"{words[0]} ended with code {code}: {last_line}")
        written = [
            path
            for path in sorted(folder.iterdir())
            if path.suffix.lower() in MEDIA_SUFFIXES or media_in(path)
        ]
        # If the program wrote the file that the command names, any others beside it are ignored.
        named = [path for path in written if any(word.endswith(str(path)) for word in words)]
        outputs = named or written
        if len(outputs) != 1:
            raise GlyphgateError(
                f"{words[0]} left {len(outputs)} pictures or clips at {{output}}, not 1: "
                f"{last_line}"
            )
        return outputs[0]

    def close(self) -> None:
        end_processes(mark=mark_of(os.getpid()))
        self._scratch.cleanup()

    def _fill_placeholders(self, request: Request, folder: Path) -> list[str]:
        if any("{output}." in word for word in self._words):
            suffix = ""  # the command adds its own
        elif request.frames == 1:
            suffix = ".png"
        else:
            suffix = ".mp4"
        if not request.source and any("{source}" in word for word in self._words):
            raise RunError("the command has {source}, which needs --protocol edit or preserve")
        if request.source and not any("{source}" in word or "{id}" in word for word in self._words):
            raise RunError("the command is never told its source; put {source} in it")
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
            "source": request.source and request.source.absolute(),
            "old": request.old or "",
            "new": request.new or "",
        }
        return [_PLACEHOLDER.sub(lambda match: str(values[match[1]]), word) for word in self._words]

    def _run(self, words: list[str]) -> tuple[int, str]:
        """Run the program. Returns its exit code and the last line that it printed.

        It prints to a file, because a pipe would stay open as long as a background process lives.
        """
        mark = mark_of(os.getpid()) + uuid.uuid4().hex
        with (
            tempfile.TemporaryFile(dir=self._scratch.name) as log,
            subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env={**os.environ, MARK: mark},
            ) as child,
        ):
            try:
                code = child.wait(self._timeout)
            except BaseException as error:
                end_processes(child.pid, mark)
                child.kill()
                if isinstance(error, subprocess.TimeoutExpired):
                    raise GlyphgateError(f"timed out after {self._timeout:g} s") from error
                raise
            size = log.seek(0, os.SEEK_END)
            log.seek(max(0, size - 500))
            tail = log.read().decode(errors="replace").strip()
            return code, tail.rpartition("\n")[2]
