"""A baseline that another version of the code made, and its renewal."""

import json
import shlex
from pathlib import Path

import pytest
import warm
from support import (
    assert_says,
    glyphgate,
    jsonl,
    picture,
    readings,
    report,
    run,
    run_readings,
    signs,
)

from glyphgate import Evaluator, GlyphgateError

BASELINE = Path("b.json")
WITH_BASELINE = f"--baseline={BASELINE}"


def edit(change, path=BASELINE):
    stored = json.loads(path.read_text())
    change(stored)
    path.write_text(json.dumps(stored))


def older_reader(stored):
    stored["signature"]["text"]["reader_version"] = "0"


def older_protocol(stored):
    stored["signature"]["version"] = "0"


def older_metric(name):
    return lambda stored: stored["catalog"][name].update(version=0)


def printed_command(text, program="glyphgate"):
    (line,) = (line for line in text.splitlines() if line.startswith("NO VERDICT"))
    return shlex.split(line.rpartition(f": {program} ")[2])


@pytest.fixture
def accepted():
    readings()
    run_readings(WITH_BASELINE, "--snapshot-update", out="old").exits(0)


def test_another_reader_version_is_refused_before_any_work_and_the_command_renews_it():
    manifest = jsonl("my signs.jsonl", [{"id": "a", "text": "garden"}])
    run(
        manifest, WITH_BASELINE, "--generator=synthetic", "--outputs=old", "--snapshot-update"
    ).exits(0)
    edit(older_reader)
    words = manifest, WITH_BASELINE, "--generator=synthetic", "--outputs=new", "--min=spelling=90"
    done = run(*words).exits(2).says("b.json", "version 0", "rapidocr reader", "glyphgate 0.")
    done.says("point --outputs and --generator", "thresholds")
    assert not list(Path().glob("new/*.png"))
    glyphgate(*printed_command(done.last)).exits(0, "the same outputs")
    run(*words).exits(0, "PASSED")


@pytest.mark.usefixtures("accepted")
@pytest.mark.parametrize("option", ["--limit=4", "--shard=1/2", "--stop-early"])
def test_the_renewal_command_drops_options_that_would_prevent_the_renewal(option):
    edit(older_protocol)
    done = run_readings(WITH_BASELINE, option).exits(2).says("version 0", "textatlas protocol")
    glyphgate(*printed_command(done.last)).exits(0, "wrote the baseline")
    run_readings(WITH_BASELINE, "--strict").exits(0, "PASSED")


def test_the_renewal_command_keeps_the_limit_that_the_baseline_was_made_with():
    readings()
    run_readings(WITH_BASELINE, "--limit=4", "--snapshot-update").exits(0)
    edit(older_protocol)
    assert "--limit=4" in printed_command(run_readings(WITH_BASELINE, "--limit=4").exits(2).last)


@pytest.mark.usefixtures("accepted")
def test_the_renewal_command_works_for_a_merge():
    for number in (1, 2):
        run_readings(f"--shard={number}/2", out=f"s{number}").exits(0)
    edit(older_metric("cer"))
    done = glyphgate("merge", "s1", "s2", "--out=out", WITH_BASELINE).exits(2, "the metric cer")
    glyphgate(*printed_command(done.last)).exits(0, "wrote the baseline", "the same outputs")


@pytest.mark.usefixtures("accepted")
def test_the_renewal_command_works_under_pytest():
    settings = 'readings="read.jsonl", baseline="b.json", stop_early=True'
    Path("test_gate.py").write_text(
        f'import pytest\npytestmark = pytest.mark.glyphgate("read.jsonl", {settings})'
    )
    edit(older_protocol)
    code, text = warm.call("pytest", ["--glyphgate-min=spelling=90"])
    words = printed_command(text, "pytest")
    assert (code, words[-2:]) == (2, ["--glyphgate-min=spelling=90", "--snapshot-update"])
    assert warm.call("pytest", words)[0] == 0
    assert json.loads(BASELINE.read_text())["signature"]["version"] == "1"


@pytest.mark.usefixtures("accepted")
@pytest.mark.parametrize(
    ("metric", "options", "gated"),
    [
        ("spelling", [], True),
        ("cer", [], True),
        ("spelling", ["--baseline-test=paired"], True),
        ("cer", ["--baseline-test=paired"], False),
        ("cer", ["--baseline-test=paired", "--margin=odd.cer=0.1"], True),
        ("cer", ["--baseline-test=paired", "--tolerance=cer=0.1"], True),
        ("spelling", ["--baseline-test=paired", "--gate=cer"], False),
    ],
)
def test_a_redefined_metric_is_refused_if_it_gates_and_else_is_not_compared(metric, options, gated):
    edit(older_metric(metric))
    done = run_readings(WITH_BASELINE, *options)
    if gated:
        done.exits(2).says("version 0", f"metric {metric}", "--snapshot-update")
    else:
        done.exits(0, "PASSED", f"not compared: {metric}")
        assert metric not in json.loads(Path("out/comparison.json").read_text())["metrics"]


@pytest.mark.usefixtures("accepted")
def test_compare_and_merge_refuse_a_redefined_metric():
    run_readings().exits(0)
    edit(older_metric("spelling"), Path("old/report.json"))
    glyphgate("compare", "old", "out").exits(2, "the metric spelling")
    for number in (1, 2):
        run_readings(f"--shard={number}/2", out=f"s{number}").exits(0)
    edit(lambda stored: older_metric("cer")(stored["merge"]["plan"]), Path("s1/report.json"))
    glyphgate("merge", "s1", "s2", "--out=out").exits(2, "versions.cer")


TWO_SUITES = """
import pytest

@pytest.mark.glyphgate("read.jsonl", readings="read.jsonl", baseline="b.json")
class TestOutdated:
    pass

@pytest.mark.glyphgate("other.jsonl", readings="other.jsonl", baseline="other.json")
class TestWorse:
    pass

def test_unrelated(snapshot):
    assert snapshot == open("value").read()
"""


def test_the_renewal_command_leaves_other_tests_baselines_and_snapshots_alone():
    readings()
    readings(path="other.jsonl")
    Path("test_gate.py").write_text(TWO_SUITES)
    Path("value").write_text("right")
    assert warm.call("pytest", ["--snapshot-update"])[0] == 0
    others = [Path("other.json"), Path("__snapshots__/test_gate.ambr")]
    before = [path.read_bytes() for path in others]

    edit(older_protocol)
    readings(wrong=[1, 2], path="other.jsonl")
    Path("value").write_text("broken")
    _, text = warm.call("pytest", ["test_gate.py::TestOutdated"])
    assert warm.call("pytest", printed_command(text, "pytest"))[0] == 0
    assert json.loads(BASELINE.read_text())["signature"]["version"] == "1"
    assert [path.read_bytes() for path in others] == before


def test_the_renewal_command_names_only_the_outdated_one_of_several_suites():
    for name in ("old", "worse"):
        readings(path=f"{name}.jsonl")
        Path(f"{name}.toml").write_text(f'samples = "{name}.jsonl"\nreadings = "{name}.jsonl"')
    words = "run", "old.toml", "worse.toml", "--baseline=kept", "--min=spelling=50", "--out=out"
    glyphgate(*words, "--snapshot-update").exits(0)
    before = Path("kept/worse.json").read_bytes()

    edit(older_protocol, Path("kept/old.json"))
    readings(wrong=[1, 2], path="worse.jsonl")
    refusal = next(line for line in glyphgate(*words).exits(2).text.splitlines() if "Renew" in line)
    glyphgate(*printed_command(refusal)).exits(0, "wrote the baseline")
    assert Path("kept/worse.json").read_bytes() == before
    glyphgate(*words).exits(1)


@pytest.mark.usefixtures("accepted")
def test_outdated_shards_are_to_be_scored_again_and_never_renew_a_newer_baseline():
    for number in (1, 2):
        run_readings(f"--shard={number}/2", out=f"s{number}").exits(0)
    edit(lambda stored: stored["catalog"]["spelling"].update(version=99))
    done = glyphgate("merge", "s1", "s2", WITH_BASELINE, "--out=out").exits(2, "shards again")
    assert "--snapshot-update" not in done.last


def test_a_renewal_says_whether_it_is_made_from_the_accepted_pictures():
    words = WITH_BASELINE, "--snapshot-update"
    assert "old baseline" not in run(signs(), *words).exits(0).last
    first = json.loads(BASELINE.read_text())
    assert first["release"] == report()["glyphgate"]

    assert "the same outputs" in run(signs(folder="moved"), *words).exits(0).last
    assert json.loads(BASELINE.read_text())["outputs"] == first["outputs"]

    picture("garden", ink="navy").save("garden.png")
    last = run("signs.jsonl", *words).exits(0).last
    assert_says(last, "1 of 3", "differ", "garden")
    assert json.loads(BASELINE.read_text())["outputs"] != first["outputs"]


def test_an_evaluator_refuses_at_once_and_says_how_to_renew():
    scored = Evaluator().score([picture("garden")], ["garden"])
    assert scored.save_baseline(BASELINE) is None
    edit(older_reader)
    with pytest.raises(GlyphgateError, match=r"version 0.*rapidocr.*save_baseline"):
        Evaluator(baseline=BASELINE)
    with pytest.raises(GlyphgateError, match=r"version 0.*rapidocr.*save_baseline"):
        scored.judge(baseline=BASELINE)
    assert "the same outputs" in scored.save_baseline(BASELINE)
    assert scored.judge(baseline=BASELINE)
