"""The metrics `spelling` and `extra_text`.

Units are matched exactly and in any order. Those that are left over can still match if they differ
only in what OCR cannot judge: spacing, and letters of one shape.
"""

from collections import defaultdict
from typing import NamedTuple

from glyphgate.metrics.likeness import look_alike
from glyphgate.metrics.side import Side
from glyphgate.metrics.spacing import Join, match_runs
from glyphgate.metrics.units import Span


class Matching(NamedTuple):
    """How many of each unit a reading shares with a target. An `Alignment` says which they are."""

    read: Side
    target: Side
    joins: list[Join]  # the units that match although they are not equal
    as_separators: dict[int, Span]  # units of the target that the reading has as separators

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


def match_units(reading: str, target: str) -> Matching:
    """Match the units of two texts one to one."""
    read, asked = Side(reading), Side(target)
    read.left, asked.left = read.left - asked.left, asked.left - read.left
    joins = match_runs(asked, read) if read.left and asked.left else []
    as_separators = _match_separators(asked, read)
    _match_separators(read, asked)
    return Matching(read, asked, joins, as_separators)


def _match_separators(side: Side, other: Side) -> dict[int, Span]:
    """Match leftover units with what the other text has as mere separators.

    A lone "|" may be the word "I". And the "-" of "2 - 2" is a unit only while it stands between
    its numbers, which the order of reading can change. Returns the place of the separator that
    each unit has matched, by the unit's index.
    """
    matched: dict[int, Span] = {}
    for sign in "-*/|":
        spare = [separator for separator in other.cut.separators if separator.text == sign]
        if not spare:
            continue
        alike = [n for n, unit in enumerate(side.cut.units) if look_alike(unit.cased, sign)]
        # Those with the same unit on both sides go first, and those with none in common last.
        for left, right in ((1, 1), (1, 0), (0, 1), (0, 0)):
            by_neighbours = defaultdict(list)
            for separator in reversed(spare):
                around = other.units[max(0, separator.position - left) : separator.position + right]
                by_neighbours[tuple(around)].append(separator)
            for index in filter(side.is_free, alike):
                around = side.units[max(0, index - left) : index]
                around += side.units[index + 1 : index + 1 + right]
                if by_neighbours[tuple(around)]:
                    matched[index] = by_neighbours[tuple(around)].pop().span
                    side.take(range(index, index + 1))
            spare = [separator for group in by_neighbours.values() for separator in group]
    return matched


def spelling(reading: str, target: str) -> float | None:
    """Return the percentage of the target that was read exactly. Higher is better.

    Returns None if the target has no letter, digit or sign.
    """
    share = match_units(reading, target).spelt()
    return None if share is None else 100 * share


def extra_text(reading: str, target: str) -> float:
    """Return the percentage of the reading that is not in the target. Lower is better.

    Returns 0 if nothing was read.
    """
    return 100 * match_units(reading, target).extra()
