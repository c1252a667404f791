"""PaddleOCR 3.x or 2.9, in a child process: Paddle clashes with torch and with our OpenCV."""

import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel, ConfigDict

from glyphgate.errors import GlyphgateError
from glyphgate.files import locked
from glyphgate.outputs.images import Pixels
from glyphgate.read.alphabet import characters_of
from glyphgate.read.languages import find_language
from glyphgate.read.lines import Detection
from glyphgate.read.options import EngineOptions
from glyphgate.read.reader import Engine


class _Child:
    """The process that runs `paddle_child.py`.

    A request is a line of JSON followed by raw pixels, and an answer is a line of JSON.
    """

    def __init__(self, python: str, timeout: float) -> None:
        self._timeout = timeout
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the child
        script = Path(__file__).with_name("paddle_child.py")
        # Run as text, so that this folder, with its paddle.py, is not on the child's import path.
        self._process = subprocess.Popen(
            [python, "-c", script.read_text(encoding="utf-8")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={
                "ORT_DISABLE_TELEMETRY": "1",
                **os.environ,
                "PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK": "True",
            },
        )

    def ask(self, request: dict[str, Any], images: Sequence[Pixels] = ()) -> Any:
        requests: IO[bytes] = self._process.stdin  # type: ignore[assignment]
        answers: IO[bytes] = self._process.stdout  # type: ignore[assignment]
        with suppress(BrokenPipeError):  # a child that has died is reported below
            header = {**request, "shapes": [image.shape for image in images]}
            requests.write(json.dumps(header).encode() + b"\n")
            requests.writelines(image.tobytes() for image in images)
            requests.flush()
        if os.name == "posix" and not select.select([answers], [], [], self._timeout)[0]:
            raise GlyphgateError(f"PaddleOCR gave no answer in {self._timeout:g} s")
        line = answers.readline()
        if not line:
            code = self._process.wait()
            self._log.seek(0)
            last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise GlyphgateError(f"PaddleOCR's process ended with code {code}: {last_line}")
        answer = json.loads(line)
        if "error" in answer:
            raise GlyphgateError(f"PaddleOCR failed: {answer['error']}")
        return answer["result"]

    def stop(self) -> None:
        self._process.kill()
        # Leaving this block closes the pipes and the log, and waits for the process.
        with suppress(BrokenPipeError), self._process, self._log:
            pass


class _Settings(BaseModel):
    """The `ocr_options`, which let PaddleOCR run as each benchmark's authors ran it."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    release: str = "*"  # a pattern that the installed release must match
    ocr_version: str | None = None  # the version of the weights, such as PP-OCRv5
    angle: bool | None = None  # whether to turn lines upright; by default only release 2 does
    documents: bool = False  # release 3's page orientation and unwarping
    colours: Literal["bgr", "rgb"] = "bgr"  # PaddleOCR expects BGR
    order: Literal["reading", "engine"] = "reading"


class Paddle(Engine):
    """The PaddleOCR engine. It starts a child process on first use, and again after any failure."""

    reader_version = "2"
    unsupported_options = ("profile", "runtime", "source")
    cutoff = 0.5
    _child: _Child | None = None
    _loaded = False

    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self._settings = options.own(_Settings)
        self.ordered = self._settings.order == "engine"

    def signature(self) -> dict[str, str]:
        installed = self._ask({"do": "describe"})
        if not fnmatchcase(installed["version"], self._settings.release):
            raise GlyphgateError(
                f"this is paddleocr {installed['version']}; {self._installation_advice()}"
            )
        changed = self._settings.model_dump(exclude_defaults=True, exclude={"release"})
        settings = {key: str(value) for key, value in changed.items()}
        return {**installed, "precision": "fp32", **settings}

    def language_for(self, lang: str) -> str | None:
        current = self.options.language
        known = find_language(lang)
        if self.options.models or not known or known == find_language(current or "en"):
            return current
        return {"zh": "ch", "ja": "japan", "ko": "korean"}.get(known.code, known.code)

    def _installation_advice(self) -> str:
        """Advise a separate environment, because PaddleOCR's OpenCV would overwrite ours."""
        release = self._settings.release.replace("3.*", "*")
        packages = "'paddleocr>=3.7' 'paddlepaddle>=3.2,<3.3'"  # 3.3 is reported to crash on CPUs
        if release.startswith("2"):
            packages = f"paddleocr=={release} paddlepaddle==2.6.2 setuptools"
        return (
            "give PaddleOCR an environment of its own: python3 -m venv paddle && "
            f"paddle/bin/pip install {packages}; then add --ocr-python paddle/bin/python"
        )

    def alphabet(self) -> Collection[str] | None:
        """Return the characters of local weights, or else those of the language's script.

        Without local weights, PaddleOCR picks and downloads its own, so only the script is known.
        """
        listed = self._ask({"do": "alphabet"})
        if listed:
            return list(listed)
        name = self.options.language or "en"
        known = find_language("ja" if name == "japan" else name)
        if not known:
            return None
        scripts = {"Latin", known.script}
        if known.script == "Han":
            scripts.add("Kana")
        return characters_of(scripts)

    def load(self) -> str:
        # PaddleOCR downloads its models without a lock.
        lock = Path(tempfile.gettempdir(), f"glyphgate-paddleocr-{Path.home().name}.lock")
        with locked(lock, self.options.timeout):
            device = str(self._ask({"do": "load"}))
        self._loaded = True
        return device

    def read(self, image: Pixels) -> list[Detection]:
        return [
            Detection(text, tuple(map(tuple, corners)), confidence)
            for text, corners, confidence in self._read("read", [image])
        ]

    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        return [(text, confidence) for text, confidence in self._read("crops", crops)]

    def close(self) -> None:
        if self._child:
            self._child.stop()
        self._child = None
        self._loaded = False

    def _read(self, task: str, images: Sequence[Pixels]) -> Any:
        if not self._loaded:
            self.load()
        return self._ask({"do": task}, images)

    def _ask(self, request: dict[str, Any], images: Sequence[Pixels] = ()) -> Any:
        options = self.options
        if not options.python and not find_spec("paddleocr"):
            raise GlyphgateError(f"paddleocr not installed; {self._installation_advice()}")
        if not self._child:
            self._child = _Child(str(options.python or sys.executable), options.timeout)
        setup = {
            "language": options.language or "en",
            "models": str(options.models) if options.models else None,
            "device": options.device,
            "gpu": options.gpu or 0,
            "threads": options.threads,
            **self._settings.model_dump(),
        }
        try:
            return self._child.ask({**request, **setup}, images)
        except BaseException:  # the child's state is unknown, so the next sample gets a new child
            self.close()
            raise
