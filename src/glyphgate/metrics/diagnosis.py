"""Diagnose a reading: which kinds of unit it missed, and what it had in their place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from unicodedata import category, name

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.matching import Matching
from glyphgate.metrics.units import is_character

# These map the upper end of each range of lengths to its label.
LENGTHS = {3: "1-3", 6: "4-6", 9: "7-9", 10**9: "10+"}  # a word's length, in characters
TARGET_LENGTHS = {3: "1-3", 10: "4-10", 30: "11-30", 100: "31-100", 10**9: "101+"}  # in units
_SCRIPTS = {"CJK": "han", "IDEOGRAPHIC": "han", "HIRAGANA": "kana", "KATAKANA": "kana"}
_MIN_SIMILARITY = 50  # the similarity from which one word may be a misspelling of another
_MAX_SEARCHED = 200  # with more unmatched units on either side, comparing all pairs is skipped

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
        script = name(letter, "other").replace("-", " ").split()[0]
        if script != "LATIN":
            return _SCRIPTS.get(script, script.lower())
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
    first, _ = frames[0]  # every frame has the same target
    asked = Counter(chain.from_iterable(map(_groups, first.target.units)))
    matched = {group: float(number) for group, number in asked.items()}
    for matching, share in frames:
        for unit, times in matching.target.left.items():
            for group in _groups(unit):
                matched[group] -= times * share
    # Adding 0.0 turns -0.0 into 0.0.
    return {group: (round(matched[group], 6) + 0.0, asked[group]) for group in asked}


def misses(matching: Matching) -> list[tuple[str, str]]:
    """Pair each missed unit of the target with its misspelling, or with "" if it is absent."""
    if not matching.target.unmatched:
        return []
    target, read = matching.target.units, matching.read.units
    misspellings = dict.fromkeys(matching.target.missed, "")
    spare = {index: read[index] for index in matching.read.missed}

    # First take the unit that was read at the same position.
    if spare:
        for index, read_index in _substitutions(target, read):
            both_unmatched = index in misspellings and read_index in spare
            if both_unmatched and _is_misspelling(target[index], read[read_index]):
                misspellings[index] = spare.pop(read_index)

    # Then take the most similar spare unit, wherever it stands.
    if len(misspellings) <= _MAX_SEARCHED and len(spare) <= _MAX_SEARCHED:
        for index in misspellings:
            if misspellings[index] or not spare:
                continue
            closest = process.extractOne(
                target[index], spare, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY + 10
            )
            if closest:
                _, _, read_index = closest
                misspellings[index] = spare.pop(read_index)
    return [(target[index], misspelling) for index, misspelling in misspellings.items()]


def _substitutions(target: list[str], read: list[str]) -> Iterator[tuple[int, int]]:
    """Align the two lists, and yield the indices of each pair in which one replaces the other."""
    for edit in Levenshtein.editops(target, read, score_hint=64):
        if edit.tag == "replace":
            yield edit.src_pos, edit.dest_pos


def _is_misspelling(asked: str, read: str) -> bool:
    """Whether `read` can be a misspelling of `asked`.

    A number or a very short unit may share no character with its misspelling, so for those it is
    enough that the lengths are equal.
    """
    short = len(asked) == len(read) and (len(asked) <= 2 or kind_of(asked) == "digits")
    return short or fuzz.ratio(asked, read) >= _MIN_SIMILARITY


def confusions(asked: str, read: str) -> Iterator[tuple[str, str]]:
    """Yield (expected, actual) for each character that was replaced, dropped or added.

    The side that has no character is the empty string.
    """
    for edit in Levenshtein.editops(asked, read):
        expected = "" if edit.tag == "insert" else asked[edit.src_pos]
        actual = "" if edit.tag == "delete" else read[edit.dest_pos]
        yield expected, actual
