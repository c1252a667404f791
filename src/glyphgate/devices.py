"""Decide which GPU and how many threads each process gets.

Only the functions that call torch can start CUDA. The others ask nvidia-smi.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from math import ceil
from pathlib import Path
from typing import NamedTuple

from glyphgate import container
from glyphgate.errors import RunError, count

_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's, and any under WSL
_WORKER_MIB = 3072  # the memory that a worker with torch may use, both on the GPU and in RAM
_READER_MIB = 512  # the memory of a worker that only reads text, on the CPU
_MAX_WORKERS_PER_GPU = 16
_VISIBLE = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class Worker:
    """A worker process: number `index`, from 0, out of `of` workers on its machine."""

    index: int = 0
    of: int = 1

    @property
    def threads(self) -> int:
        return max(1, cores() // self.of)


class _Pin(NamedTuple):
    """The GPU that a worker was assigned."""

    gpu: int  # its index among the GPUs that were visible
    previous: str | None  # the value of CUDA_VISIBLE_DEVICES before the worker was pinned
    hiding: bool  # whether the other GPUs are still hidden from the worker


_pin: _Pin | None = None


def cores() -> int:
    """Return the number of cores that this process may keep busy."""
    if hasattr(os, "sched_getaffinity"):
        allowed = len(os.sched_getaffinity(0)) or 1
    else:
        allowed = os.cpu_count() or 1
    limit = container.cpu_limit()
    return min(allowed, ceil(limit)) if limit else allowed


def _free_mib() -> int:
    import psutil

    free = psutil.virtual_memory().available
    left = container.memory_left()
    return int(free if left is None else min(free, left)) // 2**20


@cache
def _query_gpus(field: str, path: str | None) -> tuple[str, ...]:
    """Return nvidia-smi's value of `field` for each installed GPU. `path` is the PATH to search."""
    program = shutil.which("nvidia-smi", path=path)
    if not program:
        return ()
    command = [program, f"--query-gpu={field}", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):  # the program is there, but no driver answers
        return ()
    return tuple(line.strip() for line in listing.stdout.strip().splitlines())


def _visible() -> dict[str, int | None]:
    """Map each visible GPU's name to its index among those installed, or to None under MIG."""
    installed = _query_gpus("uuid", os.environ.get("PATH"))
    chosen = os.environ.get(_VISIBLE)
    if chosen is None or not installed:
        return {name: index for index, name in enumerate(installed)}
    visible: dict[str, int | None] = {}
    for name in (part.strip() for part in chosen.split(",")):
        matches = [
            index
            for index, uuid in enumerate(installed)
            if (name.isdecimal() and int(name) == index)
            or (name.startswith("GPU-") and uuid.startswith(name))
        ]
        if name.startswith("MIG-"):
            visible[name] = None
        elif len(matches) != 1:
            break  # CUDA also stops at the first name that is not a GPU's, such as -1
        elif matches[0] in visible.values():
            return {}  # CUDA sees no GPU at all if one is named twice
        else:
            visible[name] = matches[0]
    return visible


def visible_gpus() -> list[str]:
    """List the NVIDIA GPUs that this process may use, as `CUDA_VISIBLE_DEVICES` names them."""
    return list(_visible())


def torch_gpu() -> str | None:
    """Return the kind of GPU that torch sees: `cuda` (which includes ROCm), `mps` or None.

    torch is imported only if there are signs of a GPU.
    """
    may_have_gpu = (
        sys.platform == "darwin"
        or visible_gpus()
        or any(Path(driver).exists() for driver in _DRIVERS)
    )
    if not ("torch" in sys.modules or (may_have_gpu and find_spec("torch"))):
        return None
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.mps.is_available() else None


def why_unsupported(device: str) -> str:
    """Explain why torch cannot compute on a CUDA device that it sees. Returns "" if it can.

    Machine code (`sm_86`) also runs on later GPUs of its own generation, and PTX (`compute_86`) on
    all later GPUs. With the suffix `a`, either runs only on the GPU that it names.
    """
    import torch

    targets = []
    for name in torch.cuda.get_arch_list():
        match = re.fullmatch(r"(sm|compute)_(\d+)([a-z]?)", name)
        if match:
            targets.append((match[1], int(match[2]), match[3]))
    if not (targets and torch.cuda.is_available()):  # ROCm's targets have other names
        return ""
    major, minor = torch.cuda.get_device_capability(device)
    capability = 10 * major + minor
    for form, number, suffix in targets:
        if number == capability:
            return ""
        portable = form == "compute" and not suffix
        if number < capability and suffix != "a" and (portable or number >= 10 * major):
            return ""
    return (
        f"torch {torch.__version__} has no code for the {torch.cuda.get_device_name(device)} "
        f"(sm_{capability}); install a build of torch that supports it"
    )


def with_index(device: str) -> str:
    """Turn `cuda` into `cuda:N`. The bare name can mean a different GPU in each thread."""
    import torch

    return f"cuda:{torch.cuda.current_device()}" if device == "cuda" else device


def why_not_torch(asked: str) -> str:
    """Explain why torch would not use the GPU, and how to fix that."""
    if not find_spec("torch"):
        return "torch is not installed; in a clone of glyphgate run: pip install '.[gpu]'"
    if asked != "cpu" and torch_gpu() == "cuda":
        reason = why_unsupported(choose_device(asked))
        if reason:
            return reason
    return "torch sees no GPU; install a build of torch for this machine's CUDA driver"


def pin(worker: Worker) -> None:
    """Assign this worker one GPU, and hide the others. This works only before CUDA starts."""
    global _pin
    if worker.of <= 1:
        return
    gpus = visible_gpus()
    if gpus:
        _pin = _Pin(worker.index % len(gpus), os.environ.get(_VISIBLE), hiding=True)
        os.environ[_VISIBLE] = gpus[_pin.gpu]


def unpin(needed_by: str) -> None:
    """Make every GPU visible to this worker again. `auto` and `cuda` still mean its assigned GPU.

    Workers are pinned before they know their suites, and a suite may name a GPU or need them all.
    If CUDA has already started, this raises a `RunError` that begins with `needed_by`.
    """
    global _pin
    if not (_pin and _pin.hiding):
        return
    if _pin.previous is None:
        del os.environ[_VISIBLE]
    else:
        os.environ[_VISIBLE] = _pin.previous
    torch = sys.modules.get("torch")
    # CUDA reads the variable once. Unlike `torch.cuda.device_count`, this asks CUDA itself.
    if torch and torch.cuda.is_available() and torch._C._cuda_getDeviceCount() < len(_visible()):
        raise RunError(
            f"{needed_by}, but a test module has started CUDA while this worker saw only one GPU; "
            "use torch.cuda in fixtures and tests alone, or run with -n 1"
        )
    _pin = _pin._replace(hiding=False)


def auto_workers(asked: str, model: bool, scoring: bool) -> int:
    """Return how many workers the cores, the GPUs and the free memory can support.

    `asked` is the --device option. `model` says that each worker loads a generator's model on its
    GPU, and `scoring` that each reads its outputs there.
    """
    gpus = {} if asked == "cpu" else _visible()
    index = asked.partition(":")[2]
    if index:
        gpus = dict(list(gpus.items())[int(index) :][:1])
    if model and asked != "cpu" and (gpus or torch_gpu()):
        useful = len(gpus)
    elif gpus and scoring:
        useful = min(cores(), len(gpus) * _workers_per_gpu(gpus.values()))
    else:
        useful = cores()
    mib_per_worker = _WORKER_MIB if model or (gpus and scoring) else _READER_MIB
    return max(1, min(useful, _free_mib() // mib_per_worker))


def _workers_per_gpu(indices: Iterable[int | None]) -> int:
    """Return how many workers fit on whichever of these GPUs has the least free memory."""
    free_mib = {}
    for index, line in enumerate(_query_gpus("memory.free", os.environ.get("PATH"))):
        match = re.match(r"(\d+) MiB", line)
        if match:
            free_mib[index] = int(match[1])
    capacities = [free_mib[index] // _WORKER_MIB for index in indices if index in free_mib]
    return max(1, min([_MAX_WORKERS_PER_GPU, *capacities]))


def choose_device(asked: str) -> str:
    """Resolve --device to `cpu`, `cuda`, `cuda:N` or `mps`. A missing GPU is a `RunError`."""
    if asked == "cpu":
        return "cpu"
    if asked in ("auto", "cuda") and _pin and not _pin.hiding:
        return f"cuda:{_pin.gpu}"
    gpus = visible_gpus()
    kind, _, index = asked.partition(":")
    available = "cuda" if gpus else torch_gpu()
    if asked == "auto":
        return available or "cpu"
    if available != kind:
        raise RunError(
            f"--device {asked}: no GPU is visible; see nvidia-smi and CUDA_VISIBLE_DEVICES"
        )
    if gpus and int(index or 0) >= len(gpus):
        raise RunError(f"--device {asked}: only {count(len(gpus), 'GPU')} can be seen, from cuda:0")
    return asked


def torch_device(asked: str) -> str:
    """Like `choose_device`, but return `cpu` if the installed torch cannot use that device."""
    wanted = choose_device(asked)
    kind = wanted.partition(":")[0]
    if kind == "cpu" or torch_gpu() != kind or (kind == "cuda" and why_unsupported(wanted)):
        return "cpu"
    return with_index(wanted)


def generator_device(asked: str) -> tuple[str, list[str]]:
    """Return the device for a Python generator, with a remark if torch cannot use the GPU."""
    device = choose_device(asked)
    if device.startswith("cuda") and find_spec("torch"):
        reason = why_unsupported(device)
        if reason:
            check_device(asked, "cpu", "the generator", reason)
            return "cpu", [idle_gpu_remark("the generator ran", reason)]
    return device, []


def idle_gpu_remark(what: str, why: str) -> str:
    """Word the remark that work ran on the CPU under `--device auto`, although there is a GPU."""
    return f"There is a GPU, but {what} on the CPU: {why}"


def check_device(asked: str, used: str, model: str, advice: str) -> None:
    """Raise a `RunError` if the user asked for a GPU and `model` fell back to the CPU."""
    if asked not in ("auto", "cpu") and used == "cpu":
        raise RunError(f"--device {asked}, but {model} ended up on the CPU; {advice}")
