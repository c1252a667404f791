"""Diagnose a reading: which kinds of unit it missed, and which characters it confused."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from unicodedata import category

from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.characters import script_of_letter
from glyphgate.metrics.matching import Matching
from glyphgate.metrics.units import is_character

# These map the upper end of each range of lengths to its label.
LENGTHS = {3: "1-3", 6: "4-6", 9: "7-9", 10**9: "10+"}  # a word's length, in characters
TARGET_LENGTHS = {3: "1-3", 10: "4-10", 30: "11-30", 100: "31-100", 10**9: "101+"}  # in units
LETTER_HEIGHTS = {  # in pixels
    7: "1-7",
    11: "8-11",
    15: "12-15",
    19: "16-19",
    23: "20-23",
    31: "24-31",
    47: "32-47",
    10**9: "48+",
}

Units = dict[str, tuple[float, float]]  # (matched, asked for) by kind of unit and by word length


def band(length: int, bands: dict[int, str]) -> str:
    """Return the label of the range that a length falls in."""
    return next(label for most, label in bands.items() if length <= most)


def kind_of(unit: str) -> str:
    """Classify a unit as `letters`, `digits`, `mixed`, `accented`, `signs`, or by its script."""
    if not any(map(str.isalnum, unit)):
        return "signs"
    letters = [character for character in unit if character.isalpha()]
    if len(letters) < sum(map(str.isalnum, unit)) and not is_character(unit):
        return "mixed" if letters else "digits"
    for letter in letters or unit:
        if script_of_letter(letter) != "Latin":
            return script_of_letter(letter).lower()
    plain = all(map(str.isascii, letters)) and not any(category(c)[0] == "M" for c in unit)
    return "letters" if plain else "accented"


@lru_cache(2**16)
def _groups(unit: str) -> tuple[str, ...]:
    """Return the groups that a unit is counted in: its kind and, for a word, its length band."""
    if is_character(unit):
        return (kind_of(unit),)
    return kind_of(unit), band(len(unit), LENGTHS)


def unit_counts(frames: Sequence[tuple[Matching, float]]) -> Units:
    """Count the target's units, and how many of them were matched, in each group.

    `frames` holds each distinct reading of an output, with its share of the frames.
    """
    asked = defaultdict[str, float](float)
    missed = defaultdict[str, float](float)
    for matching, share in frames:
        groups = Counter(chain.from_iterable(map(_groups, matching.target.units)))
        for group, number in groups.items():
            asked[group] += number * share
        for unit, times in matching.target.left.items():
            for group in _groups(unit):
                missed[group] += times * share
    # Adding 0.0 turns -0.0 into 0.0.
    return {
        group: (round(number - missed[group], 6) + 0.0, round(number, 6))
        for group, number in asked.items()
    }


def confusions(asked: str, read: str) -> Iterator[tuple[str, str]]:
    """Yield (expected, actual) for each character that was replaced, dropped or added.

    The side that has no character is the empty string.
    """
    for edit in Levenshtein.editops(asked, read):
        expected = "" if edit.tag == "insert" else asked[edit.src_pos]
        actual = "" if edit.tag == "delete" else read[edit.dest_pos]
        yield expected, actual
