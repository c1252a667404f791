"""Every request takes effect, or is refused; and every file agrees with the exit code."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import assert_says, glyphgate, jsonl, readings, report, run_readings

PAIRED = "--baseline=b.json", "--baseline-test=paired"


def read_as(reading, number=20, only=None, text="Only $19.99 for flux.cpp"):
    """Half of the samples are in the subset `a`. `only` picks those that get the reading."""
    jsonl(
        "read.jsonl",
        (
            {
                "id": f"s{n}",
                "subset": "ab"[n % 2],
                "text": text,
                "reading": reading if reading is not None and (only is None or only(n)) else text,
            }
            for n in range(number)
        ),
    )


@pytest.fixture
def accepted():
    read_as(None)
    run_readings("--baseline=b.json", "--snapshot-update", out="old").exits(0)


@pytest.mark.usefixtures("accepted")
@pytest.mark.parametrize(
    ("reading", "metric"),
    [("Only $79.99 for flix..cpp", "spelling"), ("Only $19.99 for flux.cpp xq zz", "extra_text")],
)
def test_the_default_gates_see_what_word_accuracy_does_not(reading, metric):
    read_as(reading)
    run_readings(*PAIRED).exits(1, f"FAILED: {metric} ")
    assert report()["metrics"]["word_acc"] == 100
    assert list(report()["metrics"])[:2] == ["spelling", "extra_text"]
    glyphgate("compare", "old", "out").exits(1, f"FAILED: {metric} ")
    first_to_show = {"spelling": "verbatim"}.get(metric, metric)  # it falls further
    run_readings("--baseline=b.json", "--stop-early").exits(1, f"stopped early: {first_to_show}")


@pytest.mark.usefixtures("accepted")
def test_a_margin_gates_its_metric_and_its_subset():
    read_as("ONLY $19.99 FOR FLUX.CPP")
    run_readings(*PAIRED).exits(0, "PASSED")
    run_readings(*PAIRED, "--margin=cer=0.01").exits(1, "FAILED: cer ")
    read_as("", only=lambda n: n % 2)
    lenient = [f"--margin={name}=90" for name in ("spelling", "verbatim", "word_acc")]
    run_readings(*PAIRED, *lenient).exits(0, "PASSED")
    run_readings(*PAIRED, *lenient, "--margin=b.word_acc=5").exits(1, "FAILED: b.word_acc ")
    glyphgate("compare", "old", "out", *lenient, "--margin=*.spelling=5").exits(
        1, "FAILED: b.spelling "
    )


@pytest.mark.usefixtures("accepted")
@pytest.mark.parametrize(
    ("options", "phrases"),
    [
        (["--tolerance=word_acc=1"], ["no baseline", "tolerance word_acc", "--baseline"]),
        (["--strict"], ["no baseline", "strict", "--baseline"]),
        (["--baseline-test=tolerance"], ["no baseline", "baseline_test", "--baseline"]),
        (["--baseline-test=paired", "--gate=cer"], ["no baseline", "gate cer", "--baseline"]),
        (["--strict", "-n2"], ["no baseline", "strict", "--baseline"]),
        (["--min=word_acc=0.85"], ["0 to 100", "word_acc=85", "word_acc=0.85%"]),
        (["--sample-min=*.spelling=0.5"], ["0 to 100", "spelling=50"]),
        (
            ["--baseline=b.json", "--tolerance=word_acc=100"],
            ["tolerance", "word_acc", "0 to 100", "no change"],
        ),
        (["--baseline=b.json", "--tolerance=a.cer=5"], ["tolerance", "cer", "0 to 1", "no change"]),
        ([*PAIRED, "--margin=cer=1"], ["margin", "cer", "0 to 1", "no change"]),
        (["--max=fid=5%"], ["fid", "plain number"]),
        (["--outputs=new-images"], ["read.jsonl", "new-images", "readings or outputs"]),
    ],
)
def test_a_request_that_could_not_take_effect_is_refused(options, phrases):
    assert_says(run_readings("--min=spelling=50", *options).exits(2).last, *phrases)


@pytest.mark.usefixtures("accepted")
def test_compare_refuses_a_tolerance_on_what_was_not_measured():
    glyphgate("compare", "old", "old", "--out=both").exits(0)
    glyphgate("compare", "old", "old", "--tolerance=fid=1", "--out=both").exits(2, "tolerance fid")
    assert json.loads(Path("both/comparison.json").read_text())["passed"] is False
    assert "NO VERDICT" in Path("both/summary.md").read_text()


@pytest.mark.parametrize(
    ("option", "code", "phrases"),
    [
        ("--min=word_acc=0.85%", 0, ["PASSED", "word_acc>=0.85"]),
        ("--max=cer=10%", 0, ["PASSED", "cer<=0.1"]),
        ("--max=extra_text=0.5", 0, ["PASSED"]),
        ("--max=spelling=90", 2, ["wrong way", "higher", "mean min"]),
        ("--min=cer=0.1", 2, ["wrong way", "lower", "mean max"]),
        ("--sample-max=spelling=100", 0, ["cannot fail", "NOT JUDGED"]),
        ("--min=word_acc=1", 0, ["1 of 100", "write 100"]),
        (
            "--min=word_acc=50 --max=word_acc=99",
            1,
            ["FAILED: word_acc", "above the greatest allowed, 99"],
        ),
    ],
)
def test_a_suspicious_threshold_is_accepted_warned_of_or_refused(option, code, phrases):
    readings()
    run_readings(*option.split()).exits(code, *phrases)


def test_an_option_without_effect_is_named_in_the_verdict():
    readings()
    done = run_readings("--min=spelling=90", "--frames=3", "--ocr=easyocr", "--reuse-existing")
    assert_says(done.exits(0).last, "no effect", "reuse_existing, ocr, frames)")


def test_a_star_covers_the_samples_that_have_no_subset():
    def write(reading):
        named = ({"id": n, "subset": "a", "text": "yes", "reading": "yes"} for n in range(50))
        bare = ({"id": f"b{n}", "text": "yes", "reading": reading} for n in range(5))
        jsonl("read.jsonl", [*named, *bare])

    write("yes")
    run_readings("--min=*.word_acc=90", "--baseline=b.json", "--snapshot-update").exits(0, "PASSED")
    write("no")
    for options in (["--min=*.word_acc=90"], [*PAIRED, "--gate=*.word_acc"]):
        assert "(no subset).word_acc" in run_readings(*options).exits(1).last
    run_readings("--sample-min=*.word_acc=90").exits(1).says("5 of 55 samples", "b0", "b1")


@pytest.mark.parametrize("table", ["columns", "generator_options", "min"])
@pytest.mark.parametrize("line", ['baseline = "b.json"', "max = { cer = 0.1 }", "strict = true"])
def test_a_gate_typed_below_a_table_is_refused(table, line):
    readings()
    Path("s.toml").write_text(f'samples = "read.jsonl"\nreadings = "read.jsonl"\n[{table}]\n{line}')
    glyphgate("run", "s.toml").exits(2).says(
        "s.toml", line.split()[0], f"below [{table}]", "move it"
    )


def test_another_setting_typed_below_columns_is_refused():
    readings()
    Path("s.toml").write_text('samples = "read.jsonl"\n[columns]\nid = "id"\noutputs = "new"')
    glyphgate("run", "s.toml").exits(2).says("no column 'new'", "above", "[table]")


@pytest.mark.parametrize(
    "options",
    [["--min=word_ac=1"], ["--limit=x"], ["--no-such-flag"], ["--", "-k", "nothing"], ["--strict"]],
)
def test_a_run_that_cannot_start_withdraws_the_last_verdict(options):
    readings()
    run_readings("--min=spelling=90").exits(0, "PASSED")
    run_readings(*options).exits(2)
    assert report()["verdict"] == "no verdict"
    for name in ("summary.md", "report.html"):
        assert "NO VERDICT" in Path("out", name).read_text()
    assert ElementTree.parse("out/junit.xml").find("testsuite").get("errors") == "1"
    glyphgate("compare", "out", "out").exits(0).says("scores in out", "before", "failed")


def test_a_broken_suite_file_withdraws_the_verdict_in_the_folder_that_it_names():
    readings()
    text = 'samples = "read.jsonl"\nreadings = "read.jsonl"\nout = "mine"\nmin.spelling = 90\n'
    Path("s.toml").write_text(text)
    glyphgate("run", "s.toml").exits(0, "PASSED")
    Path("s.toml").write_text(f"{text}basline = 1")
    glyphgate("run", "s.toml").exits(2, "'basline'")
    assert report("mine")["verdict"] == "no verdict"


def test_a_merge_that_cannot_start_leaves_its_shards_alone():
    readings()
    run_readings("--shard=1/2", out="s1")
    for more in ([], ["--no-such-flag"]):
        glyphgate("merge", "s1", "--out=s1", *more).exits(2)
    assert report("s1")["samples"] == 5
