"""The default engine: the PP-OCRv6 networks that `rapidocr` ships.

RapidOCR's own pipeline enlarges every small image, and pads lines to their batch's width. This
engine does neither, so it is quicker, and a line's reading depends on that line alone. `search`
decides what the networks are shown.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.files import sha256
from glyphgate.forks import never_free_in_a_child
from glyphgate.networks import weights
from glyphgate.networks.threads import in_threads
from glyphgate.outputs.images import Pixels
from glyphgate.read import languages
from glyphgate.read.geometry import LEAST_CONFIDENCE
from glyphgate.read.lines import Detection, TextLine
from glyphgate.read.options import EngineOptions
from glyphgate.read.ppocr import onnx_edits, runtimes
from glyphgate.read.ppocr.networks import LINE_HEIGHT, LOW_LINE, PPNetworks
from glyphgate.read.ppocr.search.search import find_lines, read_line
from glyphgate.read.ppocr.text_lines import detections
from glyphgate.read.reader import Backend, Engine

_SHIPPED_LANGUAGES = (None, "en", "ch")
# The recogniser lists these currency signs, which are all but the five commonest. But it reads
# them as look-alikes or as nothing.
_NEVER_READ = re.compile("[\u00a4\u20a0-\u20ab\u20ad-\u20bf]")
_BATCH = 16  # images; the cores of a CPU read them side by side


class PPOCR(Engine):
    """A detector that finds lines, and a recogniser that reads each."""

    reader_version = "3"
    unsupported_options = ("extra", "source")
    cutoff = LEAST_CONFIDENCE

    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        if options.threads > 1 and options.device == "cpu":
            self.batch = _BATCH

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
        metadata = onnx_edits.metadata(path)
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
            "precision": runtimes.precision(self.runs_on(), self.options),
        }

    def runs_on(self) -> Backend:
        return runtimes.choose_backend(self.options)

    def load(self) -> str:
        runtime = runtimes.load(self._files, self.runs_on(), self.options)
        never_free_in_a_child(runtime)
        self.threads = runtime.threads
        shipped = not (self.options.models or self._published_recogniser)
        self._networks = PPNetworks(runtime, self._characters, LOW_LINE if shipped else LINE_HEIGHT)
        return runtime.device

    @property
    def execution(self) -> str:
        return self._networks.runtime.execution

    def warm_up(self) -> None:
        self._networks.runtime.warm_up({self._networks.least_height, LINE_HEIGHT})

    def read(self, image: Pixels) -> list[Detection]:
        arabic = self._published_recogniser == "arabic"
        lines = find_lines(image, self._networks)
        return [detection for line in lines for detection in detections(line, arabic)]

    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        return [(line.text, line.confidence or 0.0) for line in self.read_lines(crops)]

    def read_lines(self, crops: Sequence[Pixels]) -> list[TextLine]:
        arabic = self._published_recogniser == "arabic"
        read = in_threads(partial(read_line, networks=self._networks), crops, self.threads)
        lines = [detections(line, arabic)[0] for line in read]
        return [
            TextLine(
                line.text,
                confidence=line.confidence,
                characters=line.characters,
                character_polygons=line.character_polygons,
            )
            for line in lines
        ]
