"""Which GPU and how many threads each process gets. Only what asks torch can start CUDA."""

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
_WORKER_MIB = 3072  # what a worker with torch and its networks may hold, on the GPU and off it
_READER_MIB = 512  # and one that only reads, on the CPU
_MOST_ON_A_GPU = 16
_VISIBLE = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class Worker:
    """A process's place among the workers on its machine."""

    index: int = 0
    of: int = 1

    @property
    def threads(self) -> int:
        return max(1, cores() // self.of)


class _Pin(NamedTuple):
    own: int  # the place of the worker's GPU among those that were visible
    visible: str | None  # the variable as it was before
    hiding: bool  # whether the other GPUs are hidden from it


_pin: _Pin | None = None


def cores() -> int:
    """How many this process may keep busy."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = container.cpu_limit()
    return min(allowed or 1, ceil(limit)) if limit else allowed or 1


def _free_mib() -> int:
    import psutil

    free, left = psutil.virtual_memory().available, container.memory_left()
    return int(free if left is None else min(free, left)) // 2**20


@cache
def _asked_of_each_gpu(field: str, path: str | None) -> tuple[str, ...]:
    if not (program := shutil.which("nvidia-smi", path=path)):
        return ()
    command = [program, f"--query-gpu={field}", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):  # the program is there, but no driver answers
        return ()
    return tuple(line.strip() for line in listing.stdout.strip().splitlines())


def _visible() -> dict[str, int | None]:
    """Each name with its place among the installed GPUs, which a MIG instance has not."""
    installed = _asked_of_each_gpu("uuid", os.environ.get("PATH"))
    chosen = os.environ.get(_VISIBLE)
    if chosen is None or not installed:
        return {name: place for place, name in enumerate(installed)}
    visible: dict[str, int | None] = {}
    for name in (part.strip() for part in chosen.split(",")):
        fitting = [
            place
            for place, uuid in enumerate(installed)
            if (name.isdecimal() and int(name) == place)
            or (name[:4] == "GPU-" and uuid.startswith(name))
        ]
        if name.startswith("MIG-"):
            visible[name] = None
        elif len(fitting) != 1:
            break  # CUDA, too, stops at the first name that is no GPU's, such as -1
        elif fitting[0] in visible.values():
            return {}  # and it sees none if one is named twice
        else:
            visible[name] = fitting[0]
    return visible


def visible_gpus() -> list[str]:
    """The NVIDIA GPUs that this process may use, as `CUDA_VISIBLE_DEVICES` would name them."""
    return list(_visible())


def torch_gpu() -> str | None:
    """`cuda`, which includes ROCm, or `mps`. torch is imported only where there may be one."""
    hinted = sys.platform == "darwin" or visible_gpus() or any(Path(d).exists() for d in _DRIVERS)
    if not ("torch" in sys.modules or (hinted and find_spec("torch"))):
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else None


def missing_code(device: str) -> str:
    """Why torch cannot compute on a CUDA device that it sees, or nothing if it can.

    Machine code (`sm_86`) serves later GPUs of its own generation, and PTX (`compute_86`) all later
    ones. A suffix of `a` ties either to that one GPU.
    """
    import torch

    listed = (re.fullmatch(r"(sm|compute)_(\d+)([a-z]?)", n) for n in torch.cuda.get_arch_list())
    built = [(found[1], int(found[2]), found[3]) for found in listed if found]
    if not (built and torch.cuda.is_available()):  # ROCm's names are others
        return ""
    major, minor = torch.cuda.get_device_capability(device)
    own = 10 * major + minor
    for form, number, suffix in built:
        portable = form == "compute" and not suffix
        if number == own or (number < own and suffix != "a" and (portable or number >= 10 * major)):
            return ""
    return (
        f"torch {torch.__version__} has no code for the {torch.cuda.get_device_name(device)} "
        f"(sm_{own}); install a build of torch that supports it"
    )


def with_index(device: str) -> str:
    """`cuda` as `cuda:N`. Which GPU the bare name means differs between a trainer's threads."""
    import torch

    return f"cuda:{torch.cuda.current_device()}" if device == "cuda" else device


def why_not_torch(asked: str) -> str:
    """Why torch does not use the GPU, if it does not, and the way out."""
    if not find_spec("torch"):
        return "torch is not installed; in a clone of glyphgate run: pip install '.[gpu]'"
    if asked != "cpu" and torch_gpu() == "cuda" and (why := missing_code(choose_device(asked))):
        return why
    return "torch sees no GPU; install a build of torch for this machine's CUDA driver"


def pin(worker: Worker) -> None:
    """Leave this worker one GPU. It works only before CUDA starts."""
    global _pin
    if worker.of > 1 and (gpus := visible_gpus()):
        _pin = _Pin(worker.index % len(gpus), os.environ.get(_VISIBLE), hiding=True)
        os.environ[_VISIBLE] = gpus[_pin.own]


def unpin(needed_by: str) -> None:
    """Show this worker every GPU again. Its own stays the one that `auto` and `cuda` stand for.

    Workers are pinned before they know their suites, of which one may name a GPU or need them all.
    """
    global _pin
    if not (_pin and _pin.hiding):
        return
    if _pin.visible is None:
        del os.environ[_VISIBLE]
    else:
        os.environ[_VISIBLE] = _pin.visible
    torch = sys.modules.get("torch")
    # CUDA reads the variable once. Unlike `torch.cuda.device_count`, this asks CUDA itself.
    if torch and torch.cuda.is_available() and torch._C._cuda_getDeviceCount() < len(_visible()):
        raise RunError(
            f"{needed_by}, but a test module has started CUDA while this worker saw only one GPU; "
            "use torch.cuda in fixtures and tests alone, or run with -n 1"
        )
    _pin = _pin._replace(hiding=False)


def auto_workers(asked: str, model: bool, scoring: bool) -> int:
    """`model` says that each worker loads one on its GPU, and `scoring` that it reads there."""
    gpus = {} if asked == "cpu" else _visible()
    if index := asked.partition(":")[2]:
        gpus = dict(list(gpus.items())[int(index) :][:1])
    if model and asked != "cpu" and (gpus or torch_gpu()):
        useful = len(gpus)
    elif gpus and scoring:
        useful = min(cores(), len(gpus) * _room_on_each(gpus.values()))
    else:
        useful = cores()
    each = _WORKER_MIB if model or (gpus and scoring) else _READER_MIB
    return max(1, min(useful, _free_mib() // each))


def _room_on_each(places: Iterable[int | None]) -> int:
    """For how many workers the fullest of some GPUs has memory."""
    told = _asked_of_each_gpu("memory.free", os.environ.get("PATH"))
    free = {
        n: int(found[1]) for n, line in enumerate(told) if (found := re.match(r"(\d+) MiB", line))
    }
    return max(1, min([_MOST_ON_A_GPU, *(free[n] // _WORKER_MIB for n in places if n in free)]))


def choose_device(asked: str) -> str:
    """`cpu`, `cuda`, `cuda:N` or `mps`."""
    if asked == "cpu":
        return "cpu"
    if asked in ("auto", "cuda") and _pin and not _pin.hiding:
        return f"cuda:{_pin.own}"
    gpus = visible_gpus()
    kind, _, index = asked.partition(":")
    found = "cuda" if gpus else torch_gpu()
    if asked == "auto":
        return found or "cpu"
    if found != kind:
        raise RunError(
            f"--device {asked}: no GPU is visible; see nvidia-smi and CUDA_VISIBLE_DEVICES"
        )
    if gpus and int(index or 0) >= len(gpus):
        raise RunError(f"--device {asked}: only {count(len(gpus), 'GPU')} can be seen, from cuda:0")
    return asked


def torch_device(asked: str) -> str:
    """The same, as far as the installed torch can go there."""
    wanted = choose_device(asked)
    kind = wanted.partition(":")[0]
    if kind == "cpu" or torch_gpu() != kind or (kind == "cuda" and missing_code(wanted)):
        return "cpu"
    return with_index(wanted)


def generator_device(asked: str) -> tuple[str, list[str]]:
    """The device for a Python generator, and a remark if torch would fail on the GPU."""
    device = choose_device(asked)
    if device.startswith("cuda") and find_spec("torch") and (why := missing_code(device)):
        check_device(asked, "cpu", "the generator", why)
        return "cpu", [idle_gpu("the generator ran", why)]
    return device, []


def idle_gpu(what: str, why: str) -> str:
    """The remark on work that `auto` has left to the CPU."""
    return f"There is a GPU, but {what} on the CPU: {why}"


def check_device(asked: str, used: str, model: str, advice: str) -> None:
    """A GPU that was asked for must not turn into the CPU unseen."""
    if asked not in ("auto", "cpu") and used == "cpu":
        raise RunError(f"--device {asked}, but {model} ended up on the CPU; {advice}")
