"""The default engine: the PP-OCRv6 networks that `rapidocr` ships.

RapidOCR's own pipeline enlarges small images, pads lines to their batch's width and may turn them
over. This one does none of that, so it is quicker, and a line's reading depends on that line alone.
"""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from math import ceil
from pathlib import Path

import cv2
import numpy as np

from glyphgate.errors import GlyphgateError, require
from glyphgate.files import sha256
from glyphgate.observe.engines import runtimes
from glyphgate.observe.engines.interface import Detection, Engine
from glyphgate.observe.geometry import LEAST_CONFIDENCE, Quad, cut, read_upright
from glyphgate.outputs.images import Pixels

_PIPELINE = "1"  # raise it with any change here that can alter a reading
_LINE_HEIGHT = 48
_WIDEST_LINE = 4800
# Lines are padded as in training, which reads short ones better, and to few widths, since the
# runtimes prepare their kernels anew for each.
_NARROWEST, _STEP = 320, 32
# Text is sought at the image's own size, up to this. A smaller copy hides fine print from it.
_DETECTED_AREA = 2048**2


class PPOCR(Engine):
    """A detector that finds lines, and a recogniser that reads each."""

    cutoff = LEAST_CONFIDENCE

    @cached_property
    def _files(self) -> list[Path]:
        if self.options.language not in (None, "en", "ch") and not self.options.models:
            raise GlyphgateError(
                "rapidocr's own model takes no language: it reads Latin and Chinese text. "
                "For another script, set ocr_models or use another engine"
            )
        spec = find_spec("rapidocr")
        folder = self.options.models or Path(str(spec and spec.origin)).with_name("models")
        found = [sorted(folder.glob(f"*{part}*.onnx")) for part in ("det", "rec")]
        if any(len(files) != 1 for files in found):
            raise GlyphgateError(f"{folder} must hold one *det*.onnx and one *rec*.onnx")
        return [files[0] for files in found]

    def signature(self) -> dict[str, str]:
        fast = self.options.profile == "fast"
        if fast:
            require("fast", "openvino")
        return {
            "weights": "+".join(sha256(file)[:12] for file in self._files),
            "precision": "bf16" if fast else "fp32",
            "pipeline": _PIPELINE,
        }

    def load(self) -> str:
        from rapidocr.ch_ppocr_det.utils import DBPostProcess

        options = self.options
        self._detector, self._recogniser = (
            runtimes.on_openvino(file, options.threads)
            if options.profile == "fast"
            else runtimes.on_onnxruntime(file, options.device, options.threads)
            for file in self._files
        )
        self._alphabet = ["", *runtimes.metadata(self._files[1])["character"].splitlines(), " "]
        self._boxes = DBPostProcess(0.3, 0.5, 3000, 1.6, "fast", True)
        return "cuda" if self._detector.device == self._recogniser.device == "cuda" else "cpu"

    def read(self, image: Pixels) -> list[Detection]:
        quads = self._detect(image)
        lines = read_upright([cut(image, quad) for quad in quads], self.read_crops)
        return [
            Detection(text, tuple(map(tuple, quad.tolist())), confidence)
            for quad, (text, confidence) in zip(quads, lines, strict=True)
            if text
        ]

    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        return [self._recognise(crop) for crop in crops]

    def _detect(self, image: Pixels) -> list[Quad]:
        scale = min(1, (_DETECTED_AREA / (image.shape[0] * image.shape[1])) ** 0.5)
        height, width = (max(32, round(side * scale / 32) * 32) for side in image.shape[:2])
        filtering = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        heat = self._detector.run(_tensor(image, width, height, filtering))
        return [np.asarray(box, np.float32) for box in self._boxes(heat, image.shape[:2])[0]]

    def _recognise(self, crop: Pixels) -> tuple[str, float]:
        width = min(_WIDEST_LINE, max(16, ceil(_LINE_HEIGHT * crop.shape[1] / crop.shape[0])))
        shrinking = crop.shape[0] > 2 * _LINE_HEIGHT
        filtering = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        line = np.zeros(
            (1, 3, _LINE_HEIGHT, max(_NARROWEST, ceil(width / _STEP) * _STEP)), np.float32
        )
        line[..., :width] = _tensor(crop, width, _LINE_HEIGHT, filtering)
        steps = self._recogniser.run(line)[0]
        best = steps.argmax(axis=1)
        # CTC: a character is a step that is neither blank nor a repeat of the step before.
        kept = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._alphabet[index] for index in best[kept].tolist())
        return text, float(steps[kept, best[kept]].mean()) if text else 0.0


def _tensor(image: Pixels, width: int, height: int, filtering: int) -> runtimes.Tensor:
    resized = cv2.resize(image, (width, height), interpolation=filtering)
    blob = cv2.dnn.blobFromImage(resized, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(blob, np.float32)
