"""An engine that is loaded on first use, and proves itself before it reads an output."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphgate.devices import check_device
from glyphgate.errors import RunError, fatal
from glyphgate.metrics.characters import cer
from glyphgate.observe.engines.interface import Detection, EngineOptions
from glyphgate.observe.engines.registry import make_engine
from glyphgate.observe.geometry import read_upright
from glyphgate.observe.order import reading_order
from glyphgate.outputs.images import Pixels

_KNOWN = "2748 5936"  # digits, which the models of nearly all languages read
_CUDA_HELP = "for the default engine, replace onnxruntime with onnxruntime-gpu"


class Reader:
    def __init__(self, name: str, options: EngineOptions, asked_device: str = "auto") -> None:
        self._name = name
        self._asked_device = asked_device
        self._engine = make_engine(name, options)

    @cached_property
    def signature(self) -> dict[str, str]:
        with fatal(f"the {self._name} engine cannot start"):
            return {"engine": self._name, **self._engine.signature()}

    @cached_property
    def device(self) -> str:
        """Loads the engine. A broken install must not pass for a model that draws no text."""
        cv2.setNumThreads(self._engine.options.threads)
        page = Image.new("RGB", (320, 96), "white")
        ImageDraw.Draw(page).text((160, 48), _KNOWN, "black", ImageFont.load_default(44), "mm")
        pixels = np.asarray(page)
        with fatal(f"the {self._name} engine cannot start"):
            device = self._engine.load()
            whole = " ".join(line.text for line in reading_order(self._engine.read(pixels)))
            ((crop, _),) = self._engine.read_crops([pixels[18:78, 40:280].copy()])
        for reading in (whole, crop):
            if cer(reading.replace(" ", ""), _KNOWN.replace(" ", "")) > 0.15:
                raise RunError(
                    f"the {self._name} engine is broken: it read {reading!r} in a test image "
                    f"that says {_KNOWN!r}; install it again"
                )
        check_device(self._asked_device, device, f"the {self._name} engine", _CUDA_HELP)
        return device

    def read(self, image: Pixels) -> list[Detection]:
        _ = self.device
        return reading_order([line for line in self._engine.read(image) if line.text.strip()])

    def read_crops(self, crops: Sequence[Pixels]) -> list[str]:
        _ = self.device
        return [text for text, _ in read_upright(crops, self._engine.read_crops)]

    def close(self) -> None:
        self._engine.close()
