"""Which GPU and how many threads each process gets. Nothing here starts CUDA."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from typing import Literal

from glyphgate.errors import RunError


@dataclass(frozen=True)
class Worker:
    """A process's place among the workers on its machine."""

    index: int = 0
    of: int = 1

    @property
    def threads(self) -> int:
        return max(1, cores() // self.of)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _installed_gpus() -> tuple[str, ...]:
    if not (program := shutil.which("nvidia-smi")):
        return ()
    command = [program, "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):  # the program is there, but no driver answers
        return ()
    return tuple(listing.stdout.split())


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as `CUDA_VISIBLE_DEVICES` would name them."""
    installed = _installed_gpus()
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None or not installed:
        return list(installed)
    visible = []
    for name in (part.strip() for part in chosen.split(",")):
        if not (name.startswith(("GPU-", "MIG-")) or name.isdigit()):
            break  # CUDA, too, stops at the first name that is none, such as -1
        visible.append(name)
    return visible


def pin(worker: Worker) -> None:
    """Leave this worker one GPU. It works only before CUDA starts."""
    if worker.of > 1 and (gpus := visible_gpus()):
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[worker.index % len(gpus)]


def auto_workers(asked: str) -> int:
    """One worker for each GPU, or else for each core."""
    return (asked != "cpu" and len(visible_gpus())) or cores()


def choose_device(asked: str) -> Literal["cpu", "cuda"]:
    if asked != "cpu" and visible_gpus():
        return "cuda"
    if asked == "cuda":
        raise RunError("--device cuda: no GPU is visible; see nvidia-smi and CUDA_VISIBLE_DEVICES")
    return "cpu"


def check_device(asked: str, used: str, model: str, advice: str) -> None:
    if asked == "cuda" and used != "cuda":
        raise RunError(f"--device cuda, but {model} ended up on the CPU; {advice}")
