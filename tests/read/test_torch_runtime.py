"""The default reader on torch, which runs the same code on a CPU as on a GPU."""

import os
import shutil
from pathlib import Path

import engine_models
import numpy as np
import pytest
from support import WORDS, figures, picture, report, run, scores, signs

from glyphgate import EngineOptions, Evaluator, GlyphgateError
from glyphgate.read import languages
from glyphgate.read.ppocr import runtimes
from glyphgate.read.reader import Backend

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")

SHIPPED = [next((languages.RAPIDOCR / "models").glob(f"*{n}*.onnx")) for n in ("det", "rec")]
PAGE = np.asarray(picture("north harbour"))
LINES = [
    np.asarray(picture(word, (100 + 60 * n, 32 if n % 3 == 1 else 48), font=24))
    for n, word in enumerate(WORDS)
]
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def load(runtime, device="cpu", files=SHIPPED):
    options = EngineOptions(device=device, torch_threads=1)
    return runtimes.load(files, Backend(device, runtime), options)


def assert_alike(ours, theirs):
    np.testing.assert_allclose(ours.detect(PAGE), theirs.detect(PAGE), rtol=0, atol=2e-3)
    for (best, sure), expected in zip(ours.classify(LINES), theirs.classify(LINES), strict=True):
        assert best.tolist() == expected[0].tolist()
        assert sure == pytest.approx(expected[1], abs=2e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_both_networks_give_what_onnxruntime_gives(device):
    ours, theirs = load("torch", device), load("onnxruntime")
    ours.batch, ours.padding = 2, True
    for _ in range(1 if device == "cpu" else 3):  # on a GPU: plain, recorded and replayed
        assert_alike(ours, theirs)


@pytest.mark.parametrize("device", DEVICES)
def test_a_line_does_not_depend_on_its_batch(device):
    runtime = load("torch", device)
    runtime.batch, runtime.padding = 4, True
    (alone,), among = runtime.classify(LINES[2:3]), runtime.classify(LINES[:4])[2]
    assert np.array_equal(alone, among)


def test_the_networks_of_an_older_generation(tmp_path):
    python = os.environ.get("GLYPHGATE_PADDLE2_PYTHON")
    if not python:
        pytest.skip("GLYPHGATE_PADDLE2_PYTHON is not set")
    folder = engine_models.paddle2(tmp_path, python)
    files = [folder / part / "inference.onnx" for part in ("det", "rec")]
    ours = load("torch", files=files)
    ours.padding = True
    assert_alike(ours, load("onnxruntime", files=files))


def test_an_unsupported_operator_is_named():
    Path("models").mkdir()
    shutil.copy(SHIPPED[1], "models")
    model = onnx.load(SHIPPED[0])
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Softsign"
    onnx.save(model, "models/det.onnx")
    with pytest.raises(GlyphgateError, match=r"det\.onnx .*Softsign.*--runtime onnxruntime"):
        Evaluator(runtime="torch", ocr_models="models")


def test_one_baseline_serves_both_runtimes_and_each_has_its_own_cache_entries():
    manifest = signs()
    run(manifest, "--baseline=b.json", "--snapshot-update", out="first").exits(0)
    entries = len(list(Path("cache").glob("observations*/*/*")))
    run(manifest, "--baseline=b.json", "--strict", "--runtime=torch").exits(0, "on cpu (torch)")
    assert len(list(Path("cache").glob("observations*/*/*"))) == entries + 3
    assert figures()["signature"] == report("first")["signature"]


def test_the_fast_profile_is_half_precision_and_says_so():
    found = Evaluator(runtime="torch", profile="fast").score([PAGE], ["north harbour"])
    assert (found.spelling, found.signature["text"]["precision"]) == (100, "fp16")


def test_the_callers_torch_is_left_alone():
    evaluator, state = Evaluator(runtime="torch"), torch.get_rng_state()
    with torch.autocast("cpu", torch.bfloat16):
        within = evaluator.score([PAGE], ["north harbour"])
    assert within.metrics == evaluator.score([PAGE], ["north harbour"]).metrics
    assert torch.is_grad_enabled()
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.full
@pytest.mark.parametrize("device", DEVICES)
def test_real_images_read_as_on_onnxruntime(device, real_data):
    manifest = real_data / "data/images/drawn.jsonl"
    ours, theirs = scores(manifest, runtime="torch", device=device), scores(manifest, device="cpu")
    assert sum(ours[name].reading != theirs[name].reading for name in ours) <= 1
