"""A short version of perf/simulate.py, and the options of the comparison."""

from statistics import median

import numpy as np
import pytest
import simulate
from support import assert_says, jsonl, open_run, readings

from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.compare import compare
from glyphgate.verdict.gating import Gating

ROLLS = [1, pytest.param(8, marks=pytest.mark.full)]


@pytest.mark.parametrize("more", ROLLS)
def test_false_alarms_stay_within_the_level(more):
    """Only a drop fails, so the rate is under half of the level of 0.05. The rolls are seeded."""
    assert simulate.alarms(90, 0, 125 * more) <= 0.02
    assert np.isfinite(simulate.stops(300, 0, 40 * more)).mean() <= 0.01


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
    noise = compared(old, report_of(60, range(19, 40)), **paired)
    assert (noise.passed, noise.metrics["word_acc"].verdict) == (True, "unclear")
    assert_says(noise.notes[0], "60 prompts", "word_acc", "unnoticed")

    worse = report_of(60, range(40))
    drop = compared(old, worse, **paired)
    assert (drop.passed, drop.metrics["word_acc"].verdict) == (False, "worse")
    assert {sample.id for sample in drop.lost} == {f"s{n}" for n in range(20, 40)}
    assert compared(old, worse, margin={"word_acc": 15, "spelling": 15}, **paired).passed


def test_gating_several_metrics_asks_for_more_evidence():
    old, new = report_of(60), report_of(60, range(5))
    assert not compared(old, new, baseline_test="paired", gate="word_acc").passed
    assert compared(
        old, new, baseline_test="paired", gate="word_acc,cer,*.word_acc,*.cer,*.word_f1"
    ).passed


def test_too_few_samples_are_compared_by_tolerance():
    few = compared(report_of(3), report_of(3, range(3)), baseline_test="paired")
    assert (few.passed, few.metrics["spelling"].tolerance) == (False, 0.5)
    assert compared(report_of(3), report_of(3), baseline_test="paired").passed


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
