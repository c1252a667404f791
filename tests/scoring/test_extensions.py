"""What a protocol in another package gets without extra code, and readers that are not engines."""

import json
from pathlib import Path

import pytest
from support import ROOT, figures, glyphgate, jsonl, report, rows, run, signs


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/extension"))


def streets(*options, quiet=(), out="out"):
    texts = ("north HARBOUR" if n in quiet else "NORTH HARBOUR" for n in range(12))
    jsonl("r.jsonl", ({"id": f"s{n}", "reading": text} for n, text in enumerate(texts)))
    return run("streets", "--readings=r.jsonl", *options, out=out)


@pytest.mark.usefixtures("installed")
def test_thresholds_options_and_the_page():
    streets("--min=capitals=0.9", "--max=*.quiet=0.2", quiet=[0]).exits(0, "PASSED")
    assert (report()["metrics"]["spelling"], rows()["s0"]["metrics"]["quiet"]) == (100, 0.5)
    assert "capitals" in Path("out/report.html").read_text()
    streets("--sample-max=quiet=0", quiet=[0]).exits(1).says("s0", "quiet is 0.5")
    streets("--protocol-options=shortest=6", "--min=capitals=1", quiet=[0]).exits(0)
    assert report()["signature"]["text"]["shortest"] == 6
    streets("--protocol-options=shortst=6").exits(2).says("'shortst'", "'shortest'")


@pytest.mark.usefixtures("installed")
def test_baselines_and_the_paired_test_of_a_derived_metric():
    streets("--baseline=b.json", "--snapshot-update").exits(0)
    paired = "--baseline=b.json", "--baseline-test=paired"
    streets(*paired, quiet=[0]).exits(0, "PASSED")
    streets(*paired, quiet=range(9)).exits(1).says("FAILED: capitals", "1.0000 to 0.6250")
    streets(*paired, "--gate=quiet", quiet=range(9)).exits(1, "FAILED: quiet ")
    changes = json.loads(Path("out/comparison.json").read_text())["metrics"]
    assert changes["quiet"]["interval"] == [-x for x in changes["capitals"]["interval"][::-1]]


@pytest.mark.usefixtures("installed")
def test_stored_runs_open_without_the_package_of_their_protocol(monkeypatch):
    streets("--baseline=b.json", "--snapshot-update", out="old")
    streets(quiet=range(9), out="new")
    for n in (1, 2):
        streets(f"--shard={n}/2", "--min=capitals=0.9", quiet=range(9), out=f"s{n}")
    glyphgate("merge", "s1", "s2", "--out=merged").exits(1)
    assert figures("merged") == figures("new")

    monkeypatch.delenv("PYTHONPATH")
    streets().exits(2).says("streets", "not exist")
    for old in ("old", "b.json"):
        glyphgate("compare", old, "new").exits(1, "FAILED: capitals ")
        assert "| quiet |" in Path("glyphgate-runs/comparison/summary.md").read_text()
    glyphgate("merge", "s1", "s2", "--out=merged").exits(1, "capitals is 0.6250")


TEXT_ONLY = """
from glyphgate import Reader, TextLine
from glyphgate.read.registry import make_reader

class Plain(Reader):
    batch = 2

    def signature(self):
        return {"weights": "the default engine's"}

    def load(self):
        self.inner = make_reader("rapidocr", self.options)
        return self.inner.load()

    def read(self, images):
        return [[TextLine(line.text) for line in self.inner.read(image)] for image in images]
"""


def test_a_reader_without_positions(monkeypatch):
    info = Path("site/plain-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: plain\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[glyphgate.engines]\nplain=plain:Plain")
    Path("site/plain.py").write_text(TEXT_ONLY)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    run(signs(), "--ocr=plain", "--min=spelling=100").exits(0, "PASSED")
    assert rows()["garden"]["detections"] == []
    run("signs90", "--ocr=plain", "--generator=synthetic").exits(2).says(
        "plain", "whole images", "--positions ignore"
    )
    assert not Path("outputs").exists()
