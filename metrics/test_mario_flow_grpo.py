import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.protocols import mario
from glyphgate.protocols.flow_grpo import reward

words = st.lists(st.text("abAB.", min_size=1, max_size=5), max_size=6)


@given(words, words)
def test_marios_precision_is_recall_with_the_sides_swapped(read, target):
    one, other = (mario.counts(*map(" ".join, pair)) for pair in ((read, target), (target, read)))
    assert one["mario_precision"] == other["mario_recall"]
    assert 0 <= one["mario_precision"][0] < 1
    assert mario.counts(" ".join(target[::-1]).upper(), " ".join(target))["mario_acc"] == (1, 1)


@given(st.floats(0, 1), st.floats(0, 1))
def test_marios_f1_lies_between_its_parts(precision, recall):
    found = mario.harmonic(precision, recall)
    assert min(precision, recall) - 1e-7 <= found <= max(precision, recall)


@given(words, words.filter(bool), words)
def test_the_reward_is_one_wherever_the_target_stands(before, target, after):
    assert reward([*before, " ".join(target).upper(), *after], target) == 1
    assert 0 <= reward(before, target) <= 1
    assert reward([], target) == 0


def test_the_reward_has_a_cliff_beside_other_text():
    assert reward(["opan"], ["open"]) == pytest.approx(0.75)
    assert reward(["opan", "every day"], ["open"]) == 0
    assert reward(["open"], [" "]) is None
