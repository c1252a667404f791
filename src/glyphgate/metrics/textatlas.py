"""The counts behind the text metrics of the `textatlas` protocol."""

from glyphgate.metrics.catalog import Counts
from glyphgate.metrics.characters import cer
from glyphgate.metrics.words import exact_matches, match_words


def text_counts(reading: str, target: str, similarity: int = 80) -> Counts:
    words = match_words(reading, target, similarity)
    both = words.read + words.target
    nothing = (0, 0)
    return {
        "word_acc": (words.matched, words.target),
        "word_precision": (words.matched, words.read),
        # The harmonic mean of the two above, written as one ratio.
        "word_f1": (2 * words.matched, both),
        "word_acc_exact": (exact_matches(reading, target), words.target),
        "word_acc_mean": (words.matched / words.target, 1) if words.target else nothing,
        "word_f1_mean": (2 * words.matched / both, 1) if words.target else nothing,
        "cer": (cer(reading, target), 1) if target else nothing,
    }
