import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.protocols.cvtg import counts

words = st.lists(st.text("abAB.", min_size=1, max_size=5), max_size=6)


@given(words, words)
def test_extra_text_order_and_repeats_cost_nothing(target, extra):
    found = counts(" ".join([*extra, *set(target)]), " ".join(target))
    assert found["word_acc_cvtg"] == found["ned_cvtg"] == (len(target), len(target))


@given(words, words)
def test_ned_lies_between_accuracy_and_one(read, target):
    found = counts(" ".join(read), " ".join(target))
    assert found["word_acc_cvtg"][0] <= found["ned_cvtg"][0] <= len(target)


def test_nothing_read_is_not_quite_zero():
    assert counts("", "hello")["ned_cvtg"][0] == pytest.approx(2e-6, rel=1e-3)


def test_of_equally_close_words_the_last_by_code_point_is_taken():
    assert counts("ba xa", "ab")["ned_cvtg"] == counts("xa", "ab")["ned_cvtg"]
    assert counts("ax ba", "ab")["ned_cvtg"][0] == pytest.approx(0, abs=1e-5)
