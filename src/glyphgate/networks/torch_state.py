"""Build and run torch networks inside a process whose torch settings may belong to a trainer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from glyphgate.errors import GlyphgateError, RunError
from glyphgate.networks.torch_arithmetic import Arithmetic, lowered_kinds

# Only torch's allocator raises OutOfMemoryError. The driver, cuBLAS and cuDNN use these words.
_NO_MEMORY = ("out of memory", "_ALLOC_FAILED", "_ALLOCATION_FAILED")


@contextmanager
def inference(device: str, threads: int | None, precision: str = "fp32") -> Iterator[None]:
    """Compute at `precision` and without gradients, whatever the caller has chosen.

    All of this applies to the calling thread alone, except for `threads`, which must be None in
    another program's process. Any lack of GPU memory is raised as `torch.OutOfMemoryError`. Any
    other fault of the GPU is a `RunError`, since CUDA then fails every later call too.
    """
    kind = torch.device(device).type
    with ExitStack() as stack:
        if threads and threads != torch.get_num_threads():
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        # A CUDA graph that is captured in inference mode breaks the process's later captures.
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.no_grad())
        autocasting = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
        if precision == "fp16" or autocasting:
            stack.enter_context(_autocast(kind, enabled=precision == "fp16"))
        if kind == "cuda" or lowered_kinds(kind):
            stack.enter_context(Arithmetic(kind, precision))
        stack.enter_context(_gpu_faults(device))
        yield


@contextmanager
def _autocast(kind: str, enabled: bool) -> Iterator[None]:
    """Turn autocast on or off, without emptying the caller's cache of cast weights.

    torch empties that cache on leaving the outermost autocast, so this one is counted as nested.
    """
    torch.autocast_increment_nesting()
    try:
        with torch.autocast(kind, torch.float16, enabled, cache_enabled=False):
            yield
    finally:
        torch.autocast_decrement_nesting()


@contextmanager
def _gpu_faults(device: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        if any(words in str(error) for words in _NO_MEMORY):
            raise torch.OutOfMemoryError(first_line(error)) from error
        if isinstance(error, torch.AcceleratorError):
            raise RunError(
                f"the GPU ({device}) has failed: {first_line(error)}. Check it with glyphgate "
                "doctor, or use --device cpu"
            ) from error
        raise


def too_little_memory(work: str) -> GlyphgateError:
    """Make the error for running out of GPU memory when the batch cannot be made any smaller."""
    return GlyphgateError(
        f"the GPU ran out of memory while {work}; free some, start fewer workers on it, "
        "or choose another device"
    )


def first_line(error: BaseException) -> str:
    """Return torch's error message without the debugging advice that follows it."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def building() -> Iterator[None]:
    """Build networks in float32 on the CPU, and leave the caller's random state unchanged.

    Building a network draws random numbers, and uses torch's default type and default device.
    """
    with ExitStack() as stack:
        default = torch.get_default_dtype()
        if default != torch.float32:
            stack.callback(torch.set_default_dtype, default)
            torch.set_default_dtype(torch.float32)
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            yield
