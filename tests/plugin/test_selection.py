"""A test that was switched off does not count as passed, and does not switch off other tests."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import assert_says, readings, report, run_readings

OUT = "glyphgate-runs/suite"
LENIENT = "min = { spelling = 10 }"
SAMPLE = "def test_mine(score):\n    assert score.spelling >= 90\n"


def verdicts(out=OUT):
    """The set of the verdicts that report.json, summary.md and junit.xml give."""
    junit = ElementTree.parse(f"{out}/junit.xml").find("testsuite")
    summary = Path(out, "summary.md").read_text().removeprefix("## glyphgate ").partition(":")[0]
    found = {report(out)["verdict"], summary.lower()}
    if int(junit.get("errors")):
        found.add("no verdict")
    elif int(junit.get("failures")):
        found.add("failed")
    return found


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ("", ["-k", "not mine"]),
        ("", ["-k", "not mine", "-n2"]),
        ("@pytest.mark.slow\n", ["-m", "not slow"]),
        ("", ["--deselect", "test_gate.py::test_mine[s3]"]),
        ("@pytest.mark.skipif(True, reason='no GPU')\n", []),
        ("@pytest.mark.xfail\n", []),
        ("@pytest.mark.xfail(run=False)\n", []),
        ("def test_other(score):\n    pass\n", ["-k", "not mine"]),
    ],
)
def test_the_users_sample_test_switched_off_is_not_judged(project, marks, words):
    done = project(marks + SAMPLE, LENIENT, wrong=[3])(*words, code=0)
    assert done.outlines[-1].startswith("NOT JUDGED")
    assert verdicts() == {"not judged"}


def test_last_failed_is_not_judged(project):
    project(SAMPLE, LENIENT, wrong=[3])(code=1)
    done = project(SAMPLE, LENIENT, wrong=[4])("--lf", code=0)
    assert_says(done.outlines[-1], "NOT JUDGED:", "9 sample cases", "not run")


TWO = """
import pytest
suite = pytest.mark.glyphgate("suite.toml")

@suite
MARK
FIRST

@suite
def test_second(report):
    assert report.samples == 10
"""
FIRSTS = (
    "def test_first(report):\n    assert report.samples",
    "class TestFirst:\n    def test_first(self, report):\n        assert report.samples",
)


@pytest.mark.parametrize("first", FIRSTS, ids=["function", "class"])
@pytest.mark.parametrize(
    ("mark", "words"),
    [("skip", []), ("xfail", []), ("slow", ["-m", "not slow"]), ("slow", [])],
)
def test_a_mark_on_one_test_leaves_the_gates_to_the_others(project, pytester, first, mark, words):
    pytest_run = project(settings="min = { spelling = 99 }", wrong=[3])
    module = TWO.replace("MARK", f"@pytest.mark.{mark}").replace("FIRST", first)
    pytester.makepyfile(
        test_a=module.partition("@suite\ndef test_second")[0] if "class" in first else module
    )
    pytester.makepyfile(
        test_gate=TWO.replace("@suite\nMARK\nFIRST", "") if "class" in first else ""
    )
    done = pytest_run(*words, code=1)
    assert_says(done.outlines[-1], "FAILED: spelling", "95.00", "below", "99")
    assert done.parseoutcomes()["failed"] == 1


def test_two_markers_on_one_test_are_refused(project):
    marks = '@pytest.mark.glyphgate("suite.toml", min={"spelling": N})\n'
    tests = marks.replace("N", "99") + marks.replace("N", "10") + SAMPLE
    assert_says(
        project(tests)(code=2).outlines[-1], "test_mine", "2 glyphgate markers", "one marker"
    )


def test_options_without_a_marked_test_are_no_verdict(project, pytester, workers):
    pytest_run = project(SAMPLE)
    pytest_run("--glyphgate-out=out", code=0)
    pytester.makepyfile(test_gate="def test_unrelated():\n    assert 1 + 1 == 2")
    done = pytest_run(workers, "--glyphgate-min=spelling=90", "--glyphgate-out=out", code=2)
    assert_says(done.outlines[-1], "no test", "marker", "--glyphgate-min")
    assert verdicts("out") == {"no verdict"}
    assert (
        pytest_run(workers, "--glyphgate-device=cpu", code=0).outlines[-1].startswith("NOT JUDGED")
    )


@pytest.mark.parametrize(
    ("tests", "code", "verdict"),
    [
        ("def test_a(request):\n    assert request.getfixturevalue('report').cer > 1", 1, "failed"),
        ("def test_a(request):\n    assert request.getfixturevalue('report').cer < 1", 0, "passed"),
        ("def test_a(request):\n    request.getfixturevalue('score')", 2, "no verdict"),
        ("def test_a(request):\n    request.getfixturevalue('report_snapshot')", 2, "no verdict"),
        ("def test_a():\n    assert False", 1, "failed"),
        ("def test_a(report, report_snapshot):\n    assert report.samples", 2, "no verdict"),
    ],
)
def test_the_last_line_and_every_file_agree_with_the_exit_code(project, tests, code, verdict):
    done = project(tests, LENIENT)(code=code)
    assert done.outlines[-1].startswith(verdict.upper())
    assert verdicts() == {verdict}


def test_the_last_line_gives_the_verdict_of_the_whole_session(project, pytester):
    pytest_run = project(settings=LENIENT)
    pytester.makepyfile(test_other="def test_unrelated():\n    assert False")
    assert_says(pytest_run(code=1).outlines[-1], "FAILED:", "no gate", "pytest")
    readings(4, [0], "other.jsonl")
    marker = 'glyphgate("other.jsonl", readings="other.jsonl", min={"spelling": 100})'
    pytester.makepyfile(test_other="", test_a=f"import pytest\npytestmark = pytest.mark.{marker}")
    assert pytest_run(code=1).outlines[-1].startswith("FAILED: other: spelling is")
    last = pytest_run("-k", "not test_a", code=0).outlines[-1]
    assert_says(last, "NOT JUDGED:", " other ", "deselected")


@pytest.mark.parametrize("fault", ["suite", "module"])
def test_a_session_that_cannot_start_withdraws_the_last_verdict(project, pytester, workers, fault):
    project(settings=LENIENT)(code=0)
    if fault == "module":
        pytester.makepyfile(test_other="import no_such_module")
    project(settings="mn = 3" if fault == "suite" else "")(workers, code=2)
    assert verdicts() == {"no verdict"}


MERGE = "--glyphgate-merge=s1", "--glyphgate-merge=s2"


def shards(*options):
    for n in (1, 2):
        run_readings(f"--shard={n}/2", *options, out=f"s{n}").exits(0)


@pytest.mark.parametrize(("theirs", "ours"), [(99, ""), (99, LENIENT), (10, "min.spelling = 99")])
def test_a_merge_keeps_the_shards_gates_beside_the_suites(project, theirs, ours):
    pytest_run = project("def test_report(report):\n    assert report.samples", ours, wrong=[3])
    shards(f"--min=spelling={theirs}")
    assert_says(pytest_run(*MERGE, code=1).outlines[-1], "FAILED: spelling", "95.00", "99")
    pytest_run(*MERGE, "--glyphgate-min=spelling=50", code=0)


@pytest.mark.parametrize(
    ("theirs", "ours", "phrases"),
    [
        (["--word-similarity=20"], "", ["word_similarity", "was 20", "is 80"]),
        (["--protocol=text-animator"], "", ["protocol", "text-animator"]),
        (["--seed=3"], "", ["seed", "was 3"]),
        ([], 'metrics = "text,clip"', ["clip", "not measured"]),
    ],
)
def test_a_merge_refuses_shards_made_under_other_settings(project, theirs, ours, phrases):
    pytest_run = project(settings=ours)
    shards(*theirs)
    assert_says(pytest_run(*MERGE, code=2).outlines[-1], "shards", *phrases)


GATES = {
    "min": "min.spelling = 90",
    "max": 'max."*.extra_text" = 10',
    "floor": "sample_min.word_acc = 90",
    "allowance": "sample_max.cer = 0.1\nallowance = 0.2",
    "baseline": 'baseline = "b.json"',
    "paired": 'baseline_test = "paired"',
    "margin": "margin.odd.cer = 0.01",
    "tolerance": "tolerance.word_f1 = 1",
    "strict": "strict = true",
    "limit": "limit = 6",
}
TESTS = {
    "sample": SAMPLE,
    "report": "def test_report(report):\n    assert report.spelling >= 90\n",
    "late": "def test_late(request):\n    assert request.getfixturevalue('report').cer < 0.1\n",
}
MARKS = ["", "", "@pytest.mark.skip\n", "@pytest.mark.xfail\n", "@pytest.mark.slow\n"]
SELECTIONS = [[]] * 3 + [
    ["-k", k] for k in ("s1 or s2", "gate", "not mine", "not baseline", "complete")
]
SELECTIONS += [["-m", "not slow"], ["-x"], ["--lf"], ["--deselect=test_gate.py::test_report"]]


@pytest.mark.parametrize("examples", [8, pytest.param(120, marks=pytest.mark.full)])
def test_a_wrecked_model_never_passes_and_a_faultless_one_never_fails(project, examples):
    project(settings=GATES["baseline"])("--snapshot-update", code=0)
    good = Path("read.jsonl").read_text()
    wrecked = good.replace('"reading": "north harbour south garden"', '"reading": "xq zzk"')

    @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
    @given(
        st.sets(st.sampled_from(sorted(GATES)), max_size=4),
        st.dictionaries(st.sampled_from(sorted(TESTS)), st.sampled_from(MARKS)),
        st.sampled_from(SELECTIONS),
        st.sampled_from(["-n0"] * 5 + ["-n2"]),
    )
    def check(gates, tests, selection, workers):
        module = "".join(mark + TESTS[name] for name, mark in tests.items())
        pytest_run = project(module, "\n".join(GATES[name] for name in sorted(gates)))
        for content, wrong in ((wrecked, "PASSED"), (good, "FAILED")):
            Path("read.jsonl").write_text(content)
            done = pytest_run(workers, *selection, code=None)
            word = done.outlines[-1].partition(":")[0]
            assert word != wrong, done.stdout.str()
            assert done.ret in {"FAILED": [1], "NO VERDICT": [2], "PASSED": [0]}.get(word, [0, 5])

    check()
