from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.characters import substring_distance
from glyphgate.protocols.vitex import counts

texts = st.text("abc", max_size=9)


@settings(max_examples=400)
@given(texts, texts)
def test_the_distance_is_the_least_over_all_substrings(pattern, text):
    parts = (text[start:end] for end in range(len(text) + 1) for start in range(end + 1))
    assert substring_distance(pattern, text) == min(Levenshtein.distance(pattern, p) for p in parts)


@given(st.lists(st.tuples(texts, st.booleans()), min_size=1, max_size=6), texts)
def test_frames_that_do_not_count_change_nothing(frames, target):
    readings, counting = zip(*frames, strict=True)
    found = counts(readings, target, counting)
    assert found == counts([text if good else "zz" for text, good in frames], target, counting)
    assert found["seq_acc"][0] <= found["char_acc"][0] <= found["char_acc"][1] == any(counting)


def test_a_gap_is_not_bridged_and_a_blank_clip_is_stable():
    assert counts(["a", "a", "a"], "a", [True, False, True])["tts"] == (0, 0)
    assert counts(["", "."], "a", [True] * 2) == {
        "seq_acc": (0, 1),
        "char_acc": (0, 1),
        "tts": (1, 1),
    }
