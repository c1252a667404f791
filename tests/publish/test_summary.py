"""What a run says in the terminal and in summary.md."""

from pathlib import Path

import pytest
from support import assert_says, glyphgate, jsonl, readings, report, run_readings, scores

from glyphgate.publish.diffs import explain
from glyphgate.publish.faults import describe

PROSE = (
    "The ferry to the northern islands leaves the harbour every morning at seven, and returns "
    "before dark. Tickets cost $12 for adults and $6 for children, who must not travel alone."
)


def test_the_summary_leads_with_the_verdict_the_flawless_samples_and_the_drops():
    readings(12)
    run_readings("--baseline=b.json", "--snapshot-update")
    readings(12, wrong=[3, 4])
    done = run_readings("--baseline=b.json").exits(1)
    lines = list(filter(None, done.text.splitlines()))
    assert_says(lines[0], "FAILED", "10 of 12 samples flawless", "12 in baseline")
    assert_says(lines[2], "s3", 'asked "north harbour south garden", read "north harbour"')
    assert done.last.startswith("FAILED: spelling")
    assert len(lines) <= 16
    assert [line.split()[0] for line in lines if line.startswith("word_")] == ["word_acc"]
    assert "omparable" not in done.text
    assert report()["flawless"] == 10
    assert "| word_f1_mean |" in Path("out/summary.md").read_text()


def test_a_metric_that_a_gate_names_is_shown_and_every_failed_gate_is():
    readings(wrong=[1])
    done = run_readings("--max=cer=0", "--min=word_f1=100").exits(1)
    assert {"cer", "word_f1"} <= {line.partition(" ")[0] for line in done.text.splitlines()}
    done.says("cer is", "above").says("word_f1 is", "below")


def test_a_harmless_tagline_is_no_flaw_and_gibberish_is():
    read = {"tagline": "OPEN\nfresh every day", "junk": "OPEN\nfrsehk", "plain": "OPEN"}
    jsonl("read.jsonl", ({"id": k, "text": "OPEN", "reading": v} for k, v in read.items()))
    done = run_readings().exits(0, "2 of 3 samples flawless").says("junk", "gibberish 50.00")
    assert "tagline" not in done.text


def score_of(reading):
    path = jsonl("read.jsonl", [{"id": "a", "text": PROSE, "reading": reading}])
    return scores(path, readings=path)["a"]


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        (PROSE.replace("harbour", "harbor"), 'asked "the harbour every", read "the harbor every"'),
        (PROSE.replace(" not", ""), 'asked "must not travel", read "must travel"'),
        (
            PROSE.replace("leaves", "never leaves"),
            'asked "northern islands leaves", read "northern islands never leaves"',
        ),
        (f"{PROSE}\nxqzvk wrbtn", 'gibberish "xqzvk wrbtn"'),
        ("", 'asked "The ferry to the northern islands leaves ...", read nothing'),
        (PROSE.replace("Tickets", "TICKETS"), 'asked "before dark. Tickets cost'),
    ],
    ids=["misspelt", "absent", "inserted", "gibberish", "blank", "case"],
)
def test_a_long_text_is_told_by_its_faults(reading, expected):
    (phrase,) = explain(score_of(reading))
    assert phrase.startswith(expected)


def test_swapped_words_in_a_long_text():
    swapped = PROSE.replace("$12", "$X").replace("$6", "$12").replace("$X", "$6")
    assert describe(score_of(swapped), 2) == [
        'asked "cost $12 for", read "cost $6 for"',
        'asked "and $6 for", read "and $12 for"',
    ]


def test_a_drop_names_the_new_fault_before_the_old_ones():
    before = PROSE.replace("ferry", "fery").replace("harbour", "harbor")
    for name, reading in {"old": before, "new": before.replace("adults", "adlts")}.items():
        jsonl("read.jsonl", [{"id": "a", "text": PROSE, "reading": reading}])
        run_readings(out=name)
    done = glyphgate("compare", "old", "new")
    done.says('  asked "for adults and", read "for adlts and"', "and 1 more word")


def test_under_pytest_the_comparison_is_printed_once(pytester):
    readings(wrong=[])
    run_readings("--baseline=b.json", "--snapshot-update")
    readings(wrong=[1])
    settings = 'readings="read.jsonl", metrics="text", baseline="b.json"'
    pytester.makepyfile(
        f"import pytest\npytestmark = pytest.mark.glyphgate('read.jsonl', {settings})\n"
        "def test_report(report, report_snapshot): assert report == report_snapshot"
    )
    result = pytester.runpytest_subprocess()
    assert (result.ret, result.stdout.str().count("95% interval")) == (1, 1)
