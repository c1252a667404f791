"""The default engine: the PP-OCRv6 networks that `rapidocr` ships.

RapidOCR's own pipeline enlarges small images, pads lines to their batch's width and may turn them
over. This one does none of that, so it is quicker, and a line's reading depends on that line alone.
"""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError, require
from glyphgate.files import sha256
from glyphgate.observe.engines import runtimes
from glyphgate.observe.engines.interface import Detection, Engine
from glyphgate.observe.geometry import Quad, cut, read_upright, sides
from glyphgate.outputs.images import Pixels

_PIPELINE = "1"  # raise it with any change here that can alter a reading
_LINE_HEIGHT = 48
_WIDEST_LINE = 4800
# Text is first sought on a small copy, and sought again on a larger one if some of it is small.
_COARSE_AREA = 512**2
_FINE_AREA = 2048**2
_LEGIBLE = 12  # pixels of box height, on the copy, from which boxes can be trusted
_STRAY = 40  # pixels that look like text but lie in no box


class PPOCR(Engine):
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
        area = image.shape[0] * image.shape[1]
        coarse, fine = (min(1, (most / area) ** 0.5) for most in (_COARSE_AREA, _FINE_AREA))
        quads, heat = self._detect_at(image, coarse)
        if coarse == fine:
            return quads
        small = not quads or min(min(sides(quad)) for quad in quads) * coarse < _LEGIBLE
        if small or _stray(heat, quads, image.shape) > _STRAY:
            quads, _ = self._detect_at(image, fine)
        return quads

    def _detect_at(self, image: Pixels, scale: float) -> tuple[list[Quad], NDArray[np.float32]]:
        height, width = (max(32, round(side * scale / 32) * 32) for side in image.shape[:2])
        filtering = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        heat = self._detector.run(_tensor(image, width, height, filtering))
        boxes, _ = self._boxes(heat, image.shape[:2])
        return [np.asarray(box, np.float32) for box in boxes], heat[0, 0]

    def _recognise(self, crop: Pixels) -> tuple[str, float]:
        width = min(_WIDEST_LINE, max(16, round(_LINE_HEIGHT * crop.shape[1] / crop.shape[0])))
        shrinking = crop.shape[0] > 2 * _LINE_HEIGHT
        filtering = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        steps = self._recogniser.run(_tensor(crop, width, _LINE_HEIGHT, filtering))[0]
        best = steps.argmax(axis=1)
        # CTC: a character is a step that is neither blank nor a repeat of the step before.
        kept = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._alphabet[index] for index in best[kept].tolist())
        return text, float(steps[kept, best[kept]].mean()) if text else 0.0


def _tensor(image: Pixels, width: int, height: int, filtering: int) -> runtimes.Tensor:
    resized = cv2.resize(image, (width, height), interpolation=filtering)
    blob = cv2.dnn.blobFromImage(resized, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(blob, np.float32)


def _stray(heat: NDArray[np.float32], quads: list[Quad], shape: tuple[int, ...]) -> int:
    suspect = (heat > 0.1).astype(np.uint8)
    scale = np.array([heat.shape[1] / shape[1], heat.shape[0] / shape[0]])
    for quad in quads:
        cv2.fillConvexPoly(suspect, np.rint(quad * scale).astype(np.int32), (0,))
    return int(suspect.sum())
