"""Replay a network's few hundred kernels in one launch, for inputs of shapes that recur."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

Forward = Callable[..., Any]


class _Recording(NamedTuple):
    graph: Any
    inputs: list[Any]
    output: Any


class Replayed:
    """`forward`, with the same results. At most `most` shapes are kept, in one pool of memory."""

    def __init__(self, forward: Forward, most: int) -> None:
        self._forward, self._most = forward, most
        self._shapes: OrderedDict[object, _Recording | None] = OrderedDict()

    def __call__(self, *inputs: Any) -> Any:
        key = tuple(one.shape for one in inputs)
        if not inputs[0].is_cuda or not self._most:
            return self._forward(*inputs)
        if key not in self._shapes:  # a shape that comes once is not worth recording
            self._shapes[key] = None
            if len(self._shapes) > self._most:
                self._shapes.popitem(last=False)
            return self._forward(*inputs)
        self._shapes.move_to_end(key)
        if not (recording := self._shapes[key]):
            return self._record(key, inputs)
        for kept, given in zip(recording.inputs, inputs, strict=True):
            kept.copy_(given)
        recording.graph.replay()
        return recording.output.clone()  # the next replay, of any shape, may overwrite it

    def forget(self) -> None:
        """Give the memory back, and record no more."""
        self._shapes.clear()
        self._most = 0

    def _record(self, key: object, inputs: tuple[Any, ...]) -> Any:
        expected = self._forward(*inputs)
        graph, kept = torch.cuda.CUDAGraph(), [one.clone() for one in inputs]
        pool = next((other.graph.pool() for other in self._shapes.values() if other), None)
        with torch.cuda.device(expected.device):
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            try:
                with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
                    output = self._forward(*kept)
                graph.replay()
                same = torch.equal(output, expected)
            except RuntimeError:
                same = False
        if same:
            self._shapes[key] = _Recording(graph, kept, output)
        else:  # a reading must not depend on which shapes came before
            self.forget()
        return expected
