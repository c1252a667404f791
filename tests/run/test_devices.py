"""Which worker gets which GPU. A script stands in for nvidia-smi; no GPU is used."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import WORDS, jsonl, run, signs

from glyphgate import Evaluator, GlyphgateError, devices
from glyphgate.run.workers import workers_for
from glyphgate.suite.settings import Settings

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
    script.write_text(
        "#!/bin/sh\ncase $1 in *uuid) echo GPU-a; echo GPU-b; echo GPU-c;;\n"
        "*) echo 80000 MiB; echo 80000 MiB; echo 7000 MiB;; esac\n"
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent.absolute()), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.usefixtures("three_gpus")
@pytest.mark.parametrize(
    ("visible", "workers", "expected"),
    [
        (None, "auto", ["GPU-a", "GPU-b", "GPU-c"]),
        pytest.param("2,0", "3", ["2", "0", "2"], marks=pytest.mark.full),
    ],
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


@pytest.mark.usefixtures("three_gpus")
@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ("0,1,2,3,4", ["0", "1", "2"]),
        ("5", []),
        ("2,7,0", ["2"]),
        ("1,-1,0", ["1"]),
        ("0,0", []),
        ("GPU-c,GPU-z,GPU-a", ["GPU-c"]),
        ("GPU-", []),
        ("MIG-1", ["MIG-1"]),
    ],
)
def test_visible_gpus_follow_cudas_rules(chosen, expected, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    assert devices.visible_gpus() == expected


@pytest.mark.usefixtures("three_gpus")
@pytest.mark.parametrize(
    ("visible", "gibibytes", "settings", "expected"),
    [
        ("0", 128, {}, 16),
        ("0", 128, {"generator": "openai:http://127.0.0.1/v1"}, 16),
        ("0", 12, {}, 4),
        ("0,2", 128, {}, 4),
        ("0,1", 128, {}, 24),
        ("0,1", 128, {"device": "cuda:1"}, 16),
        ("0,1", 128, {"generator": "diffusers:model"}, 2),
        ("0", 12, {"device": "cpu"}, 24),
        ("0", 12, {"runtime": "onnxruntime"}, 24),
    ],
)
def test_auto_fills_the_machine(visible, gibibytes, settings, expected, monkeypatch):
    pytest.importorskip("onnx")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(devices, "cores", lambda: 24)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=gibibytes << 30))
    monkeypatch.setattr("glyphgate.observe.engines.runtimes.torch_gpu", lambda: "cuda")
    assert workers_for(Settings(**settings)) == expected


@pytest.mark.usefixtures("three_gpus")
def test_an_idle_gpu_is_explained_and_an_absent_one_is_refused():
    done = run(signs(), "--runtime=onnxruntime").exits(0, "read by rapidocr on cpu (onnxruntime)")
    assert "There is a GPU, but the text was read on the CPU: --runtime" in done.text
    with pytest.raises(GlyphgateError, match="cuda:3: only 3 GPUs"):
        Evaluator(device="cuda:3")
