"""A program as the generator. No shell runs, so a prompt is never more than one argument."""

import json
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.generate.request import Request

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_NAMES = ("output", "prompt", "seed", "width", "height", "frames", "id", "text", "lines", "camera")


def parse(template: str) -> list[str]:
    try:
        words = shlex.split(template)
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


class Command:
    """Runs the program once for each output."""

    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._scratch = tempfile.TemporaryDirectory(prefix="glyphgate-")

    def __call__(self, request: Request) -> Path:
        folder = Path(self._scratch.name, "work")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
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
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        last = done.stdout[-500:].decode(errors="replace").strip().rpartition("\n")[2]
        if done.returncode:
            raise GlyphgateError(f"{words[0]} ended with code {done.returncode}: {last}")
        made = list(folder.iterdir())
        if len(made) != 1:
            raise GlyphgateError(f"{words[0]} left {len(made)} files at {{output}}, not 1: {last}")
        return made[0]
