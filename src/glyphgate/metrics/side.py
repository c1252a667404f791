"""One side of a matching: a target or a reading."""

from collections import Counter

from glyphgate.metrics.units import cut_into_units


class Side:
    """The units of a target or of a reading, and how many of each have no match."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.cut = cut_into_units(text)
        self.units = [unit.key for unit in self.cut.units]
        self.left = Counter(self.units)  # how many of each unit are left over
        self.joined: set[int] = set()  # the indices of the units that matched as part of a run

    @property
    def unmatched(self) -> int:
        return self.left.total()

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
