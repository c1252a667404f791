import json
from pathlib import Path

import pytest
from support import assert_says, report

BASELINE = Path("__baselines__/test_gate/test_report.json")
REPORT = "def test_report(report, report_snapshot):\n    assert report == report_snapshot\n"
CRASH = """
import os, pathlib
def test_sample(score):
    if score.id == "s2" and (ALWAYS or not pathlib.Path("crashed").exists()):
        pathlib.Path("crashed").touch()
        os._exit(1)
"""


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def test_a_baseline_is_written_then_compared_and_stays_unchanged(project, workers):
    pytest_run = project(REPORT, wrong=[1])
    assert "--snapshot-update" in pytest_run(workers, code=2).outlines[-1]
    pytest_run(workers, "--snapshot-update", code=0)
    accepted = BASELINE.read_text()
    assert sum(line.startswith('  ["s') for line in accepted.splitlines()) == 10

    done = project(REPORT, wrong=[1, 4])(workers, code=1)
    done.stdout.re_match_lines([" +s4 .* asked", r"word_acc +95.00 +90.00 +-5.00 .* 0.50 +FAILED"])
    assert "in subset even" in done.outlines[-1]

    project(REPORT)(workers, code=0).stdout.fnmatch_lines(["*raise the baseline*"])
    assert BASELINE.read_text() == accepted


def test_strict_fails_on_a_gain(project):
    project(REPORT, "strict = true", wrong=[1])("--snapshot-update", code=0)
    project(REPORT, "strict = true")(code=1)


def test_another_signature_is_refused_before_any_work(project):
    project(REPORT)("--snapshot-update", code=0)
    done = project(REPORT, "word_similarity = 20")(code=2)
    assert_says(done.outlines[-1], "text.word_similarity", "was 80", "is 20")
    assert report("glyphgate-runs/suite/last-attempt")["samples"] == 0


def test_a_crash_is_survived(project):
    project(REPORT)("--snapshot-update", code=0)
    project(REPORT + CRASH.replace("ALWAYS", "False"))("-n2", code=0)
    assert Path("crashed").exists()


@pytest.mark.parametrize(
    ("tests", "words", "code"),
    [
        (CRASH.replace("ALWAYS", "False"), ["-n2"], 2),
        pytest.param(CRASH.replace("ALWAYS", "True"), ["-n2"], 2, marks=pytest.mark.full),
        (CRASH.replace("ALWAYS", "True"), ["-n2", "--max-worker-restart=0"], 2),
        ("def test_last():\n    assert False", ["-x"], 2),
        ("def test_sample(score):\n    assert score.cer == 0", ["-n2", "-x"], 1),
        ("def test_last():\n    raise KeyboardInterrupt", [], 2),
        ("", ["-k", "s1"], 0),
        ("", ["--glyphgate-readings=suite.toml"], 2),
    ],
    ids=["crash", "crashes", "no restart", "-x", "-x -n2", "interrupt", "-k", "incomplete"],
)
def test_no_broken_run_changes_a_baseline(project, tests, words, code):
    project(REPORT)("--snapshot-update", code=0)
    accepted = BASELINE.read_bytes()
    project(REPORT + tests, wrong=[1])("--snapshot-update", *words, code=code)
    assert BASELINE.read_bytes() == accepted


def test_syrupy_treats_other_snapshots_as_usual(project):
    other = "def test_other(snapshot):\n    assert 1 == snapshot\n"
    project(REPORT + other + other.replace("other", "gone"))("--snapshot-update", code=0)
    assert "test_gone" in Path("__snapshots__/test_gate.ambr").read_text()
    project(REPORT + other)("--snapshot-update", code=0)
    assert "test_gone" not in Path("__snapshots__/test_gate.ambr").read_text()
    assert json.loads(BASELINE.read_text())["format"] == 3


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def test_syrupys_summary_counts_and_shows_the_baseline(project, workers):
    def printed(*words, code, settings="", wrong=()):
        return project(REPORT, settings, wrong=wrong)(workers, *words, code=code).stdout.str()

    assert "1 snapshot generated" in printed("--snapshot-update", code=0)
    assert "1 snapshot passed" in printed(code=0)
    failed = printed("--color=no", code=1, wrong=[1])
    assert all(part in failed for part in ("1 snapshot failed", "- spelling: 100.00"))
    refused = printed("--snapshot-update", code=1, wrong=[1], settings="min.spelling = 99")
    assert "snapshot updated" not in refused
    assert "1 snapshot updated" in printed("--snapshot-update", code=0, wrong=[1])


def test_only_new_baselines_can_be_written(project):
    project(REPORT)("--snapshot-update-new-only", code=0)
    accepted = BASELINE.read_bytes()
    project(REPORT, wrong=[1])("--snapshot-update-new-only", code=1)
    assert BASELINE.read_bytes() == accepted


def test_syrupy_cleans_up_its_own_and_never_a_baseline(project):
    other = "def test_other(snapshot):\n    assert 1 == snapshot\n"
    project(REPORT + other)("--snapshot-update", code=0)
    project(REPORT.replace("test_report", "test_renamed"))("--snapshot-update", code=0)
    assert not Path("__snapshots__/test_gate.ambr").exists()
    assert BASELINE.exists()
