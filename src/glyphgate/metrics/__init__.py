"""Pure functions of strings and arrays. Nothing here imports torch or pytest."""

from glyphgate.metrics.alignment import verbatim
from glyphgate.metrics.characters import cer, ned
from glyphgate.metrics.features import frechet_distance, kernel_distance
from glyphgate.metrics.junk import gibberish
from glyphgate.metrics.matching import extra_text, spelling
from glyphgate.metrics.words import WordCounts, match_words

__all__ = [
    "WordCounts",
    "cer",
    "extra_text",
    "frechet_distance",
    "gibberish",
    "kernel_distance",
    "match_words",
    "ned",
    "spelling",
    "verbatim",
]
