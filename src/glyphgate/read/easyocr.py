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
        """From the lists that EasyOCR ships. It reads digits and ASCII's signs in any language."""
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
        # All of its downloads go through one temporary file.
        lock = Path(tempfile.gettempdir(), f"glyphgate-easyocr-{Path.home().name}.lock")
        with locked(lock, self.options.timeout), building():
            self._reader: Any = easyocr.Reader(
                self._languages,
                gpu=device != "cpu" and device,
                model_storage_directory=folder and str(folder),
                download_enabled=folder is None,
                quantize=False,
                verbose=False,
                cudnn_benchmark=torch.backends.cudnn.benchmark,  # it sets this for the process
            )
        for part in ("detector", "recognizer"):  # it would spread each image over every GPU
            network = getattr(self._reader, part)
            setattr(self._reader, part, getattr(network, "module", network))
        return str(self._reader.device).partition(":")[0]

    def backend(self) -> Backend:
        place = self.options.place
        return Backend(torch_device(place).partition(":")[0], "torch", why_not_torch(place))

    @contextmanager
    def _settings(self) -> Iterator[None]:
        from glyphgate.networks.torch_state import inference

        with (
            inference(str(self._reader.device), self.options.torch_threads),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "'pin_memory'")  # EasyOCR asks for it on a CPU too
            warnings.filterwarnings("ignore", "RNN module weights")  # which run in float64 on a GPU
            yield

    def read(self, image: Pixels) -> list[Detection]:
        with self._settings():
            # This is how EasyOCR reads a file: the detector gets RGB, the recogniser greys.
            level, slanted = self._reader.detect(image, reformat=False)
            grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            lines = self._reader.recognize(grey, level[0], slanted[0], reformat=False)
        return [
            Detection(text, tuple((float(x), float(y)) for x, y in corners), float(confidence))
            for corners, text, confidence in lines
        ]

    def read_crops(self, crops: Sequence[Pixels]) -> list[tuple[str, float]]:
        with self._settings():
            readings = [self._reader.recognize(_bgr(crop)) for crop in crops]
        # Its confidence is a product, to the power 2 / sqrt(length); this is the mean per letter.
        return [
            (text, float(confidence) ** (0.5 / len(text) ** 0.5) if text else 0.0)
            for ((_, text, confidence),) in readings
        ]


def _bgr(image: Pixels) -> Pixels:
    return np.ascontiguousarray(image[:, :, ::-1])
