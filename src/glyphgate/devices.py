"""Which GPU and how many threads each process gets. Only `torch_gpu` can start CUDA."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from glyphgate.errors import RunError, count

_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's, and any under WSL
_WORKER_MIB = 3072  # what a worker with torch and its networks may hold, on the GPU and off it
_MOST_ON_A_GPU = 16


@dataclass(frozen=True)
class Worker:
    """A process's place among the workers on its machine."""

    index: int = 0
    of: int = 1

    @property
    def threads(self) -> int:
        return max(1, cores() // self.of)


def cores() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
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


def why_not_torch() -> str:
    """Why torch sees no GPU, and the way out."""
    if not find_spec("torch"):
        return "torch is not installed; in a clone of glyphgate run: pip install '.[gpu]'"
    return "torch sees no GPU; install a build of torch for this machine's CUDA driver"


def pin(worker: Worker) -> None:
    """Leave this worker one GPU. It works only before CUDA starts."""
    if worker.of > 1 and (gpus := visible_gpus()):
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[worker.index % len(gpus)]


def auto_workers(asked: str, model: bool, scoring: bool) -> int:
    """`model` says that each worker loads one on its GPU, and `scoring` that it reads there."""
    gpus = {} if asked == "cpu" else _visible()
    if index := asked.partition(":")[2]:
        gpus = dict(list(gpus.items())[int(index) :][:1])
    if model and asked != "cpu" and (gpus or torch_gpu()):
        return len(gpus) or 1
    if not (gpus and scoring):
        return cores()
    import psutil

    told = _asked_of_each_gpu("memory.free", os.environ.get("PATH"))
    free = {
        n: int(found[1]) for n, line in enumerate(told) if (found := re.match(r"(\d+) MiB", line))
    }
    on_each = min([_MOST_ON_A_GPU, *(free[n] // _WORKER_MIB for n in gpus.values() if n in free)])
    in_all = min(cores(), psutil.virtual_memory().available // 2**20 // _WORKER_MIB)
    return max(1, int(min(in_all, len(gpus) * max(1, on_each))))


def choose_device(asked: str) -> str:
    """`cpu`, `cuda`, `cuda:N` or `mps`."""
    if asked == "cpu":
        return "cpu"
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
    return wanted if wanted != "cpu" and torch_gpu() == wanted.partition(":")[0] else "cpu"


def check_device(asked: str, used: str, model: str, advice: str) -> None:
    """A GPU that was asked for must not turn into the CPU unseen."""
    if asked not in ("auto", "cpu") and used == "cpu":
        raise RunError(f"--device {asked}, but {model} ended up on the CPU; {advice}")
