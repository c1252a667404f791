"""PP-OCR's two networks on torch. Bytes go to the device, and each step's best class returns."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from glyphgate.observe.engines.cuda_graphs import Replayed
from glyphgate.observe.engines.onnx_graph import Graph
from glyphgate.observe.engines.ppocr_networks import LINE_HEIGHT, Steps, padded_width
from glyphgate.observe.search.candidate import Heat
from glyphgate.observe.torch_state import inference
from glyphgate.outputs.images import Pixels

Answer = TypeVar("Answer")

_LINES = 4  # in a batch on a GPU, which is always filled up, so that its kernels are the same
_PAGE_SHAPES, _LINE_SHAPES = 8, 64


class OnTorch:
    """`files` are the detector's and the recogniser's."""

    def __init__(self, files: Sequence[Path], device: str, threads: int, precision: str) -> None:
        self.device = torch.device(device).type
        self.batch = 1 if self.device == "cpu" else _LINES
        self._place, self._threads, self._precision = device, threads, precision
        self._detector, self._recogniser = (Graph(file, device) for file in files)
        self._heat = Replayed(self._heat_of, _PAGE_SHAPES)
        self._steps = Replayed(self._steps_of, _LINE_SHAPES)

    def detect(self, image: Pixels) -> Heat:
        heat: Heat = self._fitting(lambda: self._heat(self._uploaded(image[None])).cpu().numpy())
        return heat

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        return self._fitting(lambda: self._classify(lines))

    def _classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        by_width: dict[int, list[int]] = {}
        for place, line in enumerate(lines):
            by_width.setdefault(padded_width(line), []).append(place)
        started = []
        for width, places in by_width.items():
            for start in range(0, len(places), self.batch):
                pixels = np.zeros((self.batch, LINE_HEIGHT, width, 3), np.uint8)
                widths = np.zeros((self.batch, 1, 1, 1), np.int32)
                for row, place in enumerate(own := places[start : start + self.batch]):
                    widths[row] = lines[place].shape[1]
                    pixels[row, :, : lines[place].shape[1]] = lines[place]
                started.append((own, self._steps(self._uploaded(pixels), self._uploaded(widths))))
        # Only now does it wait, so the next batch is packed while the last one runs.
        found = {
            place: (best.astype(np.int64), sure)
            for own, steps in started
            for place, (best, sure) in zip(own, steps.cpu().numpy(), strict=False)
        }
        return [found[place] for place in range(len(lines))]

    def _uploaded(self, array: Any) -> Any:
        tensor = torch.from_numpy(array.copy())
        if self.device == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self._place, non_blocking=self.device == "cuda")

    def _heat_of(self, pixels: Any) -> Any:
        return self._detector(_normalised(pixels))[0, 0].float()

    def _steps_of(self, pixels: Any, widths: Any) -> Any:
        inside = torch.arange(pixels.shape[2], device=pixels.device) < widths
        sure, best = self._recogniser(_normalised(pixels) * inside).max(dim=2)
        return torch.stack([best.float(), sure.float()], dim=1)

    def _fitting(self, work: Callable[[], Answer]) -> Answer:
        """Out of memory, it drops its recordings and halves its batch."""
        while True:
            try:
                with inference(self._place, self._threads, self._precision):
                    return work()
            except torch.OutOfMemoryError:
                if self.batch == 1:
                    raise
            self.batch //= 2
            self._heat.forget()
            self._steps.forget()
            torch.cuda.empty_cache()


def _normalised(pixels: Any) -> Any:
    """BGR from -1 to 1. Channels stay last in memory, which is quicker on any device."""
    return (pixels.flip(3).permute(0, 3, 1, 2).float() - 127.5) * (1 / 127.5)
