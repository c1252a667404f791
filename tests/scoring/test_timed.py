"""Text that changes in a clip, from the manifest to the score."""

import pytest
from support import jsonl, picture, run, scores, suite, video

from glyphgate import GlyphgateError

WORDS = ["Three", "Two", "One"]
LINES = [{"text": word, "during": [n / 3, (n + 1) / 3]} for n, word in enumerate(WORDS)]


def countdown(frames, lines=LINES, **settings):
    video("a.mp4", [picture(text) for text in frames])
    manifest = jsonl("m.jsonl", [{"id": "a", "text": lines}])
    return scores(manifest, protocol="text-animator", **settings)["a"]


def in_turn(words):
    return [word for word in words for _ in range(4)]


@pytest.mark.parametrize("position", [{}, {"box": [10, 10, 310, 86]}])
def test_a_countdown_is_told_from_its_reverse_and_from_all_at_once(position):
    lines = [line | position for line in LINES]
    right = countdown(in_turn(WORDS), lines)
    names = "sen_acc", "sen_acc_held", "text_stability", "spelling", "extra_text"
    assert [right.metrics[name] for name in names] == [1, 1, 1, 100, 0]
    assert [line.collapse for line in right.lines] == [None] * 3
    assert {right.text[slice(*word.asked_span)] for word in right.words} == set(WORDS)
    backwards = countdown(in_turn(WORDS[::-1]), lines)
    assert backwards.spelling < 50 < backwards.extra_text
    assert countdown(["Three Two One"] * 12, lines).extra_text > 60


def test_a_line_outside_its_time_is_a_flaw_and_a_crossfade_is_not():
    fading = [*["Three"] * 4, "Three Two", *["Two"] * 3, *["One"] * 4]
    clips = {"together": ["Three Two One"] * 12, "fading": fading}
    jsonl("m.jsonl", ({"id": name, "text": LINES, "frames": clips[name]} for name in clips))
    done = run("m.jsonl", "--protocol=text-animator", "--readings=m.jsonl")
    done.says("1 of 2 samples flawless")
    done.says("together", 'in frame 0, asked "Three", read "Three Two One"')


def test_an_early_change_of_case_or_order_is_excused_too():
    for first, second in (("go now", "GO NOW"), ("dog bites man", "man bites dog")):
        lines = [{"text": first, "during": [0, 0.5]}, {"text": second, "during": [0.5, 1]}]
        path = jsonl("m.jsonl", [{"id": "a", "text": lines, "frames": [first] * 3 + [second] * 5}])
        assert scores(path, readings=path, protocol="text-animator")["a"].sen_acc_held == 1


def test_a_time_on_a_whole_row_is_refused():
    with pytest.raises(GlyphgateError, match="during belongs to a line"):
        suite(jsonl("m.jsonl", [{"id": "a", "text": "One", "during": [0, 0.5]}]))


def test_a_collapse_lies_within_the_lines_own_time_and_a_pause_must_be_blank():
    lines = [{"text": "Harbour", "during": [0, 0.5]}]
    assert countdown(["Harbour"] * 3 + ["Hxrbxur"] * 3 + [""] * 6, lines).lines[0].collapse == 3
    assert countdown(["Harbour"] * 6 + [""] * 6, lines).metrics["extra_text"] == 0
    lingering = countdown(["Harbour"] * 12, lines)
    assert (lingering.spelling, lingering.gibberish) == (100, 0)
    assert lingering.extra_text == pytest.approx(100 * 5 / 12)


def test_time_is_that_of_the_clip_and_not_the_number_of_a_frame():
    video(
        "a.mkv",
        [picture(text) for text in ["Three"] * 2 + ["Two"] * 10],
        "ffv1",
        "bgr0",
        [0, 45, *range(90, 100)],
    )
    lines = [{"text": "Three", "during": [0, 0.9]}, {"text": "Two", "during": [0.9, 1]}]
    manifest = jsonl("m.jsonl", [{"id": "a", "text": lines}])
    assert scores(manifest, protocol="text-animator")["a"].sen_acc == 1


def test_given_readings_and_the_synthetic_renderer_know_the_times():
    manifest = jsonl("m.jsonl", [{"id": "a", "text": LINES, "frames": in_turn(WORDS)}])
    gates = "--protocol=text-animator", "--min=sen_acc=1", "--max=extra_text=0"
    run(manifest, *gates, "--readings=m.jsonl").exits(0, "PASSED")
    run(manifest, *gates, "--generator=synthetic").exits(0, "PASSED")


def test_the_times_are_part_of_a_samples_identity():
    other = [LINES[0] | {"during": [0, 0.2]}, *LINES[1:]]
    rows = ([{"id": "a", "text": lines}] for lines in (LINES, other, WORDS))
    suites = [suite(jsonl("m.jsonl", own), protocol="text-animator") for own in rows]
    assert len({each.samples[0].digest for each in suites}) == 3


@pytest.mark.parametrize("during", [[0, 2], [0.5, 0.5], [-0.1, 1], [0.8, 0.2], [0], "early"])
def test_a_time_out_of_range_names_its_sample(during):
    manifest = jsonl("m.jsonl", [{"id": "count", "text": [{"text": "One", "during": during}]}])
    with pytest.raises(GlyphgateError, match=r"count.*during"):
        suite(manifest, protocol="text-animator")


def test_a_still_picture_has_no_times():
    picture("Three").save("a.png")
    manifest = jsonl("m.jsonl", [{"id": "a", "text": LINES}])
    assert "still picture" in scores(manifest, protocol="text-animator")["a"].error
    with pytest.raises(GlyphgateError, match=r"sample a.*during.*text-animator"):
        suite(manifest)
