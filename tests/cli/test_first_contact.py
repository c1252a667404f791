import subprocess
import sys
from pathlib import Path

from support import assert_says, command, report


def test_the_demo():
    done = command("demo", "--out=demo").exits(0, "not a model", "in subset notices")
    assert done.text.endswith("demo/comparison/report.html\n")
    assert Path("demo/comparison/report.html").exists()
    runs = ("", "clips", "pages-degraded", "clips-degraded")
    assert [report(f"demo/{run}")["verdict"] for run in runs] == ["passed"] * 2 + ["failed"] * 2


def test_what_init_writes_runs_as_it_is():
    command("init").exits(0)
    command("run", "glyphgate.toml").exits(0, "PASSED")
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    last = done.stdout.splitlines()[-1]
    assert done.returncode == 0
    assert_says(last, "PASSED:", "3 reused")
    Path("glyphgate.toml").write_text("# mine")
    command("init").exits(2).says("glyphgate.toml", "exists", "another folder")
    assert Path("glyphgate.toml").read_text() == "# mine"


def test_doctor_says_what_works_and_how_to_get_the_rest(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", "empty")
    Path("models").mkdir()
    done = command("doctor", "--ocr-models=models").exits(0, "ok  OCR rapidocr", "ok  cache")
    (clip,) = (line for line in done.text.splitlines() if line.startswith("no  CLIP"))
    assert "--clip-weights" in clip or "pip install" in clip
