"""Which worker gets which GPU. A script stands in for nvidia-smi; no GPU is used."""

import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import warm
from support import WORDS, Done, assert_says, jsonl, picture, run, scores, signs

from glyphgate import Evaluator, GlyphgateError, devices
from glyphgate.run.workers import provide_gpus, workers_for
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
READER = """
from glyphgate import Reader, TextLine

class Any(Reader):
    def signature(self):
        return {"weights": "none"}

    def load(self):
        return self.options.device

    def read(self, images):
        return [[TextLine("2748 5936")] for _ in images]
"""
BALANCED = {"device_map": "balanced"}


@pytest.fixture
def three_gpus(monkeypatch):
    script = Path("bin/nvidia-smi")
    script.parent.mkdir()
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
    run(signs(), "--device=cuda").exits(2).says("--device cuda", "CPU", "onnxruntime-gpu")


def test_cuda_without_a_gpu_is_an_error(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    run(signs(), "--device=cuda").exits(2).says("--device cuda", "no GPU", "CUDA_VISIBLE_DEVICES")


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
        ("0,1", 128, {"generator": "diffusers:model", "generator_options": BALANCED}, 1),
        ("0,1", 128, {"generator": "diffusers:a", "generator_options": {"device_map": "cuda"}}, 2),
        ("0", 128, {"generator_options": {"device_map": "cuda:0"}}, 16),
        ("0", 12, {"device": "cpu"}, 24),
        ("0", 3, {"device": "cpu"}, 6),
        ("0", 12, {"runtime": "onnxruntime"}, 24),
    ],
)
def test_auto_fills_the_machine(visible, gibibytes, settings, expected, monkeypatch):
    pytest.importorskip("onnx")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(devices, "cores", lambda: 24)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=gibibytes << 30))
    monkeypatch.setattr("glyphgate.container.memory_left", lambda: None)
    monkeypatch.setattr("glyphgate.read.ppocr.runtimes.torch_gpu", lambda: "cuda")
    assert workers_for(Settings(**settings)) == expected


@pytest.mark.usefixtures("three_gpus")
def test_an_idle_gpu_is_explained_and_an_absent_one_is_refused():
    done = run(signs(), "--runtime=onnxruntime").exits(0, "on cpu (onnxruntime)")
    done.says("a GPU", "on the CPU", "--runtime", "onnxruntime-gpu")
    with pytest.raises(GlyphgateError, match="cuda:3: only 3 GPUs"):
        Evaluator(device="cuda:3")


def gpus_seen():
    """For each worker that generated: the GPUs that it saw, and the device that it was given."""
    return {tuple(path.name.split()[1:]) for path in Path().glob("gpu *")}


def suite_file(*lines):
    """With a reader that claims the GPU that it is given, since none is really there."""
    Path("model.py").write_text(MODEL)
    Path("reader.py").write_text(READER)
    Path("reader-1.dist-info").mkdir()
    Path("reader-1.dist-info/METADATA").write_text("Name: reader\nVersion: 1\n")
    Path("reader-1.dist-info/entry_points.txt").write_text("[glyphgate.engines]\nany = reader:Any")
    jsonl("m.jsonl", ({"id": word, "text": word} for word in WORDS))
    common = 'samples = "m.jsonl"', 'generator = "python:model.py:generate"', 'ocr = "any"'
    Path("s.toml").write_text("\n".join([*common, 'metrics = "text"', *lines]))
    return "s.toml"


def in_pytest(*words, markers=('"s.toml"',)):
    classes = (f"@pytest.mark.glyphgate({m})\nclass Test{n}: ..." for n, m in enumerate(markers))
    Path("test_model.py").write_text("\n".join(["import pytest", *classes]))
    return Done(*warm.call("pytest", ["test_model.py", *words]))


@pytest.fixture
def own_reader(three_gpus, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))


@pytest.mark.usefixtures("own_reader")
@pytest.mark.full
def test_a_gpu_that_the_suite_file_names_serves_every_worker(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,0")
    run(suite_file('device = "cuda:1"'), "-n2", env=os.environ).exits(0)
    assert gpus_seen() == {("2,0", "cuda:1", "gw0"), ("2,0", "cuda:1", "gw1")}


@pytest.mark.usefixtures("own_reader")
@pytest.mark.full
def test_workers_keep_their_own_gpus_for_one_suite_while_another_names_a_gpu():
    suite_file()
    markers = '"s.toml", outputs="a"', '"s.toml", outputs="b", device="cuda:2"'
    in_pytest("-n2", "--dist=load", "--maxschedchunk=1", markers=markers).exits(0)
    own = {("None", "cuda:0", "gw0"), ("None", "cuda:1", "gw1")}
    assert {seen for seen in gpus_seen() if seen[1] != "cuda:2"} == own
    assert own < gpus_seen()


@pytest.mark.usefixtures("three_gpus")
def test_a_worker_that_started_cuda_on_its_own_gpu_cannot_be_given_another(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    monkeypatch.setattr(devices, "_pin", None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch._C, "_cuda_getDeviceCount", lambda: 1, raising=False)
    devices.pin(devices.Worker(1, 2))
    with pytest.raises(GlyphgateError, match=r"is cuda:0, but .* started CUDA .* -n 1"):
        provide_gpus(Settings(device="cuda:0"), devices.Worker(1, 2), False)


@pytest.mark.usefixtures("own_reader")
def test_device_map_gets_one_worker_that_sees_every_gpu():
    run(
        suite_file("[generator_options]", 'device_map = "balanced"'), "-nauto", env=os.environ
    ).exits(0)
    assert gpus_seen() == {("None", "cuda", "gw0")}


@pytest.mark.usefixtures("own_reader")
@pytest.mark.full
def test_device_map_is_refused_if_pytest_started_workers_before_it_saw_the_suite():
    suite_file("[generator_options]", 'device_map = "balanced"')
    in_pytest("-nauto", "--glyphgate-device=auto").exits(2, "device_map", "use -n 1")
    assert not gpus_seen()


@pytest.mark.parametrize(
    ("capability", "built", "runs"),
    [
        ((7, 0), ["sm_75", "sm_90", "compute_120"], False),
        ((8, 9), ["sm_80", "sm_90"], True),
        ((8, 0), ["sm_86", "sm_90"], False),
        ((12, 0), ["sm_80", "sm_90"], False),
        ((12, 0), ["sm_90", "compute_90"], True),
        ((10, 3), ["sm_100a", "compute_90a"], False),
        ((9, 0), ["sm_90a"], True),
        ((9, 4), ["gfx90a", "gfx942"], True),
    ],
)
def test_which_gpus_a_build_of_torch_has_code_for(capability, built, runs, monkeypatch):
    pytest.importorskip("fake_cuda").install_gpu(monkeypatch, capability, built)
    assert devices.torch_device("auto") == ("cuda:0" if runs else "cpu")


@pytest.mark.usefixtures("three_gpus")
def test_auto_leaves_a_gpu_for_which_torch_has_no_code_and_says_so(monkeypatch):
    pytest.importorskip("fake_cuda").install_gpu(monkeypatch)
    found = Evaluator().score([np.asarray(picture("harbour"))], ["harbour"])
    assert (found.spelling, found.devices) == (100, {"text": ["cpu"]})
    assert any("read on the CPU" in note and "Tesla V100 (sm_70)" in note for note in found.notes)
    with pytest.raises(GlyphgateError, match=r"--device cuda:1, .*no code.*Tesla V100.*install"):
        Evaluator(device="cuda:1")


@pytest.mark.usefixtures("three_gpus")
def test_a_generator_is_kept_off_a_gpu_for_which_torch_has_no_code(monkeypatch):
    pytest.importorskip("fake_cuda").install_gpu(monkeypatch)
    monkeypatch.setenv("PYTEST_XDIST_WORKER", "gw0")
    Path("model.py").write_text(MODEL)
    manifest = jsonl("m.jsonl", [{"id": "a", "text": "a"}])
    (score,) = scores(manifest, generator="python:model.py:generate").values()
    assert gpus_seen() == {("None", "cpu", "gw0")}
    assert_says("\n".join(score.remarks), "generator", "on the CPU", "Tesla V100")
