"""TextAtlasEval's word matching."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from glyphgate.metrics.characters import composed

_BLOCK = 256


@dataclass(frozen=True)
class WordCounts:
    """The numbers of words that `matched`, that were `read`, and that are in the `target`."""

    matched: int
    read: int
    target: int


def match_words(reading: str, target: str, similarity: int = 80) -> WordCounts:
    """Let each read word, in order, take the first unused target word that is similar enough.

    Words are lower-cased and keep their punctuation. Similarity is the indel ratio x 100, rounded
    to an integer. The rule is greedy, as in the benchmark's code, so it is not symmetric.
    """
    read, wanted = _words(reading), _words(target)
    distinct = list(dict.fromkeys(read))
    # Python rounds halves to the even integer, so a tie passes an even threshold and fails an odd.
    bound = similarity - 0.5 + (1e-4 if similarity % 2 else -1e-4)

    # A set of positions in the target is stored as an integer, with one bit for each position.
    similar: dict[str, int] = {}
    for start in range(0, len(distinct), _BLOCK):
        block = distinct[start : start + _BLOCK]
        ratios = process.cdist(block, wanted, scorer=fuzz.ratio, score_cutoff=max(0, bound - 1))
        bits = np.packbits(ratios >= bound, axis=1, bitorder="little")
        similar.update(zip(block, (int.from_bytes(row, "little") for row in bits), strict=True))

    used = 0
    for word in read:
        free = similar[word] & ~used
        used |= free & -free  # the lowest set bit, which is the first free position
    return WordCounts(used.bit_count(), len(read), len(wanted))


def exact_matches(reading: str, target: str) -> int:
    """Count the target words that were read letter for letter, ignoring case."""
    return common(_words(reading), _words(target))


def common(read: Iterable[str], target: Iterable[str]) -> int:
    """Count the items that two lists share. Each item is matched at most once."""
    return (Counter(read) & Counter(target)).total()


def _words(text: str) -> list[str]:
    return composed(text).lower().split()
