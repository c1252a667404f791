from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics import metric
from glyphgate.protocols.text_animator import (
    TextAnimator,
    clip_counts,
    folded,
    line_counts,
)
from glyphgate.scoring.score import collapse

values = partial(metric.values, TextAnimator().catalog)
lines = st.text("aA", max_size=3)
frames = st.lists(lines, min_size=2, max_size=8)


def test_known_values():
    found = values(line_counts(["CAFE", "CAFE", "CAFF", ""], "CAFE"))
    expected = {"sen_acc": 0.5, "ned": 2.75 / 4, "sen_acc_held": 0, "text_stability": 1.75 / 3}
    assert found == pytest.approx(expected)


@given(st.lists(st.tuples(frames, lines), min_size=1, max_size=4))
def test_held_is_at_most_accuracy_which_is_at_most_ned(clip):
    found = values(clip_counts(*zip(*clip, strict=True)))
    assert 0 <= found["sen_acc_held"] <= found["sen_acc"] <= found["ned"] + 1e-12 <= 1 + 1e-12
    assert 0 <= found["text_stability"] <= 1


@given(frames, lines)
def test_playing_a_clip_backwards_changes_nothing(readings, target):
    assert line_counts(readings[::-1], target) == line_counts(readings, target)


@given(frames, lines)
def test_a_long_clip_weighs_no_more(readings, target):
    once, thrice = (values(line_counts(readings * n, target)) for n in (1, 3))
    assert (once["sen_acc"], once["ned"]) == pytest.approx((thrice["sen_acc"], thrice["ned"]))


def test_a_clip_without_text_is_not_stable():
    assert values(line_counts(["", "", ""], "CAFE"))["text_stability"] == 0


def test_an_image_has_no_temporal_metrics():
    assert values(line_counts(["CAFE"], "CAFE")) == {"sen_acc": 1, "ned": 1}


@given(st.lists(st.booleans(), min_size=1))
def test_collapse_agrees_with_its_definition(right):
    places = [n for n in range(1, len(right)) if right[n - 1] and not any(right[n:])]
    assert collapse(right) == next(iter(places), None)


@pytest.mark.parametrize(
    ("fold", "expected"),
    [((), "No. 7 Bus"), (["case"], "no. 7 bus"), (["spaces", "punctuation"], "No7Bus")],
)
def test_folding(fold, expected):
    assert folded(" No. 7 Bus ", fold) == expected
