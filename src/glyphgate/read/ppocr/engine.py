"""The default engine: the PP-OCRv6 networks that `rapidocr` ships.

RapidOCR's own pipeline enlarges every small image, and pads lines to their batch's width. This
engine does neither, so it is quicker, and a line's reading depends on that line alone.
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
from glyphgate.read.ppocr.search.crops import read_any_orientation
from glyphgate.read.ppocr.search.search import Search
from glyphgate.read.reader import Backend, Engine

_SHIPPED_LANGUAGES = (None, "en", "ch")
# The recogniser lists these currency signs, which are all but the five commonest. But it reads
# them as look-alikes or as nothing.
_NEVER_READ = re.compile("[\u00a4\u20a0-\u20ab\u20ad-\u20bf]")
_CJK = re.compile("[\u3040-\u9fff]")
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
# In Arabic, numbers and Latin words keep their order. Every other character is a run of its own.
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
        known = languages.find_language(lang)
        if self.options.models or not known or known.recogniser == self._published_recogniser:
            return self.options.language
        return known.recogniser or "en"

    @cached_property
    def _published_recogniser(self) -> str:
        """The name of the recogniser to download for the language, or "" if none is needed."""
        name = self.options.language
        if name in _SHIPPED_LANGUAGES or self.options.models:
            return ""
        known = languages.find_language(name or "")
        if not known or not (known.recogniser or known.script in ("Latin", "Han")):
            raise GlyphgateError(
                f"rapidocr has no recogniser for {name}. Beside Latin, Chinese and Japanese it has "
                f"{', '.join(languages.RECOGNISERS)}; for another script, use --ocr tesseract"
            )
        return known.recogniser

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        """The ONNX files of the detector and the recogniser. The first use may download one."""
        folder = self.options.models or languages.RAPIDOCR / "models"
        detectors = sorted(folder.glob("*det*.onnx"))
        recognisers = sorted(folder.glob("*rec*.onnx"))
        if len(detectors) != 1 or len(recognisers) != 1:
            raise GlyphgateError(f"{folder} must hold one *det*.onnx and one *rec*.onnx")
        if not self._published_recogniser:
            return detectors[0], recognisers[0]
        url, checksum = languages.published(self._published_recogniser)
        downloaded = weights.from_url(url, checksum, self.options.downloads, self.options.timeout)
        return detectors[0], downloaded

    @cached_property
    def _characters(self) -> list[str]:
        path = self._files[1]
        metadata = runtimes.metadata(path)
        if "character" not in metadata:
            raise GlyphgateError(
                f"{path} does not list its characters; use a recogniser that has them in its "
                "ONNX metadata, as RapidOCR's do"
            )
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
        lines = Search(image, self._networks).lines()
        return [detection for line in lines for detection in self._detections(line)]

    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        recognitions = self._networks.recognise(crops)
        return [(recognition.text, recognition.confidence) for recognition in recognitions]

    def read_lines(self, crops: Sequence[Pixels]) -> list[TextLine]:
        lines = []
        for reading in read_any_orientation(crops, self._networks):
            text, confidence, characters, _ = self._tidied(reading.recognition)
            lines.append(TextLine(text, None, confidence, characters))
        return lines

    def _detections(self, line: Candidate) -> Iterator[Detection]:
        """Yield the line, and an unread detection for each stretch that the recogniser skipped."""
        text, confidence, characters, skipped = self._tidied(line.recognition)
        unread = _is_illegible(line)
        yield Detection(text, _polygon(line.quad), confidence, characters, unread)
        if confidence >= self.cutoff and not unread and not line.bent:
            for start, end in skipped:
                yield Detection("", _polygon(_stretch_of(line.quad, start, end)), 0.0, unread=True)

    def _tidied(self, recognition: Recognition) -> Recognition:
        """Strip a reading's outer spaces, narrow its full-width letters, and reorder Arabic."""
        text = recognition.text.strip()
        start = len(recognition.text) - len(recognition.text.lstrip())
        # Widely spaced Latin letters are read as their full-width forms.
        if not text.isascii() and not _CJK.search(text):
            text = text.translate(_FULL_WIDTH_TO_ASCII)
        order = list(range(len(text)))
        # A recogniser goes from left to right, even through Arabic.
        if self._published_recogniser == "arabic" and re.search("[\u0621-\u064a]", text):
            runs = list(_LEFT_TO_RIGHT.finditer(text))
            order = [n for run in reversed(runs) for n in range(run.start(), run.end())]
        characters = tuple(round(recognition.characters[start + n], 3) for n in order)
        return recognition._replace(text="".join(text[n] for n in order), characters=characters)


def _stretch_of(quad: Quad, start: float, end: float) -> Quad:
    """Return the part of a line between two shares of its length."""
    top_left, top_right, bottom_right, bottom_left = quad
    top = top_right - top_left
    bottom = bottom_right - bottom_left
    return np.array(
        [
            top_left + top * start,
            top_left + top * end,
            bottom_left + bottom * end,
            bottom_left + bottom * start,
        ]
    )


def _polygon(quad: Quad) -> Polygon:
    return tuple(map(tuple, quad.tolist()))


def _is_illegible(line: Candidate) -> bool:
    """Whether the detector is sure of a long and large enough line that reads as nothing."""
    short, long = sorted(sides(line.quad))
    recognition = line.recognition
    reads_as_nothing = recognition.confidence < LEAST_CONFIDENCE or (
        not recognition.letters and len(recognition.text) < 0.5 * long / short
    )
    return reads_as_nothing and line.score >= 0.75 and long >= 1.8 * short and short >= 14
