"""Sort the writing that nobody asked for into repeats, gibberish and harmless words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz import fuzz, process

from glyphgate.metrics.characters import script_of_letter
from glyphgate.metrics.junk import find_gibberish
from glyphgate.metrics.word_lists import has_a_han_word
from glyphgate.observe.observed import FrameText
from glyphgate.reward.attempts import Attempts
from glyphgate.sample import Sample

_ANOTHER_TRY = 75  # the similarity to an asked word, from 0 to 100, of another guess at it
_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{2,4}")
_FEWEST_SCRAPS = 2
_FEWEST_SYMBOLS = 4
_FEWEST_HAN = 4
_UNREAD_LETTERS = 5  # what a piece of writing that cannot be read counts for


class Unasked(NamedTuple):
    """Each kind's letters, as a share of those and the target's together."""

    repeats: float
    gibberish: float
    words: float


def unasked_shares(attempts: Attempts, frame: FrameText, sample: Sample) -> Unasked:
    alignment = attempts.alignment
    unasked = set(attempts.unasked)
    repeats = _repeats(attempts)
    confidence = attempts.layout.confidence
    junk = find_gibberish(
        alignment, sample.prompt or "", sample.lang, confidence, strict=True
    ).units
    junk = (
        junk | _scraps(attempts) | _random_han(attempts, sample.prompt or "")
    ) & unasked - repeats
    asked_letters = sum(len(unit.key) for unit in alignment.asked)

    def share(indices: set[int], more: int = 0) -> float:
        letters = more + sum(len(alignment.read[index].key) for index in indices)
        return letters / max(1, letters + asked_letters)

    unread = _UNREAD_LETTERS * (len(frame.unread) + sum(map(_is_a_row_of_symbols, frame.texts)))
    return Unasked(share(repeats), share(junk, unread), share(unasked - repeats - junk))


def _repeats(attempts: Attempts) -> set[int]:
    """Return the unasked units that say an asked one again.

    A tagline may well share a word with the target. So they count only on a row that is mostly
    made of the target's words.
    """
    alignment = attempts.alignment
    asked = {unit.key for unit in alignment.asked}
    again = {
        index
        for index in attempts.unasked
        if process.extractOne(
            alignment.read[index].key, asked, scorer=fuzz.ratio, score_cutoff=_ANOTHER_TRY
        )
    }
    rows = alignment.read_lines
    others = Counter(rows[index] for index in attempts.unasked if index not in again)
    lengths = Counter(rows)
    return {index for index in again if 2 * others[rows[index]] < lengths[rows[index]]}


def _unasked_rows(attempts: Attempts) -> Iterable[dict[int, str]]:
    """Return the unasked units of each row, by their indices."""
    alignment = attempts.alignment
    rows = defaultdict[int, dict[int, str]](dict)
    for index in attempts.unasked:
        rows[alignment.read_lines[index]][index] = alignment.read[index].key
    return rows.values()


def _scraps(attempts: Attempts) -> set[int]:
    """Return the units of rows such as "qx zj kv", which are each too short to be judged alone."""
    junk = set()
    for row in _unasked_rows(attempts):
        scraps = [index for index, key in row.items() if _CONSONANTS.fullmatch(key)]
        if len(scraps) >= _FEWEST_SCRAPS:
            junk.update(scraps)
    return junk


def _random_han(attempts: Attempts, prompt: str) -> set[int]:
    """Return the units of rows of Han characters in which no neighbours make a word."""
    junk: set[int] = set()
    for row in _unasked_rows(attempts):
        written = "".join(row.values())
        scripts = Counter(script_of_letter(letter) for letter in written if letter.isalpha())
        is_han = scripts["Han"] >= _FEWEST_HAN and scripts.keys() <= {"Han", "Latin"}
        if is_han and written not in prompt and not has_a_han_word(re.sub("[a-z]", " ", written)):
            junk.update(row)
    return junk


def _is_a_row_of_symbols(text: str) -> bool:
    """An ornament repeats one or two symbols. Many different ones are noise."""
    return len(set(text) - {" "}) >= _FEWEST_SYMBOLS and not any(map(str.isalnum, text))
