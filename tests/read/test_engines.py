"""One conformance test for every engine, on real weights."""

import json
import os
import shutil
import signal
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import engine_models
import numpy as np
import psutil
import pytest
import stored_readings
from support import glyphgate, jsonl, open_run, picture, report, run, scores, signs

from glyphgate import EngineOptions, GlyphgateError
from glyphgate.cli.calibration import token_f1
from glyphgate.outputs.images import load_image
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.run.baselines import Baselines
from glyphgate.verdict.baseline import Baseline

MEASURED_CER = {"rapidocr": 0.034, "paddleocr": 0.067, "easyocr": 0.217, "tesseract": 0.105}


def paddle(release, folder):
    name = f"GLYPHGATE_PADDLE{release}_PYTHON"
    python = os.environ.get(name)
    if not python:
        pytest.skip(f"{name} does not name an interpreter with PaddleOCR {release}")
    models = (
        engine_models.paddle3(folder) if release == 3 else engine_models.paddle2(folder, python)
    )
    return {"ocr": "paddleocr", "ocr_python": python, "ocr_models": models}


@pytest.fixture(
    scope="module",
    params=["rapidocr", "torch", "fast", "paddle3", "paddle2", "easyocr", "tesseract"],
)
def engine(request, tmp_path_factory):
    if request.param.startswith("paddle"):
        return paddle(int(request.param[-1]), tmp_path_factory.mktemp("models"))
    if request.param == "easyocr":
        pytest.importorskip("easyocr_en_models")
        return {"ocr": "easyocr", "ocr_models": engine_models.easyocr()}
    if request.param == "tesseract":
        if not shutil.which("tesseract"):
            pytest.skip("tesseract is not installed")
        return {"ocr": "tesseract"}
    if request.param == "torch":
        pytest.importorskip("onnx")
        return {"ocr": "rapidocr", "runtime": "torch"}
    if request.param == "fast":
        if not find_spec("openvino"):
            pytest.skip("the fast extra is not installed")
        if "bf16" not in Path("/proc/cpuinfo").read_text():
            pytest.skip("this CPU has no bfloat16 instructions")
        return {"ocr": "rapidocr", "profile": "fast"}
    return {"ocr": "rapidocr"}


def reader_for(engine, **more):
    options = {key.removeprefix("ocr_"): value for key, value in engine.items() if key != "ocr"}
    return closing(CheckedReader(engine["ocr"], EngineOptions(**options, **more)))


def pixels(*words, **style):
    return np.asarray(picture(*words, **style))


def test_conformance(engine):
    with reader_for(engine) as reader:
        assert reader.signature["weights"]
        assert reader.device == "cpu"

        first, second = reader.read(np.vstack([pixels("harbour"), pixels("gardem", ink="red")]))
        assert (first.text, second.text) == ("harbour", "gardem")  # the misspelling is kept
        (left, top), _, (right, bottom), _ = second.polygon
        assert 60 < left < 110 < 210 < right < 260
        assert 96 < top < 144 < bottom < 192
        assert reader.read(pixels("")) == []

        crops = [pixels(text, (20 + 22 * len(text), 50)) for text in ("market", "", "2468")]

        def texts(crops):
            return [line.text if line.reaches(0.5) else "" for line in reader.read_crops(crops)]

        assert texts(crops) == ["market", "", "2468"]
        assert texts(crops[2:]) == ["2468"]
        assert texts([]) == []

        if "profile" not in engine:  # half precision differs from one CPU to the next
            stored_readings.check_readings(reader, stored_readings.FEW)


@pytest.mark.full
def test_real_images_are_scored_and_another_engines_baseline_is_refused(engine, real_data):
    images = real_data / "data/images"
    rows = map(json.loads, (images / "drawn.jsonl").read_text().splitlines())
    # Tesseract is made for scans, so it gets posters of printed text and not signs in a scene.
    wanted = ("xomni_travel", "ernie_llm_page") if engine["ocr"] == "tesseract" else "sdcpp_flux_q"
    manifest = jsonl("m.jsonl", [row for row in rows if row["id"].startswith(wanted)])
    with closing(open_run(manifest, outputs=images, **engine)) as scored:
        assert scored.report.complete
        assert scored.report.cer <= MEASURED_CER[engine["ocr"]] + 0.005
        Path("b.json").write_text(Baseline.of(scored.report).text())
    default = open_run(manifest, outputs=images)
    default.baselines = Baselines(compared=[Path("b.json")])
    if engine["ocr"] == "rapidocr" and "profile" not in engine:
        assert default.plan.signature == scored.report.signature
    else:
        with pytest.raises(
            GlyphgateError, match=r"another signature: text\.(engine|precision) was"
        ):
            _ = default.plan


@pytest.mark.parametrize(
    "fate",
    [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.full)],
    ids=["dies", "hangs"],
)
def test_a_lost_paddle_child_is_one_error_and_is_replaced(fate, tmp_path):
    with reader_for(paddle(2, tmp_path / "models")) as reader:
        assert reader.device == "cpu"
        child = reader.reader._child
        child._timeout = 1
        child._process.send_signal(fate)
        with pytest.raises(GlyphgateError, match=r"ended with code|no answer"):
            reader.read(pixels("a", (32, 32)))
        assert reader.read(pixels("harbour"))[0].text == "harbour"


@pytest.mark.full
def test_the_default_reads_at_least_as_well_as_rapidocr_does(real_data):
    from rapidocr import RapidOCR

    peer, manifest = RapidOCR(), real_data / "data/images/drawn.jsonl"
    ours = scores(manifest).values()
    theirs = [peer(load_image(Path(s.output))[..., 2::-1].copy()).txts or () for s in ours]
    their_f1 = fmean(token_f1(" ".join(t), s.text) for t, s in zip(theirs, ours, strict=True))
    assert fmean(token_f1(s.reading, s.text) for s in ours) >= their_f1
    for misspelling in ("analyxing", "mage.cp"):
        assert any(misspelling in score.reading.split() for score in ours)


def test_fine_print_beside_a_title_is_read_alike_on_any_number_of_threads():
    drawn = "Lids belong in the grean bin beside the northern gate"
    page = np.vstack([pixels("NOTICE", (1024, 256), font=90), pixels(drawn, (1024, 768), font=10)])
    found = []
    for threads in (1, 2):
        with reader_for({"ocr": "rapidocr"}, threads=threads) as reader:
            found.append([(line.text, line.polygon) for line in reader.read(page)])
    assert found[0] == found[1]
    assert token_f1(" ".join(text for text, _ in found[0]), f"NOTICE {drawn}") > 0.9


PLUGIN = """
from glyphgate.read.ppocr.engine import PPOCR

class Blind(PPOCR):
    def read(self, image):
        return []

class Fussy(PPOCR):
    def read(self, image):
        if image.shape[1] == 333:
            raise RuntimeError("too odd")
        return super().read(image)
"""


@pytest.fixture
def other_package(monkeypatch):
    info = Path("site/other-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: other\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[glyphgate.engines]\nblind=other:Blind\nfussy=other:Fussy"
    )
    Path("site/other.py").write_text(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))


@pytest.mark.usefixtures("other_package")
def test_a_broken_engine_does_not_pass_for_a_bad_model():
    run(signs(), "--ocr=blind", "--min=word_acc=50").exits(2).says(
        "blind engine", "broken", "test image"
    )


@pytest.mark.usefixtures("other_package")
def test_an_engines_exception_is_an_error_and_not_an_empty_reading():
    manifest = signs()
    picture("garden", (333, 96)).save("garden.png")
    run(manifest, "--ocr=fussy").exits(2, "garden: RuntimeError: too odd")
    assert (report()["samples"], report()["signature"]["text"]["engine"]) == (2, "fussy")


def test_calibrate_counts_kept_misspellings():
    asked = jsonl("asked.jsonl", [{"id": "gardem", "text": "garden"}])
    words = "calibrate", signs(["harbour", "gardem"]), "--ocr=rapidocr"
    glyphgate(*words, f"--requested={asked}").exits(0, "2 pictures", "1.000", "100% of 1")


@pytest.mark.full
@pytest.mark.parametrize("release", [2, 3])
def test_paddle_keeps_to_our_threads_and_takes_the_authors_options(release, tmp_path):
    engine, started = paddle(release, tmp_path), []
    options = {"order": "engine", "colours": "rgb", "angle": False, "release": f"{release}.*"}
    for threads in (1, 12):
        with reader_for(engine, threads=threads, extra=options) as ocr:
            assert [line.text for line in ocr.read(np.asarray(picture("garden")))] == ["garden"]
            started.append(psutil.Process(ocr.reader._child._process.pid).num_threads())
            assert ocr.signature["colours"] == "rgb"
    assert started[1] - started[0] >= 2 * 11
    with reader_for(engine, extra={"release": "2.10.0"}) as ocr:
        assert "pip install paddleocr==2.10.0" in ocr.fault


def test_paddle_2_downloads_nothing_over_a_folder_that_lacks_weights(tmp_path):
    engine = paddle(2, tmp_path / "models")
    for file in tmp_path.glob("models/*/inference.onnx"):
        file.rename(file.with_name("mine.pdparams"))
    with (
        reader_for(engine) as ocr,
        pytest.raises(GlyphgateError, match="pdmodel is missing"),
    ):
        _ = ocr.device


def test_easyocrs_detector_gets_true_colours():
    pytest.importorskip("easyocr_en_models")
    shown = []
    with reader_for({"ocr": "easyocr", "ocr_models": engine_models.easyocr()}) as ocr:
        _, detector = ocr.device, ocr.reader._reader.detector
        detector.register_forward_pre_hook(lambda _, given: shown.append(given[0][0, :, 0, 0]))
        lines = ocr.read(np.asarray(picture("garden", background="red")))
    assert [line.text for line in lines] == ["garden"]
    assert shown[0].argmax() == 0
