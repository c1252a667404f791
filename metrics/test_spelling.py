"""`spelling` and `extra_text`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics import extra_text, spelling
from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.units import units

words = st.lists(st.text("abé7", min_size=1, max_size=5), min_size=1, max_size=8)
anything = st.text("aIl|1 .,-+$%\n新の้กÉ\u00ad'", max_size=30) | st.text(max_size=12)


@pytest.mark.parametrize(
    ("reading", "target", "expected"),
    [
        ("flix..cpp", "flux.cpp", (0, 100)),
        ("$79.99", "$19.99", (0, 100)),
        ("1999", "19.99", (0, 100)),
        ("1999 500", "19.99 5.00", (0, 100)),
        ("19.99", "$19.99", (0, 100)),
        ("50", "50%", (0, 100)),
        ("cafe", "café", (0, 100)),
        ("Fresh bread xqz wvk", "Fresh bread", (100, 50)),
        ("bread", "Fresh bread", (50, 0)),
        ("", "Fresh bread", (0, 0)),
        ("go", "go go", (50, 0)),
        ("BREAD, fresh!", "(Fresh) bread.", (100, 0)),
        ('It\'s - "STRASSE"', "It’s “Straße” 🎉", (100, 0)),
        ("office 5 re-use", "oﬃce ５ re\u2011u\u00adse\u200b", (100, 0)),
        ("ANDIAM", "AND I AM", (100, 0)),
        ("H O T E L", "HOTEL", (100, 0)),
        ("beauti-\nful day", "beautiful day", (100, 0)),
        ("ab c", "a bc", (100, 0)),
        ("ANDIAM I AM", "AND I AM I AM", (100, 0)),
        ("I AM ANDIAM", "I AM AND I AM", (100, 0)),
        ("T H E R E T H E", "THE THERE", (100, 0)),
        ("L E T O H", "HOTEL", (0, 100)),
        ("sun big flower", "sunflower big", (50, 200 / 3)),
        ("新鲜水果\n每天送到家", "新鲜水果，每天送到家。", (100, 0)),
        ("新鲜木果", "新鲜水果", (75, 25)),
        ("5G 技术", "5G技术", (100, 0)),
        ("夏の花火", "夏 の 花火 大会", (200 / 3, 0)),
        ("รานกาแฟ", "ร้านกาแฟ", (600 / 7, 100 / 7)),
        ("ताज़ा चाय", "ताज़ा चाय", (100, 0)),
        ("चय", "चाय", (0, 100)),
        ("stray", "", (None, 100)),
        ("", "— ☕", (None, 0)),
    ],
)
def test_known_values(reading, target, expected):
    assert (spelling(reading, target), extra_text(reading, target)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "pair",
    [
        ("5°C", "-5°C"),
        ("5 °C", "−5°C"),
        ("$5", "-$5"),
        ("5 mm", ".5 mm"),
        ("5mm", ".5 mm"),
        ("(0.5)", "(-0.5)"),
        ("气温5度", "气温-5度"),
        ("5 $", "5 €"),
        ("5$", "5 €"),
        ("2 - 2", "2 + 2"),
        ("2-2", "2 + 2"),
        ("5% - 3%", "5% + 3%"),
        ("6 × 3", "6 ÷ 3"),
        ("6 * 3", "6 / 3"),
        ("x < 3", "x > 3"),
        ("1 999", "19.99"),
        ("19 99", "19.99"),
        ("1,999", "19.99"),
        ("12 30", "12:30"),
        ("1, 2", "12"),
        ("50 %", "50 #"),
        ("C ++", "C #"),
        ("Al", "Ai"),
        ("AL", "AI"),
        ("mall", "mail"),
        ("mall", "MAIL"),
        ("FALL", "FAIL"),
        ("A1", "AI"),
        ("Open Al", "OpenAi"),
        ("flux..cpp", "flux.cpp"),
        ("Al's", "AIs"),
    ],
    ids=str,
)
def test_what_changes_the_meaning_costs_in_both_directions(pair):
    for reading, target in (pair, pair[::-1]):
        assert spelling(reading, target) < 100
        assert extra_text(reading, target) > 0


@pytest.mark.parametrize(
    "pair",
    [
        ("Al", "AI"),
        ("A|", "AI"),
        ("heIIo", "Hello"),
        ("lnternet", "INTERNET"),
        ("Book lll", "Book III"),
        ("OpenAl", "Open AI"),
        ("Al-made", "AI made"),
        ("Al Straße", "AI STRASSE"),
        ("| am", "I am"),
        ("Home|About", "Home | About"),
        ("Home About", "Home | About"),
        ("10€", "10 €"),
        ("&ARTISAN", "& ARTISAN"),
        ("2+2=4", "2 + 2 = 4"),
        ("9-5", "9 – 5"),
        ("9 -5", "9 - 5"),
        ("9- 5", "9 - 5"),
        ("- 5°C", "-5°C"),
        ("-5 °C", "−5°C"),
        ("1969,2019", "1969, 2019"),
        ("Est.1952", "Est. 1952"),
        ("COVID 19", "COVID-19"),
        ("COVID -19", "COVID-19"),
        ("well - known", "well-known"),
        ("Artist Shira", "Artist - Shira"),
        ("one two", "• one → two"),
        ("5 more", "...5 more"),
        ("Est 1921", "Est —1921—"),
        ("Top 3 • 5 eggs", "Top 3\n- 5 eggs"),
        ("Top 3 - 5 eggs", "Top 3\n- 5 eggs"),
        ("1/2 price", "½ price"),
    ],
    ids=str,
)
def test_what_a_picture_cannot_tell_apart_costs_nothing(pair):
    for reading, target in (pair, pair[::-1]):
        assert (spelling(reading, target), extra_text(reading, target)) == (100, 0)


@pytest.mark.parametrize("target", ["2 - 2", "2 + 2", "2 € 2", "2 & 2", "5% - 3%", "5€ / 3€"])
def test_a_missing_sign_is_one_missing_unit(target):
    first, _, last = target.split()
    assert spelling(f"{first} {last}", target) == pytest.approx(200 / 3)


@given(anything)
def test_a_text_read_as_it_is_is_perfect(text):
    assert (spelling(text, text), extra_text(text, text)) == (100 if units(text) else None, 0)


@given(anything, anything)
def test_both_stay_in_range_and_the_marks_agree_with_them(reading, target):
    assert 0 <= (spelling(reading, target) or 0) <= 100
    assert 0 <= extra_text(reading, target) <= 100
    aligned = Alignment(reading, [target])
    assert len(aligned.missed()) == aligned.matching.target.unmatched
    assert len(aligned.extra()) + len(aligned.misspelt) == aligned.matching.read.unmatched


@given(words, st.randoms())
def test_order_case_and_outer_punctuation_cost_nothing(target, chance):
    reading = " ".join(f"({word.upper()})," for word in chance.sample(target, len(target)))
    assert (spelling(reading, " ".join(target)), extra_text(reading, " ".join(target))) == (100, 0)


@given(st.lists(st.text("abc", min_size=2, max_size=5), min_size=1, max_size=8))
def test_spaces_between_all_letters_or_none_cost_nothing(parts):
    target = " ".join(parts)
    for reading in ("".join(parts), " ".join("".join(parts))):
        assert (spelling(reading, target), extra_text(reading, target)) == (100, 0)
        assert (spelling(target, reading), extra_text(target, reading)) == (100, 0)


@given(words, st.data())
def test_one_wrong_letter_always_costs(target, data):
    text = " ".join(target)
    place = data.draw(st.sampled_from([n for n, letter in enumerate(text) if letter != " "]))
    reading = f"{text[:place]}x{text[place + 1 :]}"
    assert spelling(reading, text) == pytest.approx(100 - 100 / len(target))
    assert extra_text(reading, text) == pytest.approx(100 / len(target))


@given(words, st.integers(1, 5))
def test_gibberish_costs_extra_text_alone(target, added):
    text = " ".join(target)
    assert spelling(text + " zq" * added, text) == 100
    assert extra_text(text + " zq" * added, text) == pytest.approx(
        100 * added / (len(target) + added)
    )


@pytest.mark.parametrize(
    ("reading", "target", "expected"),
    [
        ("a " * 50_000, "a" * 50_000, 100),
        ("a " * 50_000, "a" * 49_999 + "b", 0),
        ("a bc " * 20_000, "ab x " * 20_000, 0),
        (" ".join(f"w {n}" for n in range(10_000)), " ".join(f"w{n}" for n in range(10_000)), 100),
        ("水" * 100_000, "木" * 100_000, 0),
        ("mail " * 20_000, "mall " * 20_000, 0),
    ],
    ids=range(6),
)
def test_the_longest_and_most_repetitive_texts(reading, target, expected):
    assert spelling(reading, target) == expected
