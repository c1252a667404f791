"""torch's global settings, which are ours only for a block: the caller's model keeps its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch


@contextmanager
def inference(device: str, threads: int | None, precision: str = "fp32") -> Iterator[None]:
    """Compute at `precision`, whatever the caller chose. Only what differs is touched."""
    kind, backends = torch.device(device).type, torch.backends
    chosen = (
        (backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn)
        if kind == "cuda"
        else (backends.mkldnn.matmul, backends.mkldnn.conv, backends.mkldnn.rnn)
    )
    wanted = "tf32" if precision == "tf32" else "ieee"
    with ExitStack() as stack:
        for backend in chosen:
            if (before := backend.fp32_precision).replace("none", "ieee") != wanted:
                stack.callback(setattr, backend, "fp32_precision", before)
                backend.fp32_precision = wanted
        if kind == "cuda" and backends.cudnn.benchmark:  # the kernels would depend on timings
            stack.callback(setattr, backends.cudnn, "benchmark", True)
            backends.cudnn.benchmark = False
        if threads and threads != torch.get_num_threads():
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        # Without autocast's cache of weights, which a CUDA graph would outlive.
        half = torch.autocast(kind, torch.float16, precision == "fp16", cache_enabled=False)
        with torch.inference_mode(), half:
            yield


@contextmanager
def building() -> Iterator[None]:
    """Building a network draws random numbers, in the default type and on the default device."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            yield
    finally:
        torch.set_default_dtype(before)
