"""What kinds of unit a reading missed, and what it had in their place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from unicodedata import category, name

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.units import Matching, is_character

LENGTHS = {3: "1-3", 6: "4-6", 9: "7-9", 10**9: "10+"}  # of a word, in characters
TARGET_LENGTHS = {3: "1-3", 10: "4-10", 30: "11-30", 100: "31-100", 10**9: "101+"}  # in units
_SCRIPTS = {"CJK": "han", "IDEOGRAPHIC": "han", "HIRAGANA": "kana", "KATAKANA": "kana"}
_ALIKE = 50  # the similarity from which one word may be a misspelling of another
_SOUGHT = 200  # the most units left over among which each is compared with each

Units = dict[str, tuple[float, float]]  # matched and asked, by kind and by word length


def band(length: int, bands: dict[int, str]) -> str:
    """The label of the range that a length falls in."""
    return next(label for most, label in bands.items() if length <= most)


def kind_of(unit: str) -> str:
    """`letters`, `digits`, `mixed`, `accented`, or else its script, such as `han`."""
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
    return (kind_of(unit),) if is_character(unit) else (kind_of(unit), band(len(unit), LENGTHS))


def unit_counts(frames: Sequence[tuple[Matching, float]]) -> Units:
    """`frames` are the distinct readings of an output, each with its share of the frames."""
    asked = Counter(chain.from_iterable(map(_groups, frames[0][0].target.units)))
    matched = {group: float(number) for group, number in asked.items()}
    for matching, share in frames:
        for unit, times in matching.target.left.items():
            for group in _groups(unit):
                matched[group] -= times * share
    return {group: (round(matched[group], 6) + 0.0, asked[group]) for group in asked}


def misses(matching: Matching) -> list[tuple[str, str]]:
    """Each unit of the target that was not read, and its misspelling; "" where it is absent."""
    if not matching.target.unmatched:
        return []
    target, read = matching.target.units, matching.read.units
    lost = dict.fromkeys(matching.target.missed, "")
    spare = {place: read[place] for place in matching.read.missed}
    for asked, there in _in_place(target, read) if spare else ():
        if asked in lost and there in spare and _replaces(target[asked], read[there]):
            lost[asked] = spare.pop(there)
    for place in lost if len(lost) <= _SOUGHT >= len(spare) else ():
        if not lost[place] and spare:
            near = process.extractOne(
                target[place], spare, scorer=fuzz.ratio, score_cutoff=_ALIKE + 10
            )
            lost[place] = spare.pop(near[2]) if near else ""
    return [(target[place], instead) for place, instead in lost.items()]


def _in_place(target: list[str], read: list[str]) -> Iterator[tuple[int, int]]:
    for edit in Levenshtein.editops(target, read, score_hint=64):
        if edit.tag == "replace":
            yield edit.src_pos, edit.dest_pos


def _replaces(asked: str, read: str) -> bool:
    """A short number or a single character may have nothing in common with its misspelling."""
    short = len(asked) == len(read) and (len(asked) <= 2 or kind_of(asked) == "digits")
    return short or fuzz.ratio(asked, read) >= _ALIKE


def confusions(asked: str, read: str) -> Iterator[tuple[str, str]]:
    """The characters that were swapped, dropped or added."""
    for edit in Levenshtein.editops(asked, read):
        was = "" if edit.tag == "insert" else asked[edit.src_pos]
        yield was, "" if edit.tag == "delete" else read[edit.dest_pos]
