"""Which read unit stands for which asked one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics.alignment import Alignment

tricky = st.lists(
    st.sampled_from(["AI", "Al", "ai", "I", "|", "-", "2", "-2", "a", "b", "ab", "中", "\n", "½"]),
    max_size=9,
).map(" ".join)


def shown(reading, *target):
    """The target, with brackets around each unit that is not right."""
    aligned = Alignment(reading, target)
    text = aligned.target
    for start, end in reversed(aligned.marks()[0]):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("reading", "target", "expected"),
    [
        ("cat and the dog", ["the cat and the dog"], "[the] cat and the dog"),
        ("the cat and dog", ["the cat and the dog"], "the cat and [the] dog"),
        ("thr cat and the dog", ["the cat and the dog"], "[the] cat and the dog"),
        ("the dgo", ["the cat", "the dog"], "[the] [cat] the [dog]"),
        ("the bor", ["the", "the bar"], "[the] the [bar]"),
        ("in the park\nat gate", ["at the gate", "in the park"], "at [the] gate in the park"),
        ("好学习天天向上", ["好好学习", "天天向上"], "[好]好学习 天天向上"),
        ("5 apples 7 pears", ["5 apples 5 pears"], "5 apples [5] pears"),
    ],
)
def test_among_equal_words_the_one_with_the_wrong_neighbours_is_missed(reading, target, expected):
    assert shown(reading, *target) == expected


def test_among_equal_read_words_the_stray_one_is_extra():
    aligned = Alignment("sale\nbig sale today", ["big sale today"])
    assert aligned.marks() == ([], [(0, 4)])


def test_a_misspelling_stands_in_its_words_place():
    aligned = Alignment("cart 12 bread 79 cot", ["cat 12 bread 14 cat"])
    assert aligned.misses() == [("cat", "cart"), ("14", "79"), ("cat", "cot")]
    assert Alignment("Tea $7.5", ["Tea $19.99"]).misses() == [("$19.99", "$7.5")]


def test_a_faintly_like_word_elsewhere_is_no_misspelling():
    aligned = Alignment("tie shop\nopen all day", ["open all the day"])
    assert aligned.misses() == [("the", "")]


@pytest.mark.parametrize(
    ("reading", "target", "parts"),
    [
        ("ANDIAM", "and I am", ["AND", "I", "AM"]),
        ("H O T E L", "Hotel", ["H O T E L"]),
        ("(50%OFF)", "50% off", ["50%", "OFF"]),
        ("| am", "I am", ["|", "am"]),
        ("“ﬁne café,”", "fine cafe\u0301", ["ﬁne", "café"]),
    ],
)
def test_each_asked_word_gets_its_own_part_of_the_reading(reading, target, parts):
    aligned = Alignment(reading, [target])
    spans = [aligned.read[aligned.right[index]].bare for index in range(len(parts))]
    assert [reading[start:end] for start, end in spans] == parts


@given(tricky, tricky)
def test_the_pairs_are_one_to_one_and_agree_with_spelling(reading, target):
    aligned = Alignment(reading, [target])
    read = [*aligned.right.values(), *aligned.misspelt.values(), *aligned.extra()]
    assert sorted(read) == list(range(len(aligned.read)))
    assert aligned.right.keys().isdisjoint(aligned.misspelt)
    assert len(aligned.missed()) == aligned.matching.target.unmatched
    assert len(read) - len(aligned.right) == aligned.matching.read.unmatched


@pytest.mark.parametrize("word", ["la", "la di"])
def test_a_long_and_repetitive_text(word):
    target = " ".join([word] * 15_000)
    aligned = Alignment(f"{target[:30_000]} xq {target[30_003:]}", [target])
    assert (len(aligned.missed()), len(aligned.read) - len(aligned.right)) == (1, 1)
