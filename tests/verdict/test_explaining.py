"""Many runs, the breakdown, and where a drop lies."""

import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import WORDS, assert_says, glyphgate, jsonl, open_run, report, run_readings

from glyphgate.observe.observed import FrameText
from glyphgate.read.lines import TextLine
from glyphgate.scoring.aligned import align_stored, record_misses
from glyphgate.scoring.score import Score
from glyphgate.verdict.diagnosis import describe_drop


def timetable(name, wrong, *options):
    """Of 40 samples, the first `wrong` get their number wrong."""
    rows = (
        {
            "id": f"s{n}",
            "text": f"{WORDS[n % 8]} 1{n:02}",
            "reading": f"{WORDS[n % 8]} {7 if n < wrong else 1}{n:02}",
        }
        for n in range(40)
    )
    return run_readings(*options, path=jsonl(f"{name}.jsonl", rows), out=name)


def test_many_runs_are_ranked_and_told_apart_from_noise():
    for name, wrong in {"base": 2, "int4": 24, "int8": 3, "tuned": 1}.items():
        label = ["--label=fp16"] if name == "base" else []
        timetable(name, wrong, *label)
    done = glyphgate("compare", "base", "int4", "int8", "tuned", "--out=out")
    done.exits(1).says("int4: Spelling of numbers", "95 to 40", "words held")
    assert_says(done.last, "FAILED: int4", "worse than fp16", "first: tuned")
    assert "int8: Spelling" not in done.text
    runs = json.loads(Path("out/comparison.json").read_text())["runs"]
    assert [(run["label"], run["rank"], run["result"][:12]) for run in runs] == [
        ("fp16", 2, "reference"),
        ("int4", 4, "FAILED: wors"),
        ("int8", 3, "worse, not y"),
        ("tuned", 1, "within noise"),
    ]
    assert "| 4 | int4 | 70.00 | -27.50 (" in Path("out/summary.md").read_text()
    glyphgate("compare", "base", "int4", "--out=two").exits(1).says(
        "FAILED: spelling", "97.50 to 70.00"
    )
    alone = json.loads(Path("two/comparison.json").read_text())["metrics"]["spelling"]["tested"]
    shared = runs[1]["comparison"]["metrics"]["spelling"]["tested"]
    assert shared[0] < alone[0] < alone[1] < shared[1]
    glyphgate("compare", "base", "int8", "absent", "--out=out").exits(2, "absent")
    assert "NO VERDICT" in Path("out/summary.md").read_text()


def test_a_baseline_is_enough_to_say_what_broke_and_what_was_read_before():
    timetable("old", 0, "--baseline=b.json", "--snapshot-update")
    timetable("new", 20, "--baseline=b.json").exits(1).says("of numbers", "100 to 50", "words held")
    summary = Path("new/summary.md").read_text()
    assert '| s0 | 100.00 to 50.00 | asked "harbour 100", read "harbour 700" |' in summary
    assert summary.count("100.00 to 50.00") == 5
    timetable("old", 1, "--baseline=b.json", "--snapshot-update")
    Path("new.jsonl").write_text(Path("old.jsonl").read_text().replace("harbour 700", "harbor 700"))
    run_readings("--baseline=b.json", path="new.jsonl").says("harbor 700", 'before: "harbour 700"')


def test_the_breakdown_is_a_sum_of_counts():
    pairs = [("Café B12 at 10 欢迎", "Cafe B12 at 70 欢"), ("garden 15 garden", "garden 75")]
    jsonl("read.jsonl", ({"id": n, "text": a, "reading": b} for n, (a, b) in enumerate(pairs)))
    run_readings().exits(0)
    assert_says(Path("out/summary.md").read_text(), "2 absent", "3 misspelt", "1 as 7 (2)")
    found = report()["breakdown"]
    assert {kind: (part["spelling"], part["units"]) for kind, part in found["kind"].items()} == {
        "letters": (pytest.approx(200 / 3), 3),
        "digits": (0, 2),
        "han": (50, 2),
        "accented": (0, 1),
        "mixed": (100, 1),
    }
    assert found["word_length"] == {
        "1-3": {"spelling": 50, "units": 4},
        "4-6": {"spelling": pytest.approx(100 / 3), "units": 3},
    }
    assert {band: part["units"] for band, part in found["target_length"].items()} == {
        "1-3": 3,
        "4-10": 6,
    }
    assert {one["word"] for one in found["lost"]} == {"café", "10", "15", "garden", "迎"}
    for n in (1, 2):
        run_readings(f"--shard={n}/2", out=n)
    glyphgate("merge", "2", "1", "--out=merged").exits(0)
    assert report("merged")["breakdown"] == found


def test_a_clips_breakdown_is_the_mean_of_its_frames():
    path = jsonl("m.jsonl", [{"id": "a", "text": "GATE 12", "frames": ["GATE 12"] * 3 + ["GATE"]}])
    found = open_run(path, readings=path, protocol="text-animator").report.breakdown
    assert (found["kind"]["digits"]["spelling"], found["misses"]["absent"]) == (75, 0.25)


def simulated_tallies(chance, kept):
    scores = []
    for n in range(60):
        words = ["at", "inn", "harbour", "12", "neighbourhood"][n % 2 :]
        reading = " ".join(word for word in words if chance.random() < kept(word))
        scores.append(Score(id=str(n), text=" ".join(words)))
        record_misses(
            scores[-1], align_stored(scores[-1].text, [FrameText(0, (TextLine(reading),))])
        )
    return [score.tally() for score in scores]


def test_noise_gets_no_diagnosis():
    chance = random.Random(0)
    diagnoses = [
        describe_drop(*(simulated_tallies(chance, lambda _: 0.8) for _ in "ab"), 0, 0.05)
        for _ in range(60)
    ]
    assert sum(map(bool, diagnoses)) <= 3


def test_a_drop_in_long_words_is_attributed_to_their_length():
    chance = random.Random(0)
    old, new = (
        simulated_tallies(chance, kept) for kept in (lambda _: 1, lambda word: len(word) < 10)
    )
    for score in (*old, *new):
        score.units = {group: pair for group, pair in score.units.items() if group != "digits"}
    assert_says(describe_drop(old, new, 0, 0.05), "10+ characters", "100 to 0")


def test_a_diagnosis_never_rests_on_a_single_word():
    def tallies(lost):
        scores = [Score(id=str(n), text="harbour" if n else "harbour 12") for n in range(30)]
        for score in scores:
            reading = TextLine(score.text.replace(lost, ""))
            record_misses(score, align_stored(score.text, [FrameText(0, (reading,))]))
        return [score.tally() for score in scores]

    assert describe_drop(tallies("!"), tallies("12"), 0, 0.05) == ""  # not "numbers fell"
    assert describe_drop(tallies("!"), tallies("harbour"), 0, 0.05) == ""  # nor "numbers held"


def test_junit_shows_ids_as_they_are_written():
    jsonl("read.jsonl", [{"id": "欢迎", "subset": "招牌", "text": "a", "reading": "a"}])
    run_readings("--min=*.spelling=50").exits(0)
    names = [case.get("name") for case in ElementTree.parse("out/junit.xml").iter("testcase")]
    assert {"test_sample[欢迎]", "test_gate[招牌.spelling>=50]"} <= set(names)
