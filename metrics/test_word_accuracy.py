import json
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics import WordCounts, match_words, metric
from glyphgate.metrics.metric import pool
from glyphgate.protocols.textatlas import TextAtlas, text_counts

values = partial(metric.values, TextAtlas().catalog)
texts = st.lists(st.text("abB,", min_size=1, max_size=8), max_size=10).map(" ".join)
pairs = st.lists(st.tuples(texts, texts), min_size=1, max_size=8)


def similarity(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for j, y in enumerate(b):
            row.append(above[j] + 1 if x == y else max(above[j + 1], row[-1]))
    return round(Fraction(200 * row[-1], len(a) + len(b)))


def naive_matches(reading, target, least):
    unused, matched = target.lower().split(), 0
    for word in reading.lower().split():
        close = [other for other in unused if similarity(word, other) >= least]
        if close:
            unused.remove(close[0])
            matched += 1
    return matched


@pytest.mark.parametrize(
    ("reading", "target", "expected"),
    [
        ("HELLO world", "hello\nWorld", (2, 2, 2)),
        ("hallo", "hello", (1, 1, 1)),  # a similarity of just 80
        ("cat", "cut", (0, 1, 1)),
        ("no, no", "no no no", (2, 2, 3)),
        ("the the", "the", (1, 2, 1)),
        ("", "", (0, 0, 0)),
    ],
)
def test_known_values(reading, target, expected):
    assert match_words(reading, target) == WordCounts(*expected)


def test_similarity_is_rounded_before_it_is_compared():
    assert match_words("a" * 39 + "b" * 10, "a" * 39 + "c" * 10).matched == 1  # 79.6
    assert match_words("a" * 27 + "b" * 7, "a" * 27 + "c" * 7).matched == 0  # 79.4


@given(texts, texts, st.sampled_from([20, 62, 63, 80, 88, 100]))
def test_agrees_with_a_naive_loop(reading, target, least):
    assert match_words(reading, target, least).matched == naive_matches(reading, target, least)


@given(texts, texts)
def test_ranges(reading, target):
    for name, value in values(text_counts(reading, target)).items():
        assert 0 <= value <= (1 if name == "cer" else 100)


@given(texts.filter(str.strip))
def test_a_perfect_reading_is_perfect(text):
    found = values(text_counts(text, text))
    assert found.pop("cer") == 0
    assert set(found.values()) == {100}


@given(st.data(), st.lists(st.sampled_from(["harbour", "garden", "lantern", "to"]), min_size=1))
def test_exact_is_at_most_fuzzy(data, words):
    # Where a target holds near-twins, the benchmark's greedy rule can do worse: see the next test.
    typed = st.sampled_from(["harbour", "harbor", "garden", "gardem", "lantern", "to", "x"])
    found = values(text_counts(" ".join(data.draw(st.lists(typed))), " ".join(words)))
    assert found["word_acc_exact"] <= found["word_acc"]


def test_greedy_matching_can_score_below_exact_matching():
    counts = text_counts("bands wands bandy", "bandy bands wands")
    assert (counts["word_acc"], counts["word_acc_exact"]) == ((2, 3), (3, 3))


@given(pairs, st.randoms())
def test_the_order_of_samples_changes_no_digit(samples, chance):
    counts = [text_counts(*pair) for pair in samples]
    assert values(pool(chance.sample(counts, len(counts)))) == values(pool(counts))


@given(pairs, st.integers(0, 8))
def test_a_split_run_adds_up_to_the_whole(samples, cut):
    counts = [text_counts(*pair) for pair in samples]
    parts = [pool(counts[:cut]), pool(counts[cut:])]
    assert values(pool(parts)) == pytest.approx(values(pool(counts)), abs=1e-12)


def test_words_are_pooled_and_means_are_not():
    found = values(pool([text_counts("one", "one"), text_counts("", "two three four")]))
    assert (found["word_acc"], found["word_acc_mean"]) == (25, 50)
    assert (found["word_precision"], found["word_f1"], found["cer"]) == (100, 40, 0.5)


def test_a_target_of_ten_thousand_words():
    words = [f"{n * 7919:08x}"[::-1] for n in range(10_000)]
    assert match_words(" ".join(words), " ".join(words)).matched == 10_000


def test_the_benchmarks_own_figures(real_data):
    lines = (real_data / "vectors/textatlas.jsonl").read_text().strip().split("\n")
    everything = []
    for row in map(json.loads, lines):
        expected = WordCounts(row["matched_words"], row["read_words"], row["target_words"])
        assert match_words(row["reading"], row["text"]) == expected, row["id"]
        counts = text_counts(row["reading"], row["text"])
        everything.append(counts)
        assert values(counts).get("cer") == pytest.approx(row["cer"], abs=1e-9), row["id"]
    found = values(pool(everything))
    totals = json.loads((real_data / "vectors/textatlas_totals.json").read_text())
    for name in ("word_acc", "word_f1", "cer"):
        assert found[name] == pytest.approx(totals[name], abs=1e-9)
