import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import (
    GLYPHGATE,
    glyphgate,
    jsonl,
    picture,
    readings,
    report,
    rows,
    run,
    run_readings,
    signs,
)


def test_the_run_folder_holds_what_the_contract_says():
    run(signs(), "--min=word_acc=100").exits(0, "PASSED")
    found = report()
    assert (found["format"], found["protocol"], found["complete"]) == (2, "textatlas", True)
    assert (found["subsets"], found["not_measured"], found["devices"]) == (
        {},
        {},
        {"text": ["cpu"]},
    )
    first = rows()["harbour"]
    assert (first["reading"], first["error"], first["metrics"]["cer"]) == ("harbour", None, 0)
    assert all(
        Path("out", name).stat().st_size for name in ("junit.xml", "summary.md", "report.html")
    )


def test_a_failing_sample_shows_the_difference_and_the_file():
    manifest = signs()
    picture("gardem").save("garden.png")
    done = run(manifest, "--sample-max=cer=0").exits(1)
    done.says("garden", "cer is 0.1667", 'asked "garden", read "gardem"')
    junit = Path("out/junit.xml").read_text()
    phrases = "asked: garde[n]", "read:  garde[m]", str(Path("garden.png").absolute())
    assert all(phrase in junit for phrase in phrases)


def test_broken_outputs_exit_2_and_the_rest_is_kept():
    manifest = signs(["harbour", "garden", "market", "window"])
    Path("garden.png").unlink()
    Path("market.png").write_bytes(b"")
    Path("window.png").write_bytes(Path("window.png").read_bytes()[:-40])
    words = "--min=word_acc=1", "--baseline=b.json", "--snapshot-update"
    run(manifest, *words).exits(
        2, "garden: no output", "market.png is empty", "window.png is trunc"
    )
    assert (report()["complete"], rows()["harbour"]["reading"]) == (False, "harbour")
    assert not Path("b.json").exists()


@pytest.mark.parametrize(
    ("option", "phrases"),
    [
        ("--min=word_ac=1", ["'word_ac'", "'word_acc'"]),
        ("--min=word_acc", ["'word_acc'", "NAME=VALUE"]),
        ("--limit=many", ["limit", "'many'"]),
        ("--snapshot-update", ["--snapshot-update", "--baseline"]),
        ("--baseline=absent.json", ["no baseline", "absent.json", "--snapshot-update"]),
        ("--stop-early", ["--stop-early", "baseline"]),
        ("--shard=1/11", ["10 samples", "11 shards"]),
    ],
)
def test_a_mistake_in_an_option_is_named(option, phrases):
    readings()
    run_readings(option).exits(2).says(*phrases)


def test_a_malformed_manifest_under_workers():
    Path("read.jsonl").write_text('{"id": "a", "text": "b"}\n{"id"')
    run_readings("-n2").exits(2, "read.jsonl, line 2")


def test_a_users_file_is_not_taken_for_a_baseline_or_a_report():
    before = readings().read_text()
    run_readings("--baseline=read.jsonl", "--snapshot-update").exits(2).says(
        "read.jsonl", "not overwritten"
    )
    shutil.copy("read.jsonl", "samples.jsonl")
    run_readings(out=".").exits(2).says("samples.jsonl", "another --out")
    assert Path("read.jsonl").read_text() == Path("samples.jsonl").read_text() == before


def test_pytest_arguments_pass_through_and_the_users_config_does_not(monkeypatch):
    readings(wrong=[0])
    Path("conftest.py").write_text("raise SystemExit")
    Path("pytest.ini").write_text("[pytest]\naddopts = --no-such-option")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k nothing")
    run_readings("--min=word_acc=100").exits(1)
    run_readings("--min=word_acc=100", "--", "-k", "s1").exits(0, "NOT JUDGED")
    run_readings("--", "-k", "nothing").exits(2).says("NO VERDICT", "no case")


def test_an_upgrade_points_at_the_subset_that_got_worse():
    texts = [
        f"{a} {b}"
        for a in ("harbour", "garden", "market")
        for b in ("wall", "lane", "gate", "shop")
    ]
    samples = ({"id": f"s{n}", "text": t, "subset": "ab"[n % 2] * 3} for n, t in enumerate(texts))
    common = (
        jsonl("m.jsonl", samples),
        "--generator=synthetic",
        "--size=400x240",
        "--baseline=b.json",
    )
    run(*common, "--snapshot-update", out="old").exits(0)
    faults = (f"--generator-options={o}" for o in ("fault=blur", "subset=bbb", "amount=1"))
    done = run(*common, *faults, out="new").exits(1)
    compared = glyphgate("compare", "old", "new", "--out=both").exits(1)
    files = (
        Path(f, name).read_text() for f in ("new", "both") for name in ("summary.md", "report.html")
    )
    for text in (done.text, compared.text, *files):
        assert "in subset bbb" in text
        assert "s11" in text
        assert "aaa.word" not in text.partition("<details>")[0]
    change = json.loads(Path("both/comparison.json").read_text())["metrics"]["word_acc"]
    assert (change["old"], change["new"], change["delta"], change["verdict"]) == (
        100,
        50,
        -50,
        "worse",
    )
    assert change["interval"][0] < -50 < change["interval"][1] < 0
    glyphgate("compare", "new", "old", "--out=both").exits(0)
    margins = (f"--margin={name}=45" for name in ("word_acc", "spelling", "extra_text"))
    glyphgate("compare", "b.json", "new", *margins, "--out=both").exits(0)


def test_compare_refuses_runs_that_are_unlike_or_incomplete():
    readings()
    run_readings(out="whole")
    run_readings("--limit=8", out="fewer")
    run_readings("--shard=1/2", out="part")
    glyphgate("compare", "whole", "fewer").exits(2).says("samples.count", "was 10", "is 8")
    glyphgate("compare", "whole", "part").exits(2).says("part", " incomplete", "shard 1 of 2")
    glyphgate("compare", "whole", "absent").exits(2, "absent")


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def test_stop_early(workers):
    readings(400)
    run_readings("--baseline=b.json", "--snapshot-update").exits(0)
    run_readings("--baseline=b.json", "--stop-early", workers).exits(0, "PASSED")
    readings(400, wrong=range(0, 400, 3))
    run_readings("--baseline=b.json", "--stop-early", workers).exits(1, "stopped early: verbatim")
    assert not report()["complete"]
    assert report()["samples"] < 200
    run_readings("--baseline=b.json", "--stop-early", "--snapshot-update").exits(
        0, "no effect: stop_early"
    )
    assert report()["samples"] == 400


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a shell and /dev/full")
@pytest.mark.parametrize("redirection", [">&-", ">&- 2>&- <&-", ">/dev/full"])
def test_the_verdict_does_not_depend_on_a_standard_output(redirection):
    path = readings(wrong=[0])
    words = *GLYPHGATE, "run", path, f"--readings={path}", "--out=out", "--min=spelling=100"
    shell = ["sh", "-c", f'"$@" {redirection}', "sh", *words]
    done = subprocess.run(shell, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, report()["verdict"]) == (1, "failed")
    assert "Traceback" not in done.stderr
