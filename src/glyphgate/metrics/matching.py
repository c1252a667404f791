"""The metrics `spelling` and `extra_text`.

Units are matched exactly and in any order. Those that are left over can still match if they differ
only in what OCR cannot judge: spacing, and letters of one shape.
"""

from collections import Counter
from typing import NamedTuple

from glyphgate.metrics.likeness import look_alike
from glyphgate.metrics.side import Side
from glyphgate.metrics.spacing import match_runs

Marks = tuple[list[tuple[int, int]], list[tuple[int, int]]]  # spans in a target and in a reading


class Matching(NamedTuple):
    """The result of matching a reading's units with a target's."""

    read: Side
    target: Side

    def marks(self) -> Marks:
        """Locate the unmatched units in the target and in the reading."""
        return self.target.missed_spans(), self.read.missed_spans()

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
    if read.left and asked.left:
        match_runs(asked, read)
    _match_separators(asked, read)
    _match_separators(read, asked)
    return Matching(read, asked)


def _match_separators(side: Side, other: Side) -> None:
    """Match leftover units with what the other text has as mere separators.

    A lone "|" may be the word "I". And the "-" of "2 - 2" is a unit only while it stands between
    its numbers, which the order of reading can change.
    """
    spare = Counter(piece for piece in other.cut.separators if piece in ("-", "*", "/", "|"))
    if not spare:
        return
    for index, unit in enumerate(side.cut.units):
        for separator in spare:
            if spare[separator] and side.is_free(index) and look_alike(unit.cased, separator):
                spare[separator] -= 1
                side.take(range(index, index + 1))


def marks(target: str, reading: str) -> Marks:
    """Return the spans of the target that were missed, and the extra spans of the reading."""
    return match_units(reading, target).marks()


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
