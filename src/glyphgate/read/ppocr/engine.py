"""The default engine: the PP-OCRv6 networks that `rapidocr` ships.

RapidOCR's own pipeline enlarges every small image, and pads lines to their batch's width. This one
does neither, so it is quicker, and a line's reading depends on that line alone.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from glyphgate.errors import GlyphgateError
from glyphgate.files import sha256
from glyphgate.forks import never_free_in_a_child
from glyphgate.networks import weights
from glyphgate.outputs.images import Pixels
from glyphgate.read import languages
from glyphgate.read.geometry import LEAST_CONFIDENCE, Quad, sides
from glyphgate.read.lines import Detection, Polygon, TextLine
from glyphgate.read.ppocr import runtimes
from glyphgate.read.ppocr.networks import PPNetworks
from glyphgate.read.ppocr.search.candidate import Candidate, Recognition
from glyphgate.read.ppocr.search.crops import read_any_way
from glyphgate.read.ppocr.search.search import Search
from glyphgate.read.reader import Backend, Engine

_SHIPPED = (None, "en", "ch")
# Listed, but read as look-alikes or as nothing: all currency signs but the five commonest.
_NEVER_READ = re.compile("[\u00a4\u20a0-\u20ab\u20ad-\u20bf]")
_CJK = re.compile("[\u3040-\u9fff]")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_LEFT_TO_RIGHT = re.compile(
    r"[0-9A-Za-z\u0660-\u0669\u06f0-\u06f9]+(?:[ .,:/%-][0-9A-Za-z]+)*|.", re.S
)


class PPOCR(Engine):
    """A detector that finds lines, and a recogniser that reads each."""

    reader_version = "2"
    unsupported_options = ("extra", "source")
    cutoff = LEAST_CONFIDENCE

    @property
    def doubts(self) -> bool:
        return True

    def language_for(self, lang: str) -> str | None:
        if self.options.models or not (known := languages.language(lang)):
            return self.options.language
        own = self._published
        return self.options.language if known.recogniser == own else known.recogniser or "en"

    @cached_property
    def _published(self) -> str:
        """The name of the recogniser to fetch, if the one at hand is not for the language."""
        name = self.options.language
        if name in _SHIPPED or self.options.models:
            return ""
        known = languages.language(name or "")
        if not known or not (known.recogniser or known.script in ("Latin", "Han")):
            raise GlyphgateError(
                f"rapidocr has no recogniser for {name}. Beside Latin, Chinese and Japanese it has "
                f"{', '.join(languages.RECOGNISERS)}; for another script, use --ocr tesseract"
            )
        return known.recogniser

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        folder = self.options.models or languages.RAPIDOCR / "models"
        found = [sorted(folder.glob(f"*{part}*.onnx")) for part in ("det", "rec")]
        if any(len(files) != 1 for files in found):
            raise GlyphgateError(f"{folder} must hold one *det*.onnx and one *rec*.onnx")
        if not self._published:
            return found[0][0], found[1][0]
        url, checksum = languages.published(self._published)
        return found[0][0], weights.from_url(
            url, checksum, self.options.downloads, self.options.timeout
        )

    @cached_property
    def _characters(self) -> list[str]:
        path = self._files[1]
        metadata = runtimes.metadata(path)
        if "character" not in metadata:
            raise GlyphgateError(f"{path} does not list its characters")
        return metadata["character"].splitlines()

    def alphabet(self) -> Collection[str]:
        if self.options.models:
            return self._characters
        return [c for c in self._characters if not _NEVER_READ.match(c)]

    def signature(self) -> dict[str, str]:
        return {
            "weights": "+".join(sha256(file)[:12] for file in self._files),
            "precision": runtimes.precision(self.backend(), self.options),
        }

    def backend(self) -> Backend:
        return runtimes.choose_backend(self.options)

    def load(self) -> str:
        runtime = runtimes.load(self._files, self.backend(), self.options)
        never_free_in_a_child(runtime)
        self._networks = PPNetworks(runtime, self._characters)
        return runtime.device

    @property
    def execution(self) -> str:
        return self._networks.runtime.execution

    def warm_up(self) -> None:
        self._networks.runtime.warm_up()

    def read(self, image: Pixels) -> list[Detection]:
        return [one for line in Search(image, self._networks).lines() for one in self._parts(line)]

    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        return [recognition[:2] for recognition in self._networks.recognise(crops)]

    def read_lines(self, crops: Sequence[Pixels]) -> list[TextLine]:
        read = (self._in_order(way.recognition) for way in read_any_way(crops, self._networks))
        return [TextLine(text, None, sure, characters) for text, sure, characters, _ in read]

    def _parts(self, line: Candidate) -> Iterator[Detection]:
        """The line, and any stretch of it that the recogniser passed over."""
        text, sure, characters, skipped = self._in_order(line.recognition)
        unread = _is_illegible(line)
        yield Detection(text, _polygon(line.quad), sure, characters, unread)
        a, b, c, d = line.quad
        for start, end in skipped if sure >= self.cutoff and not unread and not line.bent else ():
            corners = [
                a + (b - a) * start,
                a + (b - a) * end,
                d + (c - d) * end,
                d + (c - d) * start,
            ]
            yield Detection("", _polygon(np.array(corners)), 0.0, unread=True)

    def _in_order(self, recognition: Recognition) -> Recognition:
        """Without outer spaces. Recognisers go from left to right, also through Arabic."""
        start, text = (
            len(recognition.text) - len(recognition.text.lstrip()),
            recognition.text.strip(),
        )
        if not text.isascii() and not _CJK.search(text):  # spaced letters are read as full-width
            text = text.translate(_NARROW)
        runs = [range(len(text))]
        if self._published == "arabic" and re.search("[\u0621-\u064a]", text):
            runs = [range(*run.span()) for run in _LEFT_TO_RIGHT.finditer(text)][::-1]
        places = [place for run in runs for place in run]
        characters = tuple(round(recognition.characters[start + n], 3) for n in places)
        return recognition._replace(text="".join(text[n] for n in places), characters=characters)


def _polygon(quad: Quad) -> Polygon:
    return tuple(map(tuple, quad.tolist()))


def _is_illegible(line: Candidate) -> bool:
    """The detector is sure of a line that is long and large enough, but it reads as nothing."""
    short, long = sorted(sides(line.quad))
    recognition = line.recognition
    nothing = recognition.confidence < LEAST_CONFIDENCE or (
        not recognition.letters and len(recognition.text) < 0.5 * long / short
    )
    return nothing and line.score >= 0.75 and long >= 1.8 * short and short >= 14
