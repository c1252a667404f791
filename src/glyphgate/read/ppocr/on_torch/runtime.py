"""Run PP-OCR's two networks on torch.

Pixels go to the device as bytes, and the recogniser sends back only each step's best class.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError
from glyphgate.networks.torch_state import inference, too_little_memory
from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.networks import END_PADDING, Heat, Steps, padded_width
from glyphgate.read.ppocr.on_torch.cuda_graphs import CudaGraphs
from glyphgate.read.ppocr.on_torch.graph import Graph
from glyphgate.read.ppocr.on_torch.padding import Padding

Size = tuple[int, int]  # height and width

# On a GPU every input is padded to the first of these that holds it, since each new shape needs
# its kernels chosen and its graph captured. A view that fits none runs at its own size.
VIEW_SIZES = ((256, 256), (384, 640), (640, 640), (1024, 1024), (1280, 1280), (2048, 2048))
LINE_WIDTHS = (320, 640, 1024, 1280, 1600, 2400, 4800)
_GPU_BATCH = 4  # lines; a batch is always filled up, so that the same kernels run every time


class TorchRuntime:
    """The torch runtime. `files` are the ONNX files of the detector and the recogniser."""

    threads = 1

    def __init__(
        self, files: Sequence[Path], device: str, threads: int | None, precision: str
    ) -> None:
        self.device = torch.device(device).type
        self._torch_device = device  # with the GPU's index, such as "cuda:1"
        self._threads = threads
        self._precision = precision
        self.padding = self.device != "cpu"  # whether inputs are padded to a few fixed sizes
        self.batch = _GPU_BATCH if self.padding else 1
        self.graphs: CudaGraphs | None = None
        self._stream: Any = None
        with inference(device, threads):
            self._detector, self._recogniser = (Graph(file, device) for file in files)
        if self.device == "cuda":
            self.graphs = CudaGraphs(device)
            self._stream = torch.cuda.Stream(device)
            self._stream.wait_stream(torch.cuda.current_stream(device))  # until the weights arrive

    @property
    def execution(self) -> str:
        if not self.graphs:
            return ""
        if self.graphs.captures and not self.graphs.why_not:
            return "with CUDA graphs"
        why_not = self.graphs.why_not or "they were loaded outside the main thread"
        return f"without CUDA graphs, as {why_not}"

    def check_padding(self) -> None:
        """Turn padding off if it changes the results, as it may for networks of another design."""
        if not self.padding:
            return
        line = np.full((96, 352, 3), 255, np.uint8)
        cv2.putText(line, "2748 5936", (8, 64), cv2.FONT_HERSHEY_DUPLEX, 1.8, (0, 0, 0), 2)

        def outputs(padding: bool) -> NDArray[np.float32]:
            self.padding = padding
            ((_, probabilities),) = self.classify([line[24:72]])
            return np.concatenate([self.detect(line).ravel(), probabilities])

        expected = outputs(padding=False)
        tolerance = 0.05 if self._precision == "fp16" else 1e-3
        try:
            self.padding = np.allclose(outputs(padding=True), expected, rtol=0, atol=tolerance)
        except (RuntimeError, ValueError):
            self.padding = False
        if not self.padding and self.graphs:
            self.graphs.give_up("padding changes what these networks give")

    def warm_up(self, line_heights: Collection[int]) -> None:
        if not (self.graphs and self.padding):
            return
        try:
            with self._computing():
                # The largest come first, so that the others fit in the memory that those took.
                for size in reversed(VIEW_SIZES):
                    self._detect(np.zeros((*size, 3), np.uint8))
                widths = [width - END_PADDING for width in LINE_WIDTHS]
                sizes = sorted(product(line_heights, widths), reverse=True)
                self._classify([np.zeros((*size, 3), np.uint8) for size in sizes])
        except torch.OutOfMemoryError:  # the caller's pictures may well be smaller
            self._drop_graphs()

    def detect(self, image: Pixels) -> Heat:
        """Run the detector. If memory runs out, drop the CUDA graphs and try again."""
        while True:
            try:
                with self._computing():
                    return self._detect(image)
            except torch.OutOfMemoryError as error:
                if not self._drop_graphs():
                    raise self._too_little_memory(image) from error

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        """Run the recogniser. If memory runs out, drop the CUDA graphs and then halve the batch."""
        if not lines:
            return []
        while True:
            try:
                with self._computing():
                    return self._classify(lines)
            except torch.OutOfMemoryError as error:
                if self._drop_graphs():
                    continue
                if self.batch == 1:
                    raise self._too_little_memory(max(lines, key=padded_width)) from error
                self.batch //= 2

    def _detect(self, image: Pixels) -> Heat:
        height, width = image.shape[:2]
        padded_size = _view_size_for(height, width) if self.padding else None
        pixels = np.zeros((1, *(padded_size or (height, width)), 3), np.uint8)
        pixels[0, :height, :width] = image
        sizes = np.array([(height, width)], np.int32)
        heat = self._run(self._heat_of, pixels, sizes, shape_recurs=padded_size is not None)
        (downloaded,) = self._finish_downloads([self._start_download(heat[:height, :width])])
        return downloaded

    def _classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        batches = self._batches(lines)
        # Nothing waits until all are started, so the next batch is packed while the last one runs.
        started = [
            self._start_batch([lines[n] for n in indices], width) for width, indices in batches
        ]
        steps: dict[int, Steps] = {}
        for (width, indices), rows in zip(batches, self._finish_downloads(started), strict=True):
            # A batch that was filled up has more rows than lines.
            for index, (classes, probabilities) in zip(indices, rows, strict=False):
                length = len(classes) * padded_width(lines[index]) // width
                steps[index] = classes[:length].astype(np.int64), probabilities[:length]
        return [steps[index] for index in range(len(lines))]

    def _batches(self, lines: Sequence[Pixels]) -> list[tuple[int, list[int]]]:
        """Group lines by the size at which they run. Return each batch's width and indices."""
        by_size: dict[Size, list[int]] = {}
        for index, line in enumerate(lines):
            width = padded_width(line)
            if self.padding:
                width = next(fixed for fixed in LINE_WIDTHS if width <= fixed)
            by_size.setdefault((len(line), width), []).append(index)
        return [
            (width, indices[start : start + self.batch])
            for (_, width), indices in by_size.items()
            for start in range(0, len(indices), self.batch)
        ]

    def _start_batch(self, lines: Sequence[Pixels], width: int) -> Any:
        """Start the recogniser on one batch. Pass the result to `_finish_downloads`."""
        height = len(lines[0])
        pixels = np.zeros((self.batch, height, width, 3), np.uint8)
        # For each row: the size at which it goes into the recogniser, and the width of its pixels.
        sizes = np.tile(np.array([height, width, 0], np.int32), (self.batch, 1))
        for row, line in enumerate(lines):
            pixels[row, :, : line.shape[1]] = line
            sizes[row, 1:] = padded_width(line), line.shape[1]
        steps = self._run(self._steps_of, pixels, sizes, shape_recurs=self.padding)
        return self._start_download(steps)

    def _heat_of(self, pixels: Any, sizes: Any) -> Any:
        padding = Padding(sizes, pixels.shape[1:3]) if self.padding else None
        return self._detector(_normalised(pixels), padding)[0, 0].float()

    def _steps_of(self, pixels: Any, sizes: Any) -> Any:
        padding = Padding(sizes[:, :2], pixels.shape[1:3]) if self.padding else None
        drawn = torch.arange(pixels.shape[2], device=pixels.device) < sizes[:, 2, None, None, None]
        probabilities, classes = self._recogniser(_normalised(pixels) * drawn, padding).max(dim=2)
        return torch.stack([classes.float(), probabilities.float()], dim=1)

    @contextmanager
    def _computing(self) -> Iterator[None]:
        """Compute on a stream of our own, so that our work does not queue behind a trainer's."""
        with inference(self._torch_device, self._threads, self._precision):
            if self._stream is None:
                yield
            else:
                # Set the device too. Otherwise leaving the stream goes back to GPU 0, and so
                # starts CUDA there.
                with torch.cuda.device(self._torch_device), torch.cuda.stream(self._stream):
                    yield

    def _run(self, forward: Callable[..., Any], *arrays: NDArray[Any], shape_recurs: bool) -> Any:
        """Upload the arrays and call `forward`, through a CUDA graph if their shape will recur."""
        inputs = [torch.from_numpy(array) for array in arrays]
        if self.device == "cuda":
            inputs = [tensor.pin_memory() for tensor in inputs]
        inputs = [tensor.to(self._torch_device, non_blocking=True) for tensor in inputs]
        if self.graphs and shape_recurs:
            return self.graphs.run(forward, inputs)
        return forward(*inputs)

    def _start_download(self, result: Any) -> Any:
        """Start copying a result to the host. Its values are there after `_finish_downloads`."""
        return result.to("cpu", non_blocking=True, copy=True)  # a graph reuses its output

    def _finish_downloads(self, started: Sequence[Any]) -> list[NDArray[np.float32]]:
        if self._stream is not None:
            # A blocking event sleeps. Any other wait spins, on a core that another worker needs.
            self._stream.record_event(torch.cuda.Event(blocking=True)).synchronize()
        return [tensor.numpy().copy() for tensor in started]

    def _drop_graphs(self) -> bool:
        """Give up CUDA graphs for lack of memory. Returns whether that freed any."""
        return bool(self.graphs and self.graphs.give_up("the GPU ran out of memory"))

    def _too_little_memory(self, image: Pixels) -> GlyphgateError:
        height, width = image.shape[:2]
        return too_little_memory(f"the reader looked at {width} x {height} pixels")


def _view_size_for(height: int, width: int) -> Size | None:
    """Return the first of `VIEW_SIZES` that holds an image, or None if none does."""
    for size in VIEW_SIZES:
        if height <= size[0] and width <= size[1]:
            return size
    return None


def _normalised(pixels: Any) -> Any:
    """Convert RGB bytes to BGR from -1 to 1. Channels stay last in memory, which is quicker."""
    return (pixels.flip(3).permute(0, 3, 1, 2).float() - 127.5) * (1 / 127.5)
