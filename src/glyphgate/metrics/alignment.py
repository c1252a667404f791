"""The alignment of a reading with its target: which read unit stands for which asked one.

The records of words, the marks, the confusions and `verbatim` all come from it.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.characters import joined
from glyphgate.metrics.likeness import skeleton
from glyphgate.metrics.matching import Matching, match_units
from glyphgate.metrics.pairing import Lined, Pairs, pair_equal, pair_like
from glyphgate.metrics.spacing import Join
from glyphgate.metrics.units import Span, bare_span, normalised

Marks = tuple[list[Span], list[Span]]  # spans in a target and in a reading
# Given two lines of a reading by number, says whether the second goes on from the first.
Wraps = Callable[[int, int], bool]

_LINE_BREAK = re.compile("\r\n|[\n\r\u2028\u2029]")
# With more units than this between two words of a line, it is the second word that is out of place.
_MOST_INSERTED = 4


class ReadUnit(NamedTuple):
    """A unit of the reading. Where only the spacing differs, it is cut as the target is."""

    key: str
    span: Span  # with its outer punctuation
    bare: Span  # without it


class Alignment:
    """Aligns a reading, whose lines end in line breaks, with the lines of a target.

    `right` and `misspelt` map the index of a unit of the target to that of a unit in `read`.
    """

    def __init__(self, reading: str, target_lines: Sequence[str]) -> None:
        self.reading = reading
        self.target = joined(target_lines)
        self.matching = match_units(reading, self.target)
        self.asked = self.matching.target.cut.units
        self.read = _read_units(self.matching)
        self.asked_lines = _line_numbers(_line_starts(target_lines), [u.span for u in self.asked])
        self.read_lines = _line_numbers(_line_starts([reading]), [u.bare for u in self.read])

        asked = Lined(self.matching.target.units, self.asked_lines)
        read = Lined([unit.key for unit in self.read], self.read_lines)
        same = _look_alikes(self.matching)
        self.right: Pairs = pair_equal(_renamed(asked, same), _renamed(read, same))
        self.misspelt: Pairs = pair_like(asked, read.keys, self.right)

    def missed(self) -> list[int]:
        """Return the indices of the target's units that are misspelt or absent."""
        return [index for index in range(len(self.asked)) if index not in self.right]

    def extra(self) -> list[int]:
        """Return the indices of the read units that stand for no unit of the target."""
        paired = {*self.right.values(), *self.misspelt.values()}
        return [index for index in range(len(self.read)) if index not in paired]

    def marks(self) -> Marks:
        """Locate the units of both texts that are not right, with their outer punctuation."""
        wrong = sorted([*self.misspelt.values(), *self.extra()])
        return (
            list(dict.fromkeys(self.asked[index].span for index in self.missed())),
            list(dict.fromkeys(self.read[index].span for index in wrong)),
        )

    def misses(self) -> list[tuple[str, str]]:
        """Pair each missed unit of the target with its misspelling, or with "" if it is absent."""
        read_as = {index: self.read[other].key for index, other in self.misspelt.items()}
        return [(self.asked[index].key, read_as.get(index, "")) for index in self.missed()]

    def broken_off(self) -> set[int]:
        """Return the read units that are parts of a misspelling, as in "Har bor" for "Harbour"."""
        parts = set()
        spare = set(self.extra())
        for index, read_index in self.misspelt.items():
            asked, whole = self.asked[index].key, self.read[read_index].key
            for step in (-1, 1):
                neighbour = read_index + step
                while neighbour in spare:
                    part = self.read[neighbour].key
                    longer = part + whole if step < 0 else whole + part
                    if fuzz.ratio(asked, longer) <= fuzz.ratio(asked, whole):
                        break
                    parts.add(neighbour)
                    whole = longer
                    neighbour += step
        return parts

    def verbatim(self, wraps: Wraps | None = None) -> float | None:
        """Return the share of the target's lines that are drawn as written, or None without any.

        Without `wraps`, a line can go on only in the next line of the reading.
        """
        as_written = [
            all(index in self.right for index in line)
            and all(self._follows(self.right[a], self.right[b], wraps) for a, b in pairwise(line))
            for line in self._lines()
        ]
        return sum(as_written) / len(as_written) if as_written else None

    def misplaced(self, wraps: Wraps | None = None) -> set[int]:
        """Return the read units that break a line: right ones out of order, and unasked ones."""
        misplaced = set()
        unasked = set(self.extra())
        paired = self.right | self.misspelt
        for line in self._lines():
            right = [self.right[index] for index in line if index in self.right]
            if any(b < a and not self._follows(a, b, wraps) for a, b in pairwise(right)):
                edits = Levenshtein.editops(right, sorted(right), score_hint=64)
                misplaced |= {right[edit.src_pos] for edit in edits if edit.tag != "insert"}
                continue
            # The order holds, but other words may stand within the line.
            for a, b in pairwise(index for index in line if index in paired):
                between = range(paired[a] + 1, paired[b])
                if not between or self._follows(paired[a], paired[b], wraps):
                    continue
                if len(between) <= _MOST_INSERTED and unasked.issuperset(between):
                    misplaced.update(between)
                elif b == a + 1 and a in self.right and b in self.right:
                    misplaced.add(paired[b])
        return misplaced

    def _lines(self) -> list[list[int]]:
        """Return the indices of the units of each line of the target that has any."""
        groups = groupby(range(len(self.asked)), self.asked_lines.__getitem__)
        return [list(indices) for _, indices in groups]

    def _follows(self, first: int, second: int, wraps: Wraps | None) -> bool:
        """Whether one read unit comes straight after another."""
        if second == first + 1:
            return True
        lines = self.read_lines
        ends_a_line = first + 1 == len(lines) or lines[first + 1] != lines[first]
        starts_a_line = second == 0 or lines[second - 1] != lines[second]
        return bool(wraps and ends_a_line and starts_a_line and wraps(lines[first], lines[second]))


def _line_starts(lines: Sequence[str]) -> list[int]:
    """Return where each line but the first starts in `joined(lines)`. Line breaks count too."""
    starts = [match.end() for match in _LINE_BREAK.finditer(joined(lines))]
    offset = 0
    for line in lines[:-1]:
        if line.strip():
            offset += len(line.strip()) + 1
            starts.append(offset)
    return sorted(starts)


def _line_numbers(starts: list[int], spans: list[Span]) -> list[int]:
    return [bisect_right(starts, start) for start, _ in spans]


def _read_units(matching: Matching) -> list[ReadUnit]:
    """Return the reading's units. Those that match loosely are replaced by the target's own."""
    side = matching.read
    units = [
        ReadUnit(unit.key, unit.span, bare_span(side.text, unit))
        for index, unit in enumerate(side.cut.units)
        if index not in side.joined
    ]
    for join in matching.joins:
        units += _cut_like_the_target(matching, join)
    for index, span in matching.as_separators.items():
        units.append(ReadUnit(matching.target.units[index], span, span))
    return sorted(units, key=lambda unit: unit.bare[0])


def _cut_like_the_target(matching: Matching, join: Join) -> Iterator[ReadUnit]:
    """Share out the characters of a run of the reading among the units of the target's run."""
    text, units = matching.read.text, matching.read.cut.units
    start, _ = bare_span(text, units[join.read[0]])
    _, end = bare_span(text, units[join.read[-1]])
    keys = [matching.target.units[index] for index in join.target]
    for bar in ("l", ""):  # whichever the run was matched with
        lengths = [len(skeleton(key, bar)) for key in keys]
        letters = [n for n in range(start, end) for _ in skeleton(normalised(text[n]), bar)]
        if len(letters) == sum(lengths):
            break
    letters = letters or [start]
    used = 0
    for number, (key, length) in enumerate(zip(keys, lengths, strict=True)):
        own = letters[used : used + length] or [letters[min(used, len(letters) - 1)]]
        used += length
        span = (own[0] if number else start, own[-1] + 1 if number < len(keys) - 1 else end)
        yield ReadUnit(key, span, span)


def _look_alikes(matching: Matching) -> dict[str, str]:
    """Map each read unit that has matched another, as "Al" does "AI", to that unit.

    The two are then paired like equal units, so that "Al loves Al" is in order for "Al loves AI".
    """
    same = {}
    for join in matching.joins:
        if len(join.target) == len(join.read) == 1:
            asked, read = matching.target.units[join.target[0]], matching.read.units[join.read[0]]
            if not (matching.target.left[asked] and matching.read.left[read]):
                same[read] = asked
    return same


def _renamed(text: Lined, names: dict[str, str]) -> Lined:
    return Lined([names.get(key, key) for key in text.keys], text.lines) if names else text


def marks(target: str, reading: str) -> Marks:
    """Return the spans of the target that were missed, and the extra spans of the reading."""
    return Alignment(reading, [target]).marks()


def verbatim(reading: str, target: str) -> float | None:
    """Return the percentage of the target's lines that were read as written. Higher is better.

    Returns None if the target has no letter, digit or sign.
    """
    share = Alignment(reading, [target]).verbatim()
    return None if share is None else 100 * share
