"""One side of a matching: a target or a reading."""

from collections import Counter
from functools import cached_property

from glyphgate.metrics.units import cut_into_units


class Side:
    """The units of a target or of a reading, and how many of each have no match."""

    def __init__(self, text: str) -> None:
        self.cut = cut_into_units(text)
        self.units = [unit.key for unit in self.cut.units]
        self.left = Counter(self.units)  # how many of each unit are left over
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

    def missed_spans(self) -> list[tuple[int, int]]:
        """Return the start and end in the text of each piece that holds an unmatched unit."""
        return list(dict.fromkeys(self.cut.units[index].span for index in self.missed))

    def is_free(self, index: int) -> bool:
        """Whether the unit at `index` may be one of those that are left over."""
        return index not in self.joined and self.left[self.units[index]] > 0

    def can_take(self, run: range) -> bool:
        wanted = Counter(self.units[index] for index in run)
        return self.joined.isdisjoint(run) and all(self.left[u] >= n for u, n in wanted.items())

    def take(self, run: range) -> None:
        """Record that the units of a run have been matched."""
        self.joined.update(run)
        self.left.subtract(self.units[index] for index in run)

    def written(self, run: range) -> str:
        """Return the text of a run, from its first unit to its last, with its case."""
        first, *others = self.cut.units[run.start : run.stop]
        return first.cased + "".join(unit.before + unit.cased for unit in others)
