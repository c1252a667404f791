import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.protocols import longtext, oneig

texts = st.text("abAB1 ,é中文\n", max_size=20)
langs = st.sampled_from(["en", "zh"])
shares = st.floats(0, 1)


@given(texts, texts, langs)
def test_text_score_ignores_order_and_extra_text(target, extra, lang):
    reading = " ".join([extra, *reversed(target.split())])
    matched, asked = longtext.counts(reading, target, lang)["text_score"]
    assert matched == asked >= longtext.counts(extra, target, lang)["text_score"][0]


@pytest.mark.parametrize(
    ("reading", "target", "lang", "expected"),
    [
        ("EMAIL", "e-mail", "en", (1, 1)),
        ("Ab中", "ab中", "zh", (2, 3)),
        ("No text recognized.", "no text", "en", (0, 2)),
        ("No text recognized", "no text", "en", (2, 2)),
        ("openaddCriterion", "open", "en", (0, 1)),
    ],
)
def test_text_score_keeps_the_authors_oddities(reading, target, lang, expected):
    assert longtext.counts(reading, target, lang)["text_score"] == expected


@given(texts, texts, langs)
def test_oneig_is_complete_exactly_at_distance_zero(reading, target, lang):
    found = oneig.counts(reading, target, lang)
    assert (found["oneig_ed"][0] == 0) == found["oneig_cr"][0]
    assert found["oneig_wac"][0] <= found["oneig_wac"][1]
    assert oneig.counts(f"addCriterion{target}!", target, lang)["oneig_cr"] == (1, 1)


@given(st.floats(0, 500), shares, shares, st.sampled_from([50, 100]))
def test_oneig_score_is_from_0_to_1_and_never_rises_when_its_parts_get_worse(
    distance, exact, items, limit
):
    score = oneig.combined(distance, exact, items, limit)
    assert 0 <= oneig.combined(distance + 1, exact / 2, items / 2, limit) <= score <= 1
