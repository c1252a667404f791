import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics.alignment import Alignment, marks
from glyphgate.metrics.diagnosis import kind_of, unit_counts
from glyphgate.metrics.matching import match_units
from glyphgate.metrics.units import units
from glyphgate.report.breakdown import kinds

texts = st.text("abAé1 .-中文กี่\n", max_size=25)


def matching(reading, target):
    return match_units(reading, target)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("letters", "don't e-mail"),
        ("digits", "$19.99 24/7 50%"),
        ("mixed", "B12 8am"),
        ("accented", "café Łódź"),
        ("han", "中文"),
        ("kana", "アー"),
        ("cyrillic", "мир"),
    ],
)
def test_kinds(kind, text):
    assert set(map(kind_of, units(text))) == {kind}


@given(texts, texts)
def test_the_kinds_and_the_misses_add_up_to_spelling(reading, target):
    found = matching(reading, target)
    by_kind = kinds(unit_counts([(found, 1)])).values()
    assert sum(asked for _, asked in by_kind) == len(units(target))
    assert sum(asked - matched for matched, asked in by_kind) == found.target.unmatched
    assert len(Alignment(reading, [target]).misses()) == found.target.unmatched


@given(texts, texts)
def test_what_is_marked_is_what_cost_points(reading, target):
    found = matching(reading, target)
    sides = zip((target, reading), marks(target, reading), (found.target, found.read), strict=True)
    for text, spans, side in sides:
        marked = [unit for start, end in spans for unit in units(text[start:end])]
        assert sorted(marked) == sorted(side.left.elements())


def test_a_miss_is_absent_or_misspelt():
    found = Alignment("room 79 gorden 欢迎广临", ["garden room 14 today 欢迎光临"])
    assert dict(found.misses()) == {"garden": "gorden", "14": "79", "today": "", "光": "广"}
