"""Stand-ins for the parts of torch.cuda that choose a GPU and capture graphs. Tensors stay here."""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from glyphgate.read.ppocr.on_torch.cuda_graphs import CudaGraphs


def install_gpu(monkeypatch, capability=(7, 0), built=("sm_75", "sm_80", "sm_90", "compute_120")):
    """By default a V100, beside a build of torch that has no code for it."""
    answers = {
        "is_available": True,
        "current_device": 0,
        "get_arch_list": list(built),
        "get_device_capability": capability,
        "get_device_name": "Tesla V100",
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)


class Tape(TorchDispatchMode):
    """As a CUDA graph does, it repeats the kernels on the same memory, and runs no Python."""

    def __init__(self, cuda):
        super().__init__()
        self.cuda, self.steps = cuda, []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        self.steps.append((operator, args, kwargs or {}, result))
        return result

    def capture_begin(self, pool=None, capture_error_mode="global"):
        self.cuda.captures.append((self.cuda.current, pool, capture_error_mode))
        self.cuda.capturing = True
        self.__enter__()

    def capture_end(self):
        self.__exit__(None, None, None)
        if self.cuda.end_fails:
            self.cuda.end_fails = False
            raise torch.AcceleratorError("CUDA error: the capture was invalidated\nAdvice follows")
        self.cuda.capturing = False

    def replay(self):
        for operator, args, kwargs, result in self.steps:
            fresh = operator(*args, **kwargs)
            if not operator.is_view:
                for old, new in zip(tree_leaves(result), tree_leaves(fresh), strict=True):
                    tree_map_only(torch.Tensor, lambda one, new=new: one.copy_(new), old)


class Cuda:
    """Notes what is asked of CUDA. Emptying its cache or waiting for the whole device fails."""

    def __init__(self, monkeypatch):
        self.captures, self.current, self.pools_ended = [], "default", []
        self.end_fails = self.capturing = False
        cuda, empty = torch.cuda, torch.empty
        monkeypatch.setattr(cuda, "CUDAGraph", lambda: Tape(self))
        monkeypatch.setattr(cuda, "graph_pool_handle", object)
        monkeypatch.setattr(cuda, "Stream", lambda device, priority: object())
        monkeypatch.setattr(cuda, "stream", self._stream)
        monkeypatch.setattr(cuda, "device", nullcontext)
        monkeypatch.setattr(cuda, "Event", lambda blocking: None)
        monkeypatch.setattr(cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch, "empty", lambda *size, device=None, **more: empty(*size, **more))
        for name in ("empty_cache", "synchronize", "graph"):
            monkeypatch.setattr(cuda, name, None)
        for name, stand_in in (
            ("_cuda_endAllocateToPool", lambda device, pool: self.pools_ended.append(pool)),
            ("_cuda_releasePool", lambda device, pool: None),
        ):
            monkeypatch.setattr(torch._C, name, stand_in, raising=False)

    @contextmanager
    def _stream(self, stream):
        before, self.current = self.current, stream
        try:
            yield
        finally:
            self.current = before

    def adopt(self, runtime):
        """Have a runtime on the CPU pad, batch and capture as it does on a GPU."""
        done = SimpleNamespace(synchronize=lambda: None)
        runtime._stream = SimpleNamespace(record_event=lambda event: done)
        runtime.graphs, runtime.padding, runtime.batch = CudaGraphs("cpu"), True, 2
        return runtime
