"""Which worker gets which GPU. A script stands in for nvidia-smi; no GPU is used."""

import os
from pathlib import Path

import pytest
from support import WORDS, jsonl, run, signs

MODEL = """
import os
from pathlib import Path
import numpy as np

SEEN = os.environ.get("CUDA_VISIBLE_DEVICES")  # at import, before a model could start CUDA

def generate(request):
    Path(f"gpu {SEEN} {request.device} {os.environ['PYTEST_XDIST_WORKER']}").touch()
    return np.zeros((32, 32, 3))
"""


@pytest.fixture
def three_gpus(monkeypatch):
    (script := Path("bin/nvidia-smi")).parent.mkdir()
    script.write_text("#!/bin/sh\necho GPU-a; echo GPU-b; echo GPU-c\n")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent.absolute()), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.usefixtures("three_gpus")
@pytest.mark.parametrize(
    ("visible", "workers", "expected"),
    [(None, "auto", ["GPU-a", "GPU-b", "GPU-c"]), ("2,0", "3", ["2", "0", "2"])],
)
def test_workers_spread_over_the_visible_gpus(visible, workers, expected, monkeypatch):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    Path("model.py").write_text(MODEL)
    manifest = jsonl("m.jsonl", ({"id": word, "text": word} for word in WORDS))
    run(manifest, "--generator=python:model.py:generate", "-n", workers).exits(0)
    seen = {path.name for path in Path().glob("gpu *")}
    assert seen == {f"gpu {gpu} cuda gw{n}" for n, gpu in enumerate(expected)}


@pytest.mark.usefixtures("three_gpus")
def test_cuda_that_ends_up_on_the_cpu_is_an_error():
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("onnxruntime-gpu is installed")
    run(signs(), "--device=cuda").exits(2, "ended up on the CPU", "onnxruntime-gpu")


def test_cuda_without_a_gpu_is_an_error(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    run(signs(), "--device=cuda").exits(2, "no GPU is visible")
