from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import assert_says, figures, jsonl, readings, report, rows

OUT = "glyphgate-runs/suite"
SAMPLE = "def test_sample(score):\n    assert score.cer <= 0.3\n"
REPORT = "def test_report(report):\n    assert report.word_acc >= 90\n"


def test_the_report_is_the_same_however_it_is_run(project):
    seen = "def test_report(report):\n    assert (report.samples, report.word_acc) == (10, 90)\n"
    pytest_run, found = project(seen, wrong=[1, 2]), []
    for words in (["-n0"], ["-n2"], ["-n2", "--dist=worksteal"], ["-n2", "-k", "test_report"]):
        pytest_run(*words, code=0)
        found.append((figures(OUT), rows(OUT)))
    assert all(each == found[0] for each in found)
    assert list(rows(OUT)) == [f"s{n}" for n in range(10)]


def test_a_failing_sample_shows_what_was_read(project, workers):
    done = project(SAMPLE + REPORT, wrong=[3])(workers, code=1)
    done.assert_outcomes(passed=11, failed=1)
    done.stdout.fnmatch_lines(["*test_sample[[]s3]*", "asked: north harbour[[] south garden]"])
    assert done.outlines[-1].startswith("FAILED: 1 sample")
    suite = ElementTree.parse(f"{OUT}/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("12", "1")


def test_many_failures_do_not_bury_the_verdict(project):
    done = project(SAMPLE, number=150, wrong=range(150))(code=1)
    done.assert_outcomes(failed=150, passed=1)
    assert len(done.outlines) < 250
    assert done.outlines[-1].startswith("FAILED: 150 sample")


def test_a_missing_score_is_no_verdict_even_when_a_gate_would_fail(project, workers):
    pytest_run = project(REPORT, "min = { word_acc = 99 }", wrong=range(10))
    Path("some.jsonl").write_text("".join(Path("read.jsonl").read_text().splitlines(True)[1:]))
    done = pytest_run(workers, "--glyphgate-readings=some.jsonl", code=2)
    done.assert_outcomes(passed=9, errors=2, failed=2)
    assert done.outlines[-1].startswith("NO VERDICT: s0: ")
    assert (report(OUT)["complete"], report(OUT)["samples"]) == (False, 9)


def test_a_bad_suite_is_no_verdict(project, workers):
    done = project(SAMPLE, "mn = 3")(workers, code=2)
    assert_says(done.outlines[-1], "NO VERDICT", "suite.toml", "'mn'", "'min'")
    done.stdout.no_fnmatch_line("*.py:*: in *")


@pytest.mark.parametrize(
    ("tests", "culprit"),
    [
        ("def test_report(report):\n    assert report.word_ac > 1", "'word_ac'"),
        ("def test_report(report):\n    assert report.fid < 1", "fid"),
        (
            "@pytest.mark.xfail\ndef test_sample(score):\n    assert score.clip_score > 0",
            "clip_score",
        ),
    ],
)
def test_a_mistake_in_a_test_gives_no_verdict(project, tests, culprit):
    assert_says(project(tests)(code=2).outlines[-1], "NO VERDICT", culprit)


def test_a_test_module_that_cannot_be_imported_exits_with_2(project):
    done = project("import no_such_module")(code=2)
    assert_says(done.stdout.str(), "ModuleNotFoundError", "no_such_module")


@pytest.mark.parametrize(("wrong", "code"), [([1, 2], 0), ([1, 2, 3], 1)])
def test_an_allowance(project, wrong, code):
    done = project(settings="sample_min = { word_acc = 60 }\nallowance = 0.2", wrong=wrong)(
        code=code
    )
    done.assert_outcomes(passed=12 - len(wrong) - code, xfailed=len(wrong), failed=code)


def test_thresholds_on_subsets(project):
    done = project(settings='min = { word_acc = 90, "*.word_acc" = 90 }', wrong=[1, 3])(code=1)
    done.assert_outcomes(passed=13, failed=1)
    assert_says(done.outlines[-1], "FAILED: odd.word_acc", "80.00")


def test_a_run_with_deselected_gates_is_not_judged(project, workers):
    done = project(REPORT, wrong=range(10))(workers, "-k", "s3", code=0)
    assert_says(done.outlines[-1], "NOT JUDGED:", "2 gates", "not run")
    assert (report(OUT)["verdict"], report(OUT)["complete"]) == ("not judged", False)


def test_last_failed_brings_back_the_gates_that_passed(project, workers):
    project(SAMPLE + REPORT, wrong=[3])(workers, code=1)
    done = project(SAMPLE + REPORT, wrong=[4, 5, 6])(workers, "--lf", code=1)
    done.assert_outcomes(passed=2, failed=1)
    assert report(OUT)["metrics"]["word_acc"] == 85


def test_stopping_at_the_first_failure_is_a_failure(project, workers):
    project(SAMPLE, number=40, wrong=[0])(workers, "-x", code=1)


def test_a_sample_with_nothing_to_count_is_skipped(project):
    pytest_run = project(SAMPLE)
    jsonl(
        "read.jsonl", ({"id": text or "none", "text": text, "reading": text} for text in ("a", ""))
    )
    pytest_run(code=0).assert_outcomes(passed=2, skipped=1)


def test_markers_on_classes_and_functions_are_suites_of_their_own(project, pytester, workers):
    pytest_run = project()
    readings(4, [0], "other.jsonl")
    pytester.makeini("[pytest]\npython_functions = check_*")
    pytester.makepyfile(
        test_gate="""
        import pytest

        @pytest.mark.glyphgate("suite.toml", min={"word_acc": 100})
        class TestOne:
            def check_sample(self, score):
                assert score.word_acc == 100

        @pytest.mark.glyphgate("other.jsonl", readings="other.jsonl", min={"word_acc": 100})
        def check_other(report):
            assert report.samples == 4
        """
    )
    pytest_run(workers, "--glyphgate-out=out", code=1).assert_outcomes(passed=18, failed=1)
    assert [report(f"out/{name}")["verdict"] for name in ("suite", "other")] == ["passed", "failed"]


GENERATOR = """
import pytest
from glyphgate.generate.synthetic import render

SUITE = {"metrics": "text", "size": "400x300", "min": {"word_acc": 99}}
pytestmark = pytest.mark.glyphgate("read.jsonl", **SUITE)

@pytest.fixture(scope="SCOPE")
def glyphgate_generator():
    return lambda request: render(request)
"""


@pytest.mark.parametrize(("scope", "code"), [("session", 0), ("function", 2)])
def test_a_generator_from_a_fixture(project, pytester, scope, code):
    pytest_run = project(number=2)
    pytester.makepyfile(test_gate=GENERATOR.replace("SCOPE", scope))
    last = pytest_run(code=code).outlines[-1]
    if scope == "session":
        assert last.startswith("PASSED")
    else:
        assert_says(last, "glyphgate_generator", 'scope="session"')


def test_a_project_that_does_not_use_the_plugin_pays_nothing(project, pytester, workers):
    pytest_run = project()
    pytester.makepyfile(
        test_gate="""
        import sys, pytest

        @pytest.fixture
        def score():
            return 3

        def test_own(score):
            assert score == 3
            assert not {"numpy", "pydantic", "PIL", "cv2"} & set(sys.modules)
        """
    )
    pytest_run(workers, code=0, cold=True).stdout.no_fnmatch_line("*VERDICT*")
    assert not Path("glyphgate-runs").exists()
