"""What the released versions stored, as they stored it, in `fixtures`."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, figures, glyphgate, jsonl, report, run, run_readings

from glyphgate.formats import upgrade
from glyphgate.report.folder import RunFolder
from glyphgate.verdict.baseline import Baseline

FIXTURES = ROOT / "fixtures"
BASELINES = sorted(FIXTURES.glob("format-*/*.json"))
RUNS = sorted(path.parent for path in FIXTURES.glob("format-*/*/report.json"))


def name_of(path):
    return f"{path.parent.name}/{path.name}"


@pytest.fixture
def stored():
    """A copy that a test may change."""
    return Path(shutil.copytree(FIXTURES, "fixtures"))


@pytest.mark.parametrize("path", BASELINES, ids=name_of)
def test_a_baseline_opens_whole(path):
    written, opened = json.loads(path.read_text()), Baseline.read(path)
    assert (opened.metrics, opened.subsets) == (written["metrics"], written["subsets"])
    rewritten = json.loads(opened.text())
    for old, new in zip(written["samples"], rewritten["samples"], strict=True):
        assert new[: len(old)] == old
    assert not {"method", "pipeline"} & opened.signature["text"].keys()


@pytest.mark.parametrize("path", RUNS, ids=name_of)
def test_a_run_folder_opens_whole(path):
    written, opened = json.loads((path / "report.json").read_text()), RunFolder(path)
    assert opened.report.metrics == written["metrics"]
    lines = map(json.loads, (path / "samples.jsonl").read_text().splitlines())
    for line, score in zip(lines, opened.scores(), strict=True):
        unread = [word.polygon for word in score.words if word.read == ""]
        assert json.loads(json.dumps(unread)) == line.pop("unread", [])
        assert line.items() <= json.loads(score.to_json()).items()
        assert bool(score.words) == bool(line["text"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("format-1/baseline.json", "format-1/run"),
        ("format-1/clips", "format-1/clips"),
        ("format-2/rapidocr.json", "format-2/run"),
        ("format-2/run", "format-3/run"),
    ],
)
def test_files_with_the_same_signature_can_be_compared(old, new):
    glyphgate("compare", FIXTURES / old, FIXTURES / new, "--baseline-test=tolerance").exits(
        0, "PASSED"
    )


def test_files_of_two_versions_of_a_reader_do_not_compare():
    old, new = FIXTURES / "format-1/rapidocr.json", FIXTURES / "format-2/run"
    glyphgate("compare", old, new).exits(2).says("version 1", "rapidocr reader", "Score both")


@pytest.mark.parametrize("release", ["format-1", "format-2", "format-3"])
def test_shards_merge(release, stored, monkeypatch):
    monkeypatch.chdir(stored / release)  # their baseline is relative to where they were made
    glyphgate("merge", "shard-1", "shard-2", "--out=merged").exits(0, "PASSED")
    assert report("merged")["metrics"] == report("run")["metrics"]


def test_the_first_releases_suite_gives_its_scores(stored):
    glyphgate("run", stored / "format-1/suite.toml", "--out=out").exits(0, "PASSED")
    assert figures()["metrics"].items() > figures(stored / "format-1/run")["metrics"].items()
    glyphgate("compare", stored / "format-1/run", "out").exits(0, "PASSED")


def test_the_second_releases_suite_gives_its_scores_and_names_the_retired_key(stored):
    words = "run", stored / "format-2/suite.toml", "--out=out"
    glyphgate(*words).exits(2, "version 1 of the metric spelling", "--snapshot-update")
    glyphgate(*words, "--snapshot-update").exits(0)
    glyphgate(*words).exits(0, "PASSED", "no effect: reading_method")
    before = figures(stored / "format-2/run")["metrics"]
    del before["legibility"]  # it is the reader's own confidence, and the reader has changed
    assert before.items() < figures()["metrics"].items()


def test_a_baseline_without_sample_digests_gates_on_what_it_holds(stored, monkeypatch):
    monkeypatch.chdir(stored / "format-1")
    old, lines = "--baseline=baseline.json", Path("read.jsonl").read_text().splitlines()
    jsonl(
        "read.jsonl", (row | {"reading": f"{row['reading']} xq"} for row in map(json.loads, lines))
    )
    run_readings(old, "--baseline-test=paired").exits(0, "PASSED", "not compared: spelling")
    run_readings(old).exits(1).says("word_precision", "FAILED")
    run_readings(old, "--tolerance=spelling=1").exits(2).says(
        "spelling", "baseline.json", "--snapshot-update"
    )
    run_readings(old, "--limit=3").exits(2, "samples.count")
    run_readings(old, "--snapshot-update").exits(0).says("old baseline", "not record", "outputs")
    assert json.loads(Path("baseline.json").read_text())["format"] == upgrade.BASELINE_FORMAT


def test_a_baseline_with_sample_digests_gates_a_part():
    stored, path = FIXTURES / "format-2/baseline.json", FIXTURES / "format-1/read.jsonl"
    unchanged = "--baseline-test=paired", "--gate=word_acc"  # `spelling` has been redefined
    run_readings(f"--baseline={stored}", *unchanged, "--limit=3", path=path).exits(0, "partial")


@pytest.mark.parametrize(
    ("baseline", "version"),
    [
        ("format-1/rapidocr.json", 1),
        ("format-2/rapidocr-method-1.json", 1),
        ("format-2/rapidocr.json", 2),
    ],
)
def test_a_baseline_of_an_earlier_reader_is_refused(baseline, version):
    done = run(FIXTURES / "pictures/signs.jsonl", f"--baseline={FIXTURES / baseline}")
    done.exits(2).says(f"version {version} of the rapidocr reader", "--snapshot-update")


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ({"engine": "rapidocr", "method": "1", "pipeline": "1"}, "1"),
        ({"engine": "rapidocr", "method": "2", "pipeline": "2"}, "2"),
        ({"engine": "paddleocr", "method": "1"}, "1"),
        ({"engine": "easyocr", "method": "2"}, "2"),
        ({"engine": "tesseract", "method": "1", "language": "eng"}, "1"),
        ({"engine": "tesseract", "method": "2", "language": "rus+eng"}, "1"),
        ({"engine": "tesseract", "method": "2", "language": "khm"}, "0"),
        ({"engine": "openai", "method": "2"}, "1"),
        ({"engine": "plug-in", "method": "1"}, "0"),
        ({"engine": "plug-in", "method": "2"}, "1"),
    ],
)
def test_the_method_becomes_each_readers_own_version(text, version):
    document = {"format": 2, "signature": {"protocol": "textatlas", "text": text}}
    upgraded = upgrade.baseline(document)["signature"]["text"]
    kept = {key: value for key, value in text.items() if key not in ("method", "pipeline")}
    assert upgraded == kept | {"reader_version": version}


@pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not installed")
def test_tesseracts_baseline_still_gates_the_metrics_that_have_not_changed():
    baseline = FIXTURES / "format-2/tesseract.json"
    done = run(
        FIXTURES / "pictures/signs.jsonl",
        "--ocr=tesseract",
        f"--baseline={baseline}",
        "--baseline-test=paired",
        "--gate=word_acc",
        "--tolerance=word_acc=1",
    )
    if "text.version was" in done.text or "text.weights was" in done.text:
        pytest.skip("the baseline was made with another build of Tesseract")
    done.exits(0, "PASSED")
