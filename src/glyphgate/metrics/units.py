"""The metrics `spelling` and `extra_text`.

Text is cut into units. A unit is a word, or one character of a script without spaces. Units are
matched exactly and in any order. Those that are left over can still match if they differ only in
spacing, as "ice cream" and "icecream" do. Such a stretch of neighbouring units is called a run.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple
from unicodedata import category, normalize

from glyphgate.metrics.characters import UNSPACED

_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc\u2039\u203a", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
)
_CHARACTER = re.compile(f"([{UNSPACED}])")
_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u3099\u309a"  # the combining marks of Thai and kana
_PIECE = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+)[{_MARKS}]*")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_KEPT = "%#&@"  # Unicode calls these punctuation, but they are not stripped from words
_ASCII_PUNCTUATION = "!\"'()*,-./:;?[\\]_{}"
_PREFIX_LENGTH = 32  # the starts of runs are sorted by this many letters
_MAX_TRIES = 50  # how many starts are tried on each side, so that repetitive text stays quick


def normalised(text: str) -> str:
    """Remove differences of case and typography, and those that no picture can show."""
    if text.isascii():
        return text.lower()
    folded = normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return normalize("NFKC", folded).translate(_PLAIN)


def units(text: str) -> list[str]:
    """Cut a text into units: words without outer punctuation, or characters of unspaced scripts."""
    text = normalised(text)
    words = text.split()
    punctuation = _ASCII_PUNCTUATION
    if not text.isascii():
        punctuation = "".join(c for c in set(text) if category(c)[0] == "P" and c not in _KEPT)
        if _CHARACTER.search(text):
            words = [piece for word in words for piece in _split_unspaced(word)]
    return [
        word if word.isalnum() else word.strip(punctuation)
        for word in words
        if word.isalnum() or _ALPHANUMERIC.search(word)
    ]


def is_character(unit: str) -> bool:
    """Whether a unit is a character of a script without spaces, and not a word."""
    return bool(_CHARACTER.match(unit))


def _spans(text: str, side: "Side") -> list[tuple[int, int]]:
    """Return the start and end in `text` of each piece that holds an unmatched unit."""
    missed = side.missed
    if not missed:
        return []
    pieces = list(_PIECE.finditer(text))
    if text.isascii() and len(pieces) == len(side.units):
        return [pieces[index].span() for index in missed]
    # After normalising, a piece of the original text may give no unit, or several.
    starts = [0, *accumulate(len(units(piece[0])) for piece in pieces)]
    owners = (min(bisect_right(starts, index), len(pieces)) - 1 for index in missed)
    return [pieces[owner].span() for owner in dict.fromkeys(owners)]


def _split_unspaced(word: str) -> list[str]:
    """Split off each character of a script without spaces, together with its combining mark."""
    pieces: list[str] = []
    for piece in filter(None, _CHARACTER.split(word)):
        if pieces and len(piece) == 1 and category(piece)[0] == "M":
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


@cache
def _is_letter_digit_or_mark(character: str) -> bool:
    return category(character)[0] in "LNM"


def _letters(unit: str) -> str:
    return unit if unit.isalnum() else "".join(filter(_is_letter_digit_or_mark, unit))


class Side:
    """The units of a target or of a reading, and how many of each have no match."""

    def __init__(self, units: list[str], left: Counter[str]) -> None:
        self.units = units
        self.left = left  # how many of each unit are left over
        self.joined: set[int] = set()  # the indices of the units that matched as part of a run

    @property
    def unmatched(self) -> int:
        return self.left.total()

    @cached_property
    def missed(self) -> list[int]:
        """The indices of the unmatched units. Among equal units, the last count as unmatched."""
        if not self.left:
            return []
        left = dict(self.left)
        candidates = [index for index, unit in enumerate(self.units) if unit in left]
        missed = []
        for index in reversed(candidates):
            unit = self.units[index]
            if index not in self.joined and left[unit] > 0:
                left[unit] -= 1
                missed.append(index)
        return missed[::-1]


class _Runs:
    """One side's leftover units, joined into a string in which runs can be searched for.

    Matching ignores order, so any of several equal units may be the leftover one, and all of them
    are included. Every other unit becomes a space, which no run can cross.
    """

    def __init__(self, side: Side) -> None:
        self.side = side
        # A unit's key is its letters, without any punctuation.
        self.keys = [_letters(unit) if unit in side.left else " " for unit in side.units]
        self.text = "".join(self.keys)
        self.offsets = [0, *accumulate(map(len, self.keys))]
        self.starts = [index for index, key in enumerate(self.keys) if key != " "]
        # A unit's depth is the number of leftover letters before it. Units of the two sides that
        # have similar depths are probably at the same point of the text.
        self.depths = [0, *accumulate(len(key.strip()) for key in self.keys)]
        self._candidates: dict[str, list[tuple[int, int]]] = {}

    @cached_property
    def _index(self) -> list[tuple[str, int]]:
        """The first letters and the index of each possible start of a run, in sorted order."""
        text, offsets = self.text, self.offsets
        return sorted((text[offsets[n] : offsets[n] + _PREFIX_LENGTH], n) for n in self.starts)

    def is_free(self, index: int) -> bool:
        side = self.side
        return index not in side.joined and side.left[side.units[index]] > 0

    def starts_spelling(self, key: str, depth: int) -> Iterator[int]:
        """Yield the indices from which several units spell out `key`, nearest to `depth` first."""
        if key not in self._candidates:
            self._candidates[key] = self._find_candidates(key)
        candidates = self._candidates[key]
        middle = bisect_left(candidates, (depth,))
        nearby = candidates[max(0, middle - _MAX_TRIES) : middle + _MAX_TRIES]
        for candidate in sorted(nearby, key=lambda candidate: abs(candidate[0] - depth)):
            _, start = candidate
            if self.is_free(start) and self.text.startswith(key, self.offsets[start]):
                yield start
            else:  # it can never match this key, so it is not tried again
                del candidates[bisect_left(candidates, candidate)]

    def _find_candidates(self, key: str) -> list[tuple[int, int]]:
        """List (depth, index) of the units shorter than `key` where the text begins as it does."""
        prefix = key[:_PREFIX_LENGTH]
        first = bisect_left(self._index, (prefix,))
        last = bisect_left(self._index, (prefix + "\U0010ffff",))
        return sorted(
            (self.depths[start], start)
            for _, start in self._index[first:last]
            if len(self.keys[start]) < len(key)
        )

    def continues(self, index: int, text: str, offset: int) -> bool:
        """Whether there is a free unit at `index` whose letters stand in `text` at `offset`."""
        if index == len(self.keys) or not self.is_free(index):
            return False
        return text.startswith(self.keys[index], offset)

    def can_take(self, run: range) -> bool:
        side = self.side
        wanted = Counter(side.units[index] for index in run)
        return side.joined.isdisjoint(run) and all(side.left[u] >= n for u, n in wanted.items())

    def take(self, run: range) -> None:
        self.side.joined.update(run)
        self.side.left.subtract(self.side.units[index] for index in run)


def _equal_runs(a: _Runs, start_a: int, b: _Runs, start_b: int) -> tuple[range, range] | None:
    """Find the shortest runs from two starts that spell the same letters, if there are any.

    `a` starts with the longer unit. Whichever run has fewer letters is extended by one unit, until
    both have equally many.
    """
    end_a, end_b = start_a + 1, start_b
    while True:
        length_a = a.offsets[end_a] - a.offsets[start_a]
        length_b = b.offsets[end_b] - b.offsets[start_b]
        if length_a == length_b:
            return range(start_a, end_a), range(start_b, end_b)
        if length_b < length_a:
            if not b.continues(end_b, a.text, a.offsets[start_a] + length_b):
                return None
            end_b += 1
        else:
            if not a.continues(end_a, b.text, b.offsets[start_b] + length_a):
                return None
            end_a += 1


def _forgive_spacing(first: _Runs, second: _Runs) -> None:
    """Match the runs of leftover units that spell the same letters on both sides."""
    starts = [(first, second, start) for start in first.starts]
    starts += [(second, first, start) for start in second.starts]
    # Long units go first, because a short one is more often spelt by chance inside another's run.
    starts.sort(key=lambda entry: -len(entry[0].keys[entry[2]]))
    for side, other, start in starts:
        if len(side.keys[start]) > 1 and side.is_free(start):
            _match_run(side, start, other)


def _match_run(side: _Runs, start: int, other: _Runs) -> None:
    """Match the run at `start` with the nearest equal run on the other side, if there is one."""
    for other_start in other.starts_spelling(side.keys[start], side.depths[start]):
        runs = _equal_runs(side, start, other, other_start)
        if runs is None:
            continue
        run, other_run = runs
        if side.can_take(run) and other.can_take(other_run):
            side.take(run)
            other.take(other_run)
            return


class Matching(NamedTuple):
    """The result of matching a reading's units with a target's."""

    read: Side
    target: Side

    def marks(self, reading: str, target: str) -> "Marks":
        """Locate the unmatched units in the two texts from which this matching was made."""
        return _spans(target, self.target), _spans(reading, self.read)

    def spelt(self) -> float | None:
        """Return the share of the target's units that were read, or None if it has no units."""
        total = len(self.target.units)
        return (total - self.target.unmatched) / total if total else None

    def extra(self, unread: int = 0) -> float:
        """Return the share of read units that are not in the target.

        `unread` is the number of illegible pieces of writing. Each counts as one extra unit.
        """
        total = len(self.read.units) + unread
        return (self.read.unmatched + unread) / total if total else 0.0


def match_units(read: Sequence[str], target: Sequence[str]) -> Matching:
    """Match equal units one to one, and then runs that differ only in where the spaces fall."""
    read_counts, target_counts = Counter(read), Counter(target)
    matching = Matching(
        read=Side(list(read), read_counts - target_counts),
        target=Side(list(target), target_counts - read_counts),
    )
    if matching.read.left and matching.target.left:
        _forgive_spacing(_Runs(matching.target), _Runs(matching.read))
    return matching


Marks = tuple[list[tuple[int, int]], list[tuple[int, int]]]  # spans in a target and in a reading


def marks(target: str, reading: str) -> Marks:
    """Return the spans of the target that were missed, and the extra spans of the reading."""
    return match_units(units(reading), units(target)).marks(reading, target)


def spelling(reading: str, target: str) -> float | None:
    """Return the percentage of the target that was read exactly. Higher is better.

    Returns None if the target has no letter or digit.
    """
    share = match_units(units(reading), units(target)).spelt()
    return None if share is None else 100 * share


def extra_text(reading: str, target: str) -> float:
    """Return the percentage of the reading that is not in the target. Lower is better.

    Returns 0 if nothing was read.
    """
    return 100 * match_units(units(reading), units(target)).extra()
