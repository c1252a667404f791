"""`spelling` and `extra_text`: text cut into units, which are matched exactly and in any order."""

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
_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u3099\u309a"  # of Thai and kana
_PIECE = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+)[{_MARKS}]*")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_KEPT = "%#&@"
_ASCII_PUNCTUATION = "!\"'()*,-./:;?[\\]_{}"
_PREFIX = 32  # letters by which the starts of runs are sorted
_TRIES = 50  # places at which one run is tried, the nearest first: repetitive text stays quick


def normalised(text: str) -> str:
    """A text without the differences that no picture can show, or that are only typography."""
    if text.isascii():
        return text.lower()
    folded = normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return normalize("NFKC", folded).translate(_PLAIN)


def units(text: str) -> list[str]:
    """Words without their outer punctuation, and single characters of scripts without spaces."""
    text = normalised(text)
    words, punctuation = text.split(), _ASCII_PUNCTUATION
    if not text.isascii():
        punctuation = "".join(c for c in set(text) if category(c)[0] == "P" and c not in _KEPT)
        if _CHARACTER.search(text):
            words = [piece for word in words for piece in _pieces(word)]
    return [
        word if word.isalnum() else word.strip(punctuation)
        for word in words
        if word.isalnum() or _ALPHANUMERIC.search(word)
    ]


def is_character(unit: str) -> bool:
    """Whether it is of a script without spaces."""
    return bool(_CHARACTER.match(unit))


def _spans(text: str, side: "Side") -> list[tuple[int, int]]:
    if not (missed := side.missed):
        return []
    pieces = list(_PIECE.finditer(text))
    if text.isascii() and len(pieces) == len(side.units):
        return [pieces[place].span() for place in missed]
    starts = [0, *accumulate(len(units(piece[0])) for piece in pieces)]
    owners = (min(bisect_right(starts, place), len(pieces)) - 1 for place in missed)
    return [pieces[owner].span() for owner in dict.fromkeys(owners)]


def _pieces(word: str) -> list[str]:
    pieces: list[str] = []
    for piece in filter(None, _CHARACTER.split(word)):
        if pieces and len(piece) == 1 and category(piece)[0] == "M":
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


@cache
def _is_spelt(character: str) -> bool:
    return category(character)[0] in "LNM"


def _letters(unit: str) -> str:
    return unit if unit.isalnum() else "".join(filter(_is_spelt, unit))


class Side:
    """The units of a target or of a reading, and how many of each have no match."""

    def __init__(self, own: list[str], left: Counter[str]) -> None:
        self.units, self.left = own, left
        self.joined: set[int] = set()  # the places of units that matched within a run

    @property
    def unmatched(self) -> int:
        return self.left.total()

    @cached_property
    def missed(self) -> list[int]:
        """The places of the units that have no match. Of equal units, the last go without."""
        left, places = dict(self.left), []
        for place in reversed(
            [n for n, unit in enumerate(self.units) if unit in left] if left else []
        ):
            if place not in self.joined and left[self.units[place]] > 0:
                left[self.units[place]] -= 1
                places.append(place)
        return places[::-1]


class _Runs:
    """A side's units that may be left over, as one string in which runs of neighbours are sought.

    Of several equal units any may be the one left over, since matching them knows no order.
    """

    def __init__(self, side: Side) -> None:
        self.side = side
        self.keys = [_letters(unit) if unit in side.left else " " for unit in side.units]
        self.text = "".join(self.keys)
        self.offsets = [0, *accumulate(map(len, self.keys))]
        self.starts = [place for place, key in enumerate(self.keys) if key != " "]
        # How many letters that are left over stand before each unit.
        self.depths = [0, *accumulate(len(key.strip()) for key in self.keys)]
        self._splitting: dict[str, list[tuple[int, int]]] = {}

    @cached_property
    def _index(self) -> list[tuple[str, int]]:
        text, offsets = self.text, self.offsets
        return sorted((text[offsets[n] : offsets[n] + _PREFIX], n) for n in self.starts)

    def free(self, place: int) -> bool:
        side = self.side
        return place not in side.joined and side.left[side.units[place]] > 0

    def splitting(self, key: str, depth: int) -> Iterator[int]:
        """The places from which several units spell out `key`, the nearest to `depth` first."""
        if key not in self._splitting:
            prefix = key[:_PREFIX]
            first, last = (bisect_left(self._index, (prefix + end,)) for end in ("", "\U0010ffff"))
            shorter = (n for _, n in self._index[first:last] if len(self.keys[n]) < len(key))
            self._splitting[key] = sorted((self.depths[n], n) for n in shorter)
        found = self._splitting[key]
        middle = bisect_left(found, (depth,))
        near = found[max(0, middle - _TRIES) : middle + _TRIES]
        for entry in sorted(near, key=lambda entry: abs(entry[0] - depth)):
            if self.free(entry[1]) and self.text.startswith(key, self.offsets[entry[1]]):
                yield entry[1]
            else:
                del found[bisect_left(found, entry)]

    def can_take(self, run: range) -> bool:
        side = self.side
        wanted = Counter(side.units[place] for place in run)
        return side.joined.isdisjoint(run) and all(side.left[u] >= n for u, n in wanted.items())

    def take(self, run: range) -> None:
        self.side.joined.update(run)
        self.side.left.subtract(self.side.units[place] for place in run)


def _equal_runs(a: _Runs, i: int, b: _Runs, j: int) -> tuple[range, range] | None:
    """The shortest runs from two places that spell the same. `a` starts with the longer unit."""
    end_a, end_b = i + 1, j
    while ahead := (a.offsets[end_a] - a.offsets[i]) - (b.offsets[end_b] - b.offsets[j]):
        behind, end, other, start = (
            (b, end_b, a, a.offsets[end_a] - ahead)
            if ahead > 0
            else (a, end_a, b, b.offsets[end_b] + ahead)
        )
        if end == len(behind.keys) or not behind.free(end):
            return None
        if not other.text.startswith(behind.keys[end], start):
            return None
        end_a, end_b = (end_a, end_b + 1) if ahead > 0 else (end_a + 1, end_b)
    return range(i, end_a), range(j, end_b)


def _forgive_spacing(first: _Runs, second: _Runs) -> None:
    starts = [(a, b, i) for a, b in ((first, second), (second, first)) for i in a.starts]
    # Long units first: a short one is more often spelt out by chance inside another's run.
    for a, b, i in sorted(starts, key=lambda start: -len(start[0].keys[start[2]])):
        if len(a.keys[i]) > 1 and a.free(i):
            for j in b.splitting(a.keys[i], a.depths[i]):
                runs = _equal_runs(a, i, b, j)
                if runs and a.can_take(runs[0]) and b.can_take(runs[1]):
                    a.take(runs[0])
                    b.take(runs[1])
                    break


class Matching(NamedTuple):
    """What was read, held against what was asked."""

    read: Side
    target: Side

    def marks(self, reading: str, target: str) -> "Marks":
        """Where the unmatched units lie in the texts that it was made of."""
        return _spans(target, self.target), _spans(reading, self.read)

    def spelt(self) -> float | None:
        """The share of the target's units that were read."""
        total = len(self.target.units)
        return (total - self.target.unmatched) / total if total else None

    def extra(self, unread: int = 0) -> float:
        """The share of read units that nobody asked for. `unread` ones are there but illegible."""
        total = len(self.read.units) + unread
        return (self.read.unmatched + unread) / total if total else 0.0


def match_units(read: Sequence[str], target: Sequence[str]) -> Matching:
    """Match units one to one, and then those that differ only in where the spaces fall."""
    ours, theirs = Counter(read), Counter(target)
    found = Matching(Side(list(read), ours - theirs), Side(list(target), theirs - ours))
    if found.read.left and found.target.left:
        _forgive_spacing(_Runs(found.target), _Runs(found.read))
    return found


Marks = tuple[list[tuple[int, int]], list[tuple[int, int]]]  # spans in a target and in a reading


def marks(target: str, reading: str) -> Marks:
    """The places of what `spelling` and `extra_text` count against a reading."""
    return match_units(units(reading), units(target)).marks(reading, target)


def spelling(reading: str, target: str) -> float | None:
    """How much of the target was read exactly: 0 to 100, or None if it has no letter or digit."""
    share = match_units(units(reading), units(target)).spelt()
    return None if share is None else 100 * share


def extra_text(reading: str, target: str) -> float:
    """How much of the reading is not in the target: 0 to 100, and 0 if nothing was read."""
    return 100 * match_units(units(reading), units(target)).extra()
