"""A short version of perf/simulate.py, and the options of the comparison."""

import re
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import pytest
import simulate
from support import assert_says, glyphgate, jsonl, open_run, readings, run_readings

from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.compare import compare
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.judge import judge

ROLLS = [1, pytest.param(8, marks=pytest.mark.full)]


@pytest.mark.parametrize("more", ROLLS)
def test_false_alarms_stay_within_the_level(more):
    """Only a drop fails, so the rate is under half of the level of 0.05. The rolls are seeded."""
    assert simulate.alarms(90, 0, 125 * more, gate="word_acc,spelling,extra_text") <= 0.02
    assert np.isfinite(simulate.stops(300, 0, 40 * more)).mean() <= 0.01


@pytest.mark.parametrize("more", ROLLS)
@pytest.mark.parametrize(("prompts", "level"), [(90, 0.05), (6, 0.05), (5, 0.001), (6, 0.001)])
def test_with_all_the_default_gates_false_alarms_stay_within_the_level(prompts, level, more):
    assert simulate.alarms(prompts, 0, 125 * more, level=level) <= level


@pytest.mark.parametrize("more", ROLLS)
def test_a_real_drop_is_caught(more):
    assert simulate.alarms(1000, 5, 7 * more) == 1
    assert median(simulate.stops(1000, 10, 7 * more)) <= 105


def report_of(number, wrong=()):
    path = readings(number, wrong)
    return open_run(path, readings=path).report


def compared(old, new, **gating):
    return compare(Baseline.of(old), Baseline.of(new), Gating(**gating))


def test_tolerances():
    good, bad = report_of(10), report_of(10, [1])
    assert "odd.word_acc" in map(str, compared(good, bad).where("failed"))
    assert compared(good, bad, tolerance={"word_acc": 10}).metrics["word_acc"].gate == "held"
    assert compared(bad, good).passed
    assert compared(bad, good).where("improved")
    assert not compared(bad, good, strict=True).passed
    assert compared(good, good, strict=True).passed


def test_the_paired_test_tells_change_from_noise():
    old, paired = report_of(60, range(20)), {"baseline_test": "paired"}
    noise = compared(old, report_of(60, range(20, 40)), **paired)
    assert (noise.passed, noise.metrics["word_acc"].verdict) == (True, "unclear")
    assert_says(noise.notes[0], "60 prompts", "spelling", "unnoticed")

    worse = report_of(60, range(40))
    drop = compared(old, worse, **paired)
    assert (drop.passed, drop.metrics["word_acc"].verdict) == (False, "worse")
    assert {sample.id for sample in drop.lost} == {f"s{n}" for n in range(20, 40)}
    assert compared(
        old, worse, margin={"word_acc": 15, "spelling": 15, "verbatim": 30}, **paired
    ).passed


def test_gating_metrics_that_move_apart_asks_for_more_evidence():
    old, new = np.random.default_rng(1).random((2, 40, 5))
    new[:, 0] = old[:, 0] - 0.1 + 0.125 * np.resize([-3, -1, 1, 3], 40)
    alone, among_all = (Gating(baseline_test="paired", gate=gate) for gate in (["spelling"], []))
    assert compare(run_of(old), run_of(new), alone).metrics["spelling"].gate == "failed"
    assert compare(run_of(old), run_of(new), among_all).metrics["spelling"].gate == "held"


def blanks(prompts, blank, tagline=()):
    def reading(n):
        return "" if n < blank else "north harbour" + "\nbig sale" * (n in tagline)

    rows = ({"id": n, "text": "north harbour", "reading": reading(n)} for n in range(prompts))
    return open_run(jsonl("read.jsonl", rows), readings="read.jsonl").report


@pytest.mark.parametrize(
    ("prompts", "blank", "tagline", "outcome"),
    [
        (30, 6, [29], "failed"),
        (7, 7, range(7), "failed"),
        (5, 5, range(5), "inconclusive"),
        (5, 4, [], "inconclusive"),
    ],
)
def test_blank_pictures_do_not_pass_for_their_lack_of_extra_text(prompts, blank, tagline, outcome):
    result = compared(blanks(prompts, 0, tagline), blanks(prompts, blank), baseline_test="paired")
    assert result.outcome() == outcome


def test_a_tagline_that_turns_into_junk_fails():
    def tagged(line):
        rows = ({"id": n, "text": "OPEN", "reading": f"OPEN\n{line}"} for n in range(8))
        return open_run(jsonl("read.jsonl", rows), readings="read.jsonl").report

    result = compared(tagged("fresh daily"), tagged("frxsh dqily"), baseline_test="paired")
    assert list(map(str, result.where("failed"))) == ["gibberish"]


def run_of(rows):
    """A run in which each prompt has a row of values for `simulate.COLUMNS`, from 0 to 1."""
    tallies = [
        Tally(
            id=str(n), counts={name: (x, 1) for name, x in zip(simulate.COLUMNS, row, strict=True)}
        )
        for n, row in enumerate(rows.tolist())
    ]
    return Baseline(
        signature={"protocol": "textatlas"},
        primary="word_acc",
        catalog=simulate.CATALOG,
        metrics=dict(zip(simulate.COLUMNS, 100 * rows.mean(axis=0), strict=True)),
        subsets={},
        columns=simulate.COLUMNS,
        tallies=tallies,
    )


@pytest.mark.parametrize("together", [True, False], ids=["metrics agree", "metrics differ"])
@pytest.mark.parametrize(
    ("prompts", "level", "strict"),
    [(5, 0.05, False), (6, 0.05, True), (8, 0.05, False), (8, 0.3, False), (6, 0.001, False)],
)
def test_the_paired_test_is_exact(prompts, level, strict, together):
    """If nothing has changed, each way to deal out the prompts' two scores is as likely as any."""
    scores = np.random.default_rng(prompts).random((2, prompts, 1 if together else 5))
    scores = abs(scores - [0, 1, 0, 1, 0])  # for two of the metrics, lower is better
    gating = Gating(baseline_test="paired", level=level, strict=strict)
    failures = []
    for swapped in product([False, True], repeat=prompts):
        old, new = np.where(np.array(swapped)[:, None], scores, scores[::-1])
        failures.append(compare(run_of(old), run_of(new), gating).outcome() == "failed")
    assert np.mean(failures) <= level
    if together:
        assert any(failures) == (2**-prompts <= level)


def test_its_interval_covers_the_true_change():
    chance = np.random.default_rng(0)
    covered = []
    for _ in range(200):
        old, noise = 0.3 + 0.4 * chance.random((25, 5)), chance.normal(0, 0.05, (25, 5))
        change = compare(run_of(old), run_of(old - 0.1 + noise), Gating()).metrics["spelling"]
        covered.append(change.interval[0] <= -10 <= change.interval[1])
    assert 0.91 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(("level", "needed"), [(0.05, 5), (0.01, 7), (0.001, 10)])
def test_a_suite_that_is_too_small_to_fail_does_not_pass(level, needed):
    def outcome(prompts, wrong):
        old, new = report_of(prompts), report_of(prompts, range(wrong))
        return compared(old, new, baseline_test="paired", level=level)

    assert (outcome(needed, 0).outcome(), outcome(needed, needed).outcome()) == ("passed", "failed")
    same, broken = outcome(needed - 1, 0), outcome(needed - 1, needed - 1)
    assert (same.outcome(), broken.outcome()) == ("too small", "inconclusive")
    assert (same.passed, broken.passed) == (False, False)
    assert_says(same.summary_line(), f"needs {needed} prompts", f"has {needed - 1}")


def test_a_tolerance_takes_the_place_of_a_test_with_too_few_prompts():
    gates = {"baseline_test": "paired", "gate": "spelling", "tolerance": {"spelling": 1}}
    assert compared(report_of(3), report_of(3), **gates).outcome() == "passed"
    assert compared(report_of(3), report_of(3, [0]), **gates).outcome() == "failed"


def test_a_small_suite_ends_alike_in_a_run_in_compare_and_in_python():
    paired = "--baseline=b.json", "--baseline-test=paired"
    readings(3)
    run_readings("--baseline=b.json", "--snapshot-update", out="old")
    assert_says(run_readings(*paired, out="same").exits(0).last, "NOT JUDGED", "needs 5 prompts")
    assert_says(glyphgate("compare", "old", "same").exits(0).last, "NOT JUDGED", "needs 5 prompts")
    assert 'skipped="1"' in Path("same/junit.xml").read_text()
    assert not judge(report_of(3), Gating(baseline="b.json", baseline_test="paired"))

    readings(3, range(3))
    phrases = "NO VERDICT", "100.00 to 50.00", "needs 5 prompts"
    assert_says(run_readings(*paired, out="broken").exits(2).last, *phrases)
    run_readings(*paired, "--min=spelling=90", out="new").exits(1)
    assert_says(glyphgate("compare", "old", "new", "--out=cmp").exits(2).last, *phrases)
    assert "north harbour" in Path("cmp/report.html").read_text()
    assert_says(glyphgate("compare", "old", "same", "new").exits(2).last, "new", "needs 6 prompts")


def test_a_drop_that_is_not_yet_significant_is_told_as_such():
    readings(30)
    run_readings("--baseline=b.json", "--snapshot-update", out="old")
    readings(30, range(4))
    ran = run_readings("--baseline=b.json", "--baseline-test=paired", out="new")
    for done in (ran, glyphgate("compare", "old", "new")):
        assert_says(done.exits(0).last, "PASSED", "4 of 30 prompts worse", "not yet significant")
        assert "worse, allowed" not in done.text
        assert "no gated metric is worse" not in done.text
    needed = int(re.search(r"about (\d+) prompts would settle", done.last)[1])
    assert 38 <= needed <= 120
    more = report_of(needed), report_of(needed, range(needed * 4 // 30))
    assert compared(*more, baseline_test="paired").outcome() == "failed"


def test_a_failed_tolerance_says_whether_it_may_be_noise():
    assert "within the noise" in compared(report_of(30), report_of(30, [0])).summary_line()
    assert "noise" not in compared(report_of(30), report_of(30, range(9))).summary_line()


@pytest.mark.parametrize("test", ["tolerance", "paired"])
def test_swapped_prices_fail_under_the_defaults(test):
    def priced(reading):
        rows = ({"id": n, "text": "Was $80 now $40", "reading": reading} for n in range(6))
        return open_run(jsonl("read.jsonl", rows), readings="read.jsonl").report

    result = compared(priced("Was $80 now $40"), priced("Was $40 now $80"), baseline_test=test)
    assert (result.outcome(), result.metrics["spelling"].new) == ("failed", 100)
    assert_says(result.summary_line(), "verbatim", "100.00 to 0.00")


def test_the_outputs_of_one_prompt_count_as_one():
    plain = report_of(20, range(8))
    rows = (
        {
            "id": f"s{n}_{seed}",
            "reading": "north harbour" if n < 8 else "north harbour south garden",
        }
        for n in range(20)
        for seed in range(4)
    )
    seeded = open_run("read.jsonl", seeds=4, readings=jsonl("seeded.jsonl", rows)).report
    assert seeded.samples == 80
    assert seeded.intervals["word_acc"] == pytest.approx(plain.intervals["word_acc"], abs=2.5)
