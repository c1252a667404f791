"""EasyOCR, on torch."""

import string
import tempfile
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from glyphgate.devices import torch_device, why_not_torch
from glyphgate.errors import require
from glyphgate.files import locked
from glyphgate.outputs.images import Pixels
from glyphgate.read.lines import Detection
from glyphgate.read.reader import Backend, Engine


class EasyOCR(Engine):
    """`ocr_language` is a list of EasyOCR's codes, with commas between."""

    reader_version = "2"
    unsupported_options = ("profile", "runtime", "extra", "source")

    @cached_property
    def _languages(self) -> list[str]:
        return (self.options.language or "en").split(",")

    def signature(self) -> dict[str, str]:
        require("easyocr", "easyocr")
        # EasyOCR refuses weights whose MD5 is not the one that its release lists for the language.
        return {
            "weights": f"those of easyocr {version('easyocr')}",
            "language": ",".join(self._languages),
            "precision": "fp32",
        }

    def alphabet(self) -> Collection[str] | None:
        """Use the lists that EasyOCR ships. It reads digits and ASCII signs in any language."""
        folder = Path(str(getattr(find_spec("easyocr"), "origin", ""))).with_name("character")
        files = [folder / f"{language}_char.txt" for language in (*self._languages, "en")]
        if not all(file.is_file() for file in files):
            return None  # loading will name the language that it does not know
        return "".join(file.read_text("utf-8-sig") for file in files) + string.printable + "€"

    def load(self) -> str:
        import easyocr
        import torch

        from glyphgate.networks.torch_state import building

        device = torch_device(self.options.place)
        folder = self.options.models
        # EasyOCR's downloads all go through one temporary file, so they must not overlap.
        lock = Path(tempfile.gettempdir(), f"glyphgate-easyocr-{Path.home().name}.lock")
        with locked(lock, self.options.timeout), building():
            self._reader: Any = easyocr.Reader(
                self._languages,
                gpu=False if device == "cpu" else device,
                model_storage_directory=str(folder) if folder else None,
                download_enabled=folder is None,
                quantize=False,
                verbose=False,
                # EasyOCR sets this for the whole process, so pass the present value.
                cudnn_benchmark=torch.backends.cudnn.benchmark,
            )
        # Unwrap the networks, or EasyOCR would spread each image over every GPU.
        for part in ("detector", "recognizer"):
            network = getattr(self._reader, part)
            setattr(self._reader, part, getattr(network, "module", network))
        return str(self._reader.device).partition(":")[0]

    def runs_on(self) -> Backend:
        place = self.options.place
        return Backend(torch_device(place).partition(":")[0], "torch", why_not_torch(place))

    @contextmanager
    def _inference(self) -> Iterator[None]:
        from glyphgate.networks.torch_state import inference

        with (
            inference(str(self._reader.device), self.options.torch_threads),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "'pin_memory'")  # EasyOCR asks for it on a CPU too
            warnings.filterwarnings("ignore", "RNN module weights")  # RNNs run in float64 on a GPU
            yield

    def read(self, image: Pixels) -> list[Detection]:
        with self._inference():
            # This is how EasyOCR reads a file: the detector gets RGB, the recogniser greys.
            level, slanted = self._reader.detect(image, reformat=False)
            grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            lines = self._reader.recognize(grey, level[0], slanted[0], reformat=False)
        return [
            Detection(text, tuple((float(x), float(y)) for x, y in corners), float(confidence))
            for corners, text, confidence in lines
        ]

    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        with self._inference():
            readings = [self._reader.recognize(_bgr(crop)) for crop in crops]
        return [(text, _mean_confidence(text, score)) for ((_, text, score),) in readings]


def _mean_confidence(text: str, score: float) -> float:
    """Convert EasyOCR's score to the geometric mean of the letters' confidences.

    The score is the product of those confidences, raised to the power 2 / sqrt(length).
    """
    if not text:
        return 0.0
    return float(float(score) ** (0.5 / len(text) ** 0.5))


def _bgr(image: Pixels) -> Pixels:
    return np.ascontiguousarray(image[:, :, ::-1])
