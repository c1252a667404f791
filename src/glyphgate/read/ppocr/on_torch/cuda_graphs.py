"""Replay a network's few hundred kernels in one launch, as a CUDA graph."""

import gc
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import torch

from glyphgate.networks.torch_state import first_line

Forward = Callable[..., Any]


class _Recording(NamedTuple):
    graph: Any
    inputs: list[Any]
    output: Any


class CudaGraphs:
    """The CUDA graphs of one device. All are captured on one stream, and share one memory pool.

    Nothing else runs on that stream, so cuBLAS takes its workspace for it from the graphs' pool
    too. That keeps the workspace safe when `torch.compile` frees the workspaces of the process.

    No graph is ever evicted, so the caller must keep the number of shapes small. A graph gives the
    same bits as the plain calls, so no result depends on whether a graph was used.
    """

    def __init__(self, device: str) -> None:
        self.captures = 0
        self.replays = 0
        self.why_not = ""  # why graphs were given up
        self._recordings: dict[Hashable, _Recording] = {}
        self._pool = torch.cuda.graph_pool_handle()
        # torch has only a few streams of each priority, and hands them out in turn. Trainers rarely
        # ask for this priority, so they are unlikely to be given the same stream.
        self._stream = torch.cuda.Stream(device, priority=-1)

    def run(self, forward: Forward, inputs: Sequence[Any]) -> Any:
        """Return `forward(*inputs)`. The next call, of any shape, may overwrite the result."""
        key = (forward, *(tensor.shape for tensor in inputs))
        recording = self._recordings.get(key)
        if recording:
            for kept, given in zip(recording.inputs, inputs, strict=True):
                kept.copy_(given)
            recording.graph.replay()
            self.replays += 1
            return recording.output
        expected = forward(*inputs)  # this also loads the kernels, which a capture cannot do
        # While a capture lasts, other threads can neither wait for the GPU nor draw random numbers
        # on it. So only the main thread captures, and other threads only replay.
        if not self.why_not and threading.current_thread() is threading.main_thread():
            self._record(key, forward, inputs, expected)
        return expected

    def give_up(self, why: str) -> bool:
        """Drop the graphs and capture no more. Returns whether that frees any memory."""
        had_graphs = bool(self._recordings)
        self._recordings.clear()
        self.why_not = self.why_not or why
        return had_graphs

    def _record(
        self, key: Hashable, forward: Forward, inputs: Sequence[Any], expected: Any
    ) -> None:
        """Capture a graph, and keep it if it gives `expected`. On any failure, give up graphs."""
        try:
            kept = [tensor.clone() for tensor in inputs]
            with torch.cuda.stream(self._stream), _no_garbage_collection():
                graph, output = self._captured(lambda: forward(*kept))
            graph.replay()
            same = torch.equal(output, expected)
        except RuntimeError as error:
            self.give_up(f"a capture failed ({first_line(error):.200})")
            return
        if same:
            self._recordings[key] = _Recording(graph, kept, output)
            self.captures += 1
        else:
            self.give_up("a graph did not give the same bits as the plain calls")

    def _captured(self, work: Callable[[], Any]) -> tuple[Any, Any]:
        """Capture `work`, and return the graph and its output.

        This avoids `torch.cuda.graph`, which waits for the device and empties its caches.
        """
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(self._pool, capture_error_mode="thread_local")
        try:
            output = work()
        except BaseException:
            with suppress(RuntimeError):  # the first error names the cause
                self._end_capture(graph)
            raise
        self._end_capture(graph)
        return graph, output

    def _end_capture(self, graph: Any) -> None:
        try:
            graph.capture_end()
        except RuntimeError:
            self._recover()
            raise

    def _recover(self) -> None:
        """Tell torch that a capture is over, after ending it has failed.

        Otherwise its allocator frees nothing, and its random generator refuses to draw. Only a
        capture that ends well resets the generator.
        """
        device = torch.cuda.current_device()
        with suppress(RuntimeError):  # later releases of torch have done this themselves
            torch._C._cuda_endAllocateToPool(device, self._pool)
            torch._C._cuda_releasePool(device, self._pool)
        with suppress(RuntimeError):
            number = torch.empty(1, device="cuda")
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                number.zero_()
            finally:
                graph.capture_end()


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector. If it destroyed an old graph, that would spoil a capture."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
