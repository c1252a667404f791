"""Baselines as a team's list of prompts changes."""

import json
from pathlib import Path

import pytest
from support import assert_says, glyphgate, jsonl, readings, report, rows, run, run_readings

from glyphgate import GlyphgateError
from glyphgate.verdict.baseline import Baseline

WITH_BASELINE = "--baseline=b.json"


@pytest.fixture(autouse=True)
def _accepted(_own_folders):
    readings()
    run_readings(WITH_BASELINE, "--snapshot-update", out="old").exits(0)


def edit(change):
    samples = [json.loads(line) for line in Path("read.jsonl").read_text().splitlines()]
    change(samples)
    jsonl("read.jsonl", samples)


@pytest.mark.parametrize("test", ["tolerance", "paired"])
def test_a_list_may_grow(test):
    readings(13, wrong=[10, 11, 12])
    edit(lambda samples: samples[12].update(subset="new"))
    done = run_readings(WITH_BASELINE, f"--baseline-test={test}", "--strict").exits(0)
    assert_says(done.last, "PASSED:", "3 new samples", "not compared")
    glyphgate("compare", "old", "out").exits(0).says("3 new samples", "not compared")
    readings(40, wrong=range(10))
    run_readings(WITH_BASELINE, f"--baseline-test={test}").exits(1, "from 100.00 to 50.00")


def test_an_early_stop_considers_only_the_shared_samples():
    readings(60, wrong=range(10, 60))
    run_readings(WITH_BASELINE, "--stop-early").exits(0, "PASSED")


def test_an_edited_or_removed_sample_is_named():
    edit(lambda samples: (samples[2].update(prompt="another"), samples.pop(7)))
    run_readings(WITH_BASELINE).exits(2).says("edited: s2", "removed: s7", "--ignore-changed")
    assert not rows()
    run_readings(WITH_BASELINE, "--ignore-changed").exits(0).says("PASSED", "ignored", "s2, s7")
    run_readings(WITH_BASELINE, "--limit=5").exits(2, "removed: s7")
    edit(lambda samples: samples[0].update(reading=""))
    run_readings(WITH_BASELINE, "--ignore-changed").exits(1)
    glyphgate("compare", "b.json", "out").exits(2, "edited: s2")
    glyphgate("compare", "b.json", "out", "--ignore-changed", "--tolerance=spelling=1").exits(1)


def test_a_list_with_nothing_in_common_is_no_verdict():
    edit(lambda samples: [sample.update(text="other") for sample in samples])
    run_readings(WITH_BASELINE, "--ignore-changed").exits(2, "shares no sample")


def test_a_limit_compares_its_samples_and_says_so():
    assert_says(run_readings(WITH_BASELINE, "--limit=4").exits(0).last, "partial", "4 of 10")
    readings(wrong=range(10))
    assert "partial" in run_readings(WITH_BASELINE, "--limit=4").exits(1).last
    glyphgate("compare", "b.json", "out", "--baseline-test=tolerance").exits(1, "partial: 4 of 10")
    for n in (1, 2):
        run_readings(WITH_BASELINE, "--limit=4", f"--shard={n}/2", out=f"s{n}").exits(0)
    glyphgate("merge", "s1", "s2", "--out=out").exits(1, "partial: 4 of 10")


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def test_a_selection_compares_its_samples_and_says_so(workers):
    readings(wrong=[3])
    last = run_readings(WITH_BASELINE, workers, "--", "-k", "s1 or s2").exits(0).last
    assert last.startswith("NOT JUDGED")
    assert "partial: 2 of 10" in last
    assert (
        "partial: 2 of 10"
        in run_readings(WITH_BASELINE, workers, "--", "-k", "s1 or s3").exits(1).last
    )


@pytest.mark.parametrize(
    "options",
    [["--min=spelling=99"], ["--sample-min=spelling=60"]],
)
def test_no_baseline_is_written_when_a_threshold_fails(options):
    before = Path("b.json").read_bytes()
    readings(wrong=[1])
    run_readings(WITH_BASELINE, "--snapshot-update", *options).exits(1, "No baseline")
    run_readings(WITH_BASELINE, "--snapshot-update", *options, "--", "-k", "baseline").exits(
        0, "No baseline"
    )
    assert Path("b.json").read_bytes() == before


def test_an_update_shows_old_against_new_and_claims_no_check():
    readings(wrong=range(10))
    done = run_readings(WITH_BASELINE, "--snapshot-update", "--tolerance=spelling=1").exits(0)
    assert_says(done.last, "NOT JUDGED:", "wrote", "b.json")
    assert "spelling 100.00 50.00 -50.00" in " ".join(done.text.split())
    assert report()["gates"][-1]["result"] == "updated"
    readings(3)
    run_readings(WITH_BASELINE, "--snapshot-update").exits(0).says("no longer", "7 samples", "s3")


def test_a_part_of_the_suite_does_not_replace_the_baseline_of_the_whole():
    before = Path("b.json").read_bytes()
    run_readings(WITH_BASELINE, "--snapshot-update", "--limit=1").exits(2).says(
        "9 samples", "b.json", "delete"
    )
    for number in (1, 2):
        run_readings("--limit=4", f"--shard={number}/2", out=f"s{number}").exits(0)
    glyphgate("merge", "s1", "s2", "--out=out", WITH_BASELINE, "--snapshot-update").exits(2).says(
        "6 samples", "b.json", "delete"
    )
    assert Path("b.json").read_bytes() == before


def test_a_shorter_list_does_not_replace_the_baseline():
    part = readings(2, path="part.jsonl")
    run_readings(WITH_BASELINE, "--snapshot-update", path=part).exits(2).says(
        "8 samples", "of read", "delete"
    )
    run_readings(WITH_BASELINE, "--snapshot-update", path=readings(path="renamed.jsonl")).exits(0)


def test_a_run_with_fewer_seeds_or_metrics_does_not_replace_the_baseline():
    read = jsonl("r.jsonl", ({"id": f"a_{n}", "reading": "a"} for n in range(3)))
    words = jsonl("m.jsonl", [{"id": "a", "text": "a"}]), f"--readings={read}", "--snapshot-update"
    run(*words, "--baseline=c.json", "--seeds=3").exits(0)
    run(*words, "--baseline=c.json", "--seeds=2").exits(2).says(
        "1 sample", "a_2", "c.json", "delete"
    )
    stored = json.loads(Path("c.json").read_text())
    stored["signature"]["clip"] = {"model": "any"}
    Path("c.json").write_text(json.dumps(stored))
    run(*words, "--baseline=c.json", "--seeds=3").exits(2).says("clip metrics", "c.json", "delete")


def test_a_baseline_made_with_a_limit_cannot_pass_the_whole_suite():
    part = "--baseline=part.json"
    run_readings(part, "--snapshot-update", "--limit=1").exits(0)
    run_readings(part, "--limit=1").exits(0, "PASSED")
    run_readings(part).exits(2).says("part.json", "--limit", "--ignore-changed")
    run_readings(part, "--snapshot-update").exits(0)
    run_readings(part).exits(0, "PASSED")


def test_a_suite_file_that_always_updates_is_warned_of():
    text = 'samples = "read.jsonl"\nreadings = "read.jsonl"\nbaseline = "b.json"\n'
    Path("s.toml").write_text(text)
    assert "Warning" not in glyphgate("run", "s.toml", "--snapshot-update").exits(0).text
    Path("s.toml").write_text(f"{text}snapshot_update = true")
    glyphgate("run", "s.toml").exits(0, "NOT JUDGED").says(
        "Warning", "snapshot_update", "--snapshot-update"
    )


def test_compare_can_use_tolerances_when_there_are_too_few_prompts():
    for wrong, out in (((), "a"), ([0], "b")):
        readings(3, wrong)
        run_readings(out=out)
    glyphgate("compare", "a", "a").exits(0).says("NOT JUDGED", "baseline_test to tolerance")
    glyphgate("compare", "a", "a", "--baseline-test=tolerance").exits(0, "PASSED")
    glyphgate("compare", "a", "b", "--baseline-test=tolerance").exits(1)


def test_a_small_subset_does_not_block_the_others():
    for wrong, out in (((), "a"), (range(1, 30, 2), "b")):
        readings(30, wrong)
        edit(lambda samples: samples[0].update(subset="rare"))
        run_readings(out=out)
    glyphgate("compare", "a", "a", "--gate=*.spelling").exits(0).says(
        "NOT JUDGED", "rare.spelling has 1"
    )
    glyphgate("compare", "a", "a", "--gate=*.spelling", "--tolerance=rare.spelling=1").exits(
        0, "PASSED"
    )
    glyphgate("compare", "a", "b", "--gate=*.spelling").exits(1, "FAILED: odd.spelling")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True).encode(),
        lambda text: json.dumps(json.loads(text), separators=(",", ":")).encode(),
    ],
    ids=["on Windows", "formatted", "on one line"],
)
def test_a_baseline_that_another_program_saved_is_the_same(saved):
    path = Path("b.json")
    before = Baseline.read(path).text()
    path.write_bytes(saved(before))
    assert json.loads(Baseline.read(path).text()) == json.loads(before)
    run_readings(WITH_BASELINE, "--snapshot-update").exits(0)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (lambda text: text.encode("utf-16"), "UTF-8"),
        (lambda text: text.replace("north", "n\xf6rth").encode("cp1252"), "UTF-8"),
        (lambda text: b"", "damaged"),
        (lambda text: text[:-40].encode(), "damaged"),
        (lambda text: f"<<<<<<< HEAD\n{text}".encode(), "line 1 column 1"),
        (lambda text: Path("old/report.json").read_bytes(), "not a .*baseline.*--snapshot-update"),
        (lambda text: b'{"glyphgate": "baseline", "format": 4, "samples": {}}', "upgrade"),
    ],
    ids=["UTF-16", "cp1252", "empty", "cut short", "in conflict", "a report", "a later format"],
)
def test_a_baseline_that_cannot_be_read_is_named_with_the_cause(saved, message):
    path = Path("b.json")
    path.write_bytes(saved(path.read_text()))
    with pytest.raises(GlyphgateError, match=rf"b\.json.*{message}"):
        Baseline.read(path)
