import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics import cer, ned

texts = st.text("abAB é\n字", max_size=25)


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    return row[-1]


@pytest.mark.parametrize(
    ("reading", "target", "expected"),
    [("kitten", "sitting", 3 / 7), ("", "abc", 1), ("", "", 0), ("a b", "A\nb", 2 / 3)],
)
def test_known_values(reading, target, expected):
    assert cer(reading, target) == pytest.approx(expected)
    assert ned(reading, target) == pytest.approx(1 - expected)


@given(texts, texts)
def test_agrees_with_a_naive_table(a, b):
    assert cer(a, b) == edit_distance(a, b) / max(len(a), len(b), 1)


@given(st.text(), st.text())
def test_is_symmetric_and_in_range(a, b):
    assert 0 <= cer(a, b) == cer(b, a) <= 1


@given(texts, texts)
def test_is_zero_only_for_equal_texts(a, b):
    assert (cer(a, b) == 0) == (a == b)


@given(st.text())
def test_decomposed_accents_are_no_error(text):
    assert cer(unicodedata.normalize("NFD", text), text) == 0


def test_distances_far_above_the_search_hint_are_exact():
    assert cer("a" * 5000, "a" * 2000 + "b" * 3000) == 0.6
