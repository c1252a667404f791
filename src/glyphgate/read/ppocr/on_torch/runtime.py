"""PP-OCR's two networks on torch. Bytes go to the device, and each step's best class returns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError
from glyphgate.networks.torch_state import inference, too_little_memory
from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.networks import LINE_HEIGHT, Steps, padded_width
from glyphgate.read.ppocr.on_torch.cuda_graphs import Graphs
from glyphgate.read.ppocr.on_torch.graph import Graph
from glyphgate.read.ppocr.on_torch.padding import Padding
from glyphgate.read.ppocr.search.candidate import Heat

Size = tuple[int, int]  # height and width

# On a GPU every input is padded to the first of these that holds it, since each new shape needs
# its kernels chosen and its graph captured. A view that fits none runs at its own size.
VIEW_SIZES = ((256, 256), (384, 640), (640, 640), (1024, 1024), (1280, 1280), (2048, 2048))
LINE_WIDTHS = (320, 640, 1024, 1280, 1600, 2400, 4800)
_LINES = 4  # in a batch on a GPU, which is always filled up, so that its kernels are the same


class OnTorch:
    """`files` are the detector's and the recogniser's."""

    def __init__(
        self, files: Sequence[Path], device: str, threads: int | None, precision: str
    ) -> None:
        self.device = torch.device(device).type
        self._place, self._threads, self._precision = device, threads, precision
        self.padding = self.device != "cpu"
        self.batch = _LINES if self.padding else 1
        self.graphs: Graphs | None = None
        self._stream: Any = None
        with inference(device, threads):
            self._detector, self._recogniser = (Graph(file, device) for file in files)
        if self.device == "cuda":
            self.graphs, self._stream = Graphs(device), torch.cuda.Stream(device)
            self._stream.wait_stream(torch.cuda.current_stream(device))  # for the weights

    @property
    def execution(self) -> str:
        if not self.graphs:
            return ""
        if self.graphs.captures and not self.graphs.why_not:
            return "with CUDA graphs"
        why_not = self.graphs.why_not or "they were loaded outside the main thread"
        return f"without CUDA graphs, as {why_not}"

    def check_padding(self) -> None:
        """Networks of another design may see the padding. Those run at each input's own size."""
        if not self.padding:
            return
        line = np.full((96, 352, 3), 255, np.uint8)
        cv2.putText(line, "2748 5936", (8, 64), cv2.FONT_HERSHEY_DUPLEX, 1.8, (0, 0, 0), 2)

        def outputs(padding: bool) -> NDArray[np.float32]:
            self.padding = padding
            ((_, sure),) = self.classify([line[24:72]])
            return np.concatenate([self.detect(line).ravel(), sure])

        expected, tolerance = outputs(False), 0.05 if self._precision == "fp16" else 1e-3
        try:
            self.padding = np.allclose(outputs(True), expected, rtol=0, atol=tolerance)
        except (RuntimeError, ValueError):
            self.padding = False
        if not self.padding and self.graphs:
            self.graphs.give_up("padding changes what these networks give")

    def warm_up(self) -> None:
        if not (self.graphs and self.padding):
            return
        try:
            with self._computing():
                # The largest come first, so that the others fit in the memory that those took.
                for size in reversed(VIEW_SIZES):
                    self._detect(np.zeros((*size, 3), np.uint8))
                widths = reversed(LINE_WIDTHS)
                self._classify([np.zeros((LINE_HEIGHT, width, 3), np.uint8) for width in widths])
        except torch.OutOfMemoryError:  # the caller's pictures may well be smaller
            self._drop_graphs()

    def detect(self, image: Pixels) -> Heat:
        while True:
            try:
                with self._computing():
                    return self._detect(image)
            except torch.OutOfMemoryError as error:
                if not self._drop_graphs():
                    raise self._too_little_memory(image) from error

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        while lines:
            try:
                with self._computing():
                    return self._classify(lines)
            except torch.OutOfMemoryError as error:
                if self._drop_graphs():
                    continue
                if self.batch == 1:
                    raise self._too_little_memory(max(lines, key=padded_width)) from error
                self.batch //= 2
        return []

    def _detect(self, image: Pixels) -> Heat:
        height, width = own = image.shape[:2]
        fitting = (size for size in VIEW_SIZES if height <= size[0] and width <= size[1])
        size = next(fitting, None) if self.padding else None
        pixels = np.zeros((1, *(size or own), 3), np.uint8)
        pixels[0, :height, :width] = image
        heat = self._run(self._heat_of, pixels, np.array([own], np.int32), recurs=bool(size))
        (found,) = self._downloaded([self._download(heat[:height, :width])])
        return found

    def _classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        by_width: dict[int, list[int]] = {}
        for place, line in enumerate(lines):
            width = padded_width(line)
            if self.padding:
                width = next(each for each in LINE_WIDTHS if width <= each)
            by_width.setdefault(width, []).append(place)
        batches = [
            (width, places[start : start + self.batch])
            for width, places in by_width.items()
            for start in range(0, len(places), self.batch)
        ]
        # Nothing waits until all are started, so the next batch is packed while the last one runs.
        started = [self._start([lines[n] for n in places], width) for width, places in batches]
        found: dict[int, Steps] = {}
        for (width, places), steps in zip(batches, self._downloaded(started), strict=True):
            for place, (best, sure) in zip(places, steps, strict=False):
                own = len(best) * padded_width(lines[place]) // width
                found[place] = best[:own].astype(np.int64), sure[:own]
        return [found[place] for place in range(len(lines))]

    def _start(self, lines: Sequence[Pixels], width: int) -> Any:
        pixels = np.zeros((self.batch, LINE_HEIGHT, width, 3), np.uint8)
        # For each row: the size at which it goes into the recogniser, and the width of its pixels.
        sizes = np.tile(np.array([LINE_HEIGHT, width, 0], np.int32), (self.batch, 1))
        for row, line in enumerate(lines):
            pixels[row, :, : line.shape[1]] = line
            sizes[row, 1:] = padded_width(line), line.shape[1]
        return self._download(self._run(self._steps_of, pixels, sizes, recurs=self.padding))

    def _heat_of(self, pixels: Any, sizes: Any) -> Any:
        padding = Padding(sizes, pixels.shape[1:3]) if self.padding else None
        return self._detector(_normalised(pixels), padding)[0, 0].float()

    def _steps_of(self, pixels: Any, sizes: Any) -> Any:
        padding = Padding(sizes[:, :2], pixels.shape[1:3]) if self.padding else None
        drawn = torch.arange(pixels.shape[2], device=pixels.device) < sizes[:, 2, None, None, None]
        sure, best = self._recogniser(_normalised(pixels) * drawn, padding).max(dim=2)
        return torch.stack([best.float(), sure.float()], dim=1)

    @contextmanager
    def _computing(self) -> Iterator[None]:
        """On a stream of our own, so that our work does not queue behind a trainer's."""
        with inference(self._place, self._threads, self._precision):
            if self._stream is None:
                yield
            else:
                # Leaving the stream alone would go back to GPU 0, and so start CUDA there too.
                with torch.cuda.device(self._place), torch.cuda.stream(self._stream):
                    yield

    def _run(self, forward: Callable[..., Any], *arrays: NDArray[Any], recurs: bool) -> Any:
        inputs = [torch.from_numpy(array) for array in arrays]
        if self.device == "cuda":
            inputs = [one.pin_memory() for one in inputs]
        inputs = [one.to(self._place, non_blocking=True) for one in inputs]
        return self.graphs.run(forward, inputs) if self.graphs and recurs else forward(*inputs)

    def _download(self, result: Any) -> Any:
        """Start copying a result to the host. Its values are there after `_downloaded`."""
        return result.to("cpu", non_blocking=True, copy=True)  # a graph reuses its output

    def _downloaded(self, started: Sequence[Any]) -> list[NDArray[np.float32]]:
        if self._stream is not None:
            # A blocking event sleeps. Any other wait spins, on a core that another worker needs.
            self._stream.record_event(torch.cuda.Event(blocking=True)).synchronize()
        return [one.numpy().copy() for one in started]

    def _drop_graphs(self) -> bool:
        return bool(self.graphs and self.graphs.give_up("the GPU ran out of memory"))

    def _too_little_memory(self, image: Pixels) -> GlyphgateError:
        height, width = image.shape[:2]
        return too_little_memory(f"the reader looked at {width} x {height} pixels")


def _normalised(pixels: Any) -> Any:
    """BGR from -1 to 1. Channels stay last in memory, which is quicker on any device."""
    return (pixels.flip(3).permute(0, 3, 1, 2).float() - 127.5) * (1 / 127.5)
