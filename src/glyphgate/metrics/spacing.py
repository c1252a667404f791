"""Match the leftover units that differ only in spacing, or in letters of one shape.

"ice cream" matches "icecream", and "AI" matches "Al". A stretch of neighbouring units is called a
run. Runs are found by their skeletons, which is quick, and are then compared in full.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from glyphgate.metrics.likeness import differ_only_in_spacing, look_alike, skeleton
from glyphgate.metrics.side import Side

_PREFIX_LENGTH = 32  # the starts of runs are sorted by this many letters
# So that repetitive text stays quick, each unit is tried only against the nearest starts on each
# side of it. There are fewer tries for each unit when there are thousands of leftovers.
_TRIES_PER_UNIT = 50
_TRIES_IN_ALL = 100_000
_DETACHED_SIGN = re.compile(r"(?:^|\s)([-.])\s+$")  # a minus or a point, apart from its number


class Join(NamedTuple):
    """A run of the target and a run of the reading that say the same."""

    target: range
    read: range


def match_runs(target: Side, read: Side) -> list[Join]:
    """Match the runs of leftover units that say the same on both sides, and return them."""
    # A "|" is first taken for a letter, as in "A|", and then for a separator, as in "Home|About".
    bars = ["l"]
    if any("|" in unit for side in (target, read) for unit in side.left):
        bars.append("")
    return [join for bar in bars for join in _forgive_spacing(_Runs(target, bar), _Runs(read, bar))]


class _Runs:
    """One side's leftover units, joined into a string in which runs can be searched for.

    Matching ignores order, so any of several equal units may be the leftover one, and all of them
    are included. Every other unit becomes a space, which no run can cross.
    """

    def __init__(self, side: Side, bar: str) -> None:
        self.side = side
        self.bar = bar
        self.keys = [skeleton(unit, bar) if side.left[unit] else " " for unit in side.units]
        self.text = "".join(self.keys)
        self.offsets = [0, *accumulate(map(len, self.keys))]
        self.starts = [index for index, key in enumerate(self.keys) if key.strip()]
        # A unit's depth is the number of leftover letters before it. Units of the two sides that
        # have similar depths are probably at the same point of the text.
        self.depths = [0, *accumulate(len(key.strip()) for key in self.keys)]
        self._candidates: dict[str, list[tuple[int, int]]] = {}

    @cached_property
    def _index(self) -> list[tuple[str, int]]:
        """The first letters and the index of each possible start of a run, in sorted order."""
        text, offsets = self.text, self.offsets
        return sorted((text[offsets[n] : offsets[n] + _PREFIX_LENGTH], n) for n in self.starts)

    def starts_spelling(self, key: str, depth: int) -> Iterator[int]:
        """Yield the indices from which units spell out `key`, nearest to `depth` first."""
        if key not in self._candidates:
            self._candidates[key] = self._find_candidates(key)
        candidates = self._candidates[key]
        middle = bisect_left(candidates, (depth,))
        tries = min(_TRIES_PER_UNIT, 2 + _TRIES_IN_ALL // max(1, len(self.starts)))
        nearby = candidates[max(0, middle - tries) : middle + tries]
        for candidate in sorted(nearby, key=lambda candidate: abs(candidate[0] - depth)):
            _, start = candidate
            if self.side.is_free(start) and self.text.startswith(key, self.offsets[start]):
                yield start
            else:  # it can never match this key, so it is not tried again
                del candidates[bisect_left(candidates, candidate)]

    def _find_candidates(self, key: str) -> list[tuple[int, int]]:
        """List (depth, index) of the units, no longer than `key`, where the text begins so."""
        prefix = key[:_PREFIX_LENGTH]
        first = bisect_left(self._index, (prefix,))
        last = bisect_left(self._index, (prefix + "\U0010ffff",))
        return sorted(
            (self.depths[start], start)
            for _, start in self._index[first:last]
            if len(self.keys[start]) <= len(key)
        )

    def continues(self, index: int, text: str, offset: int) -> bool:
        """Whether there is a free unit at `index` whose letters stand in `text` at `offset`."""
        if index == len(self.keys) or not self.side.is_free(index):
            return False
        return text.startswith(self.keys[index], offset)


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


def _forgive_spacing(target: _Runs, read: _Runs) -> Iterator[Join]:
    """Match the runs of leftover units that spell the same letters on both sides."""
    starts = [(target, read, start) for start in target.starts]
    starts += [(read, target, start) for start in read.starts]
    # Long units go first, because a short one is more often spelt by chance inside another's run.
    starts.sort(key=lambda entry: -len(entry[0].keys[entry[2]]))
    for runs, other, start in starts:
        matched = _match_run(runs, start, other) if runs.side.is_free(start) else None
        if matched:
            run, other_run = matched
            yield Join(run, other_run) if runs is target else Join(other_run, run)


def _match_run(runs: _Runs, start: int, other: _Runs) -> tuple[range, range] | None:
    """Match the run at `start` with the nearest equal run on the other side, and return both.

    Returns None if there is no such run.
    """
    tried_alone = set()  # a unit that is written like one that has failed would fail too
    for other_start in other.starts_spelling(runs.keys[start], runs.depths[start]):
        if other.keys[other_start] == runs.keys[start]:
            unit = other.side.cut.units[other_start]
            if (unit.before, unit.cased) in tried_alone:
                continue
            tried_alone.add((unit.before, unit.cased))
        pair = _equal_runs(runs, start, other, other_start)
        if pair is None:
            continue
        run, other_run = pair
        if not (runs.side.can_take(run) and other.side.can_take(other_run)):
            continue
        # Two single units must agree in their punctuation too.
        single = len(run) == len(other_run) == 1
        for text, taken in _versions(runs.side, run):
            for other_text, other_taken in _versions(other.side, other_run):
                if look_alike(text, other_text) or (
                    not single and differ_only_in_spacing(text, other_text, runs.bar)
                ):
                    runs.side.take(taken)
                    other.side.take(other_taken)
                    return taken, other_taken
    return None


def _versions(side: Side, run: range) -> Iterator[tuple[str, range]]:
    """Yield each way to write a run, as its text and the units that it uses up.

    The first is the run alone. The second includes a "-" or "." that stands before it, so that
    "- 5" can match "-5".
    """
    text = side.written(run)
    yield text, run
    detached = _DETACHED_SIGN.search(side.cut.units[run.start].before[-4:])
    longer = range(run.start - 1, run.stop)
    if detached:
        yield detached[1] + text, run
    elif run.start and side.units[run.start - 1] == "-" and side.can_take(longer):
        yield "-" + text, longer
