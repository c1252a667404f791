import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics import spelling, verbatim
from glyphgate.metrics.alignment import Alignment

words = st.sampled_from(["buy", "get", "one", "two", "free", "$40", "中"])
lines = st.lists(st.lists(words, min_size=1, max_size=4).map(" ".join), min_size=1, max_size=5)


@pytest.mark.parametrize(
    ("reading", "target", "expected"),
    [
        ("Was $40 now $80", "Was $80 now $40", 0),
        ("Buy 1 get 2", "Buy 2 get 1", 0),
        ("水热喝多", "多喝热水", 0),
        ("do not enter", "do enter", 0),
        ("Fresh\nsale\nbread", "Fresh bread", 0),
        ("Was $40\nnow $80\ntoday", "Was $80\nnow $40\ntoday", 100 / 3),
        ("Fresh bred\ndaily", "Fresh bread\ndaily", 50),
        ("OPEN", "OPEN\nOPEN", 50),
        ("", "open", 0),
        ("FRESH\nBREAD!", "Fresh bread", 100),
        ("daily\nFresh bread", "Fresh bread\r\n\r\ndaily", 100),
        ("Try our fresh bread now", "Fresh bread", 100),
        ("Fresh - bread", "Fresh bread", 100),
        ("ANDIAM H O T E L", "and I am hotel", 100),
        ("Al loves Al", "Al loves AI", 100),
        ("AI is Al", "AI is AI", 100),
        ("I cook I I clean", "I cook | I clean", 100),
        ("| am | | was", "I am | I was", 100),
        ("2\n- 2", "2 - 2", 100),
        ("anything", "!?", None),
    ],
)
def test_known_values(reading, target, expected):
    assert verbatim(reading, target) == (None if expected is None else pytest.approx(expected))


@given(lines, st.randoms())
def test_lines_may_stand_in_any_order(target, chance):
    assert verbatim("\n".join(chance.sample(target, len(target))), "\n".join(target)) == 100


@given(lines, st.sampled_from([" ", "\n"]))
def test_lines_may_wrap_or_run_on(target, gap):
    assert verbatim(gap.join(" ".join(target).split()).upper(), "\n".join(target)) == 100


@given(st.lists(words, min_size=2, max_size=7), st.randoms())
def test_any_other_order_within_a_line_costs_that_line(target, chance):
    reading = chance.sample(target, len(target))
    assert spelling(" ".join(reading), " ".join(target)) == 100
    aligned = Alignment(" ".join(reading), [" ".join(target)])
    assert aligned.verbatim() == (reading == target) == (not aligned.misplaced())


@given(lines, lines)
def test_it_is_perfect_only_if_spelling_is(reading, target):
    reading, target = "\n".join(reading), "\n".join(target)
    assert 0 <= verbatim(reading, target) <= 100
    assert verbatim(reading, target) < 100 or spelling(reading, target) == 100


def test_only_the_swapped_words_are_misplaced():
    assert Alignment("Was $40 now $80", ["Was $80 now $40"]).misplaced() == {1, 3}


def test_a_word_within_a_line_is_misplaced_and_one_beside_it_is_not():
    assert Alignment("Please do not enter today", ["do enter"]).misplaced() == {2}
    assert Alignment("things the earth", ["things on earth"]).misplaced() == {1}
