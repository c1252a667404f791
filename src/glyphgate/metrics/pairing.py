"""Pair the units of a target with those of a reading: equal ones first, and then like ones."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

Pairs = dict[int, int]  # the index of a read unit, by the index of its unit in the target

# One unit is a misspelling of another from this similarity, of 100. It takes less evidence if the
# unit stands in the other's place, and more if its line was found without it.
_LIKE_IN_PLACE = 50
_LIKE = 60
_LIKE_OUT_OF_PLACE = 75
# So that a repetitive text stays quick, it is paired in its order if there are more ways than this.
_MAX_STRETCH_PAIRS = 200_000
_MAX_SINGLE_PAIRS = 400  # for one unit
_MAX_LIKE_PAIRS = 1_000_000


class Lined(NamedTuple):
    """A text's units, and the number of the line that each is on."""

    keys: list[str]
    lines: list[int]

    def breaks_at(self, index: int) -> bool:
        """Whether a line ends or begins between the units `index - 1` and `index`."""
        return not 0 < index < len(self.keys) or self.lines[index - 1] != self.lines[index]


def pair_equal(target: Lined, read: Lined) -> Pairs:
    """Pair as many equal units as possible. Among several, pair those whose neighbours agree."""
    if target.keys == read.keys:
        return {index: index for index in range(len(target.keys))}
    asked_at = _indices(enumerate(target.keys))
    read_at = _indices(enumerate(read.keys))
    shared = [key for key in asked_at if key in read_at]
    certain = {
        asked_at[key][0]: read_at[key][0]
        for key in shared
        if len(asked_at[key]) == len(read_at[key]) == 1
    }
    if len(certain) == len(shared):
        return certain
    pairing = _EqualUnits(target, read, certain)
    pairing.pair_stretches()
    pairing.pair_singles([(asked_at[key], read_at[key]) for key in shared])
    return pairing.pairs


def _indices(keyed: Iterable[tuple[int, object]]) -> dict[object, list[int]]:
    indices = defaultdict(list)
    for index, key in keyed:
        indices[key].append(index)
    return indices


def _expected(pairs: Pairs, asked: int, read: int) -> list[tuple[int, int]]:
    """Return where each unit of the target should be in the reading, going by the known pairs.

    There are two answers: one from the nearest pair before the unit, and one from the nearest pair
    after it. The ends of the two texts count as pairs.
    """
    forward, backward = [], []
    shift = 0
    for index in range(asked):
        shift = pairs[index] - index if index in pairs else shift
        forward.append(index + shift)
    shift = read - asked
    for index in reversed(range(asked)):
        shift = pairs[index] - index if index in pairs else shift
        backward.append(index + shift)
    return list(zip(forward, reversed(backward), strict=True))


class _EqualUnits:
    """Pairs the longest stretches that a line of the target shares with the reading first."""

    def __init__(self, target: Lined, read: Lined, certain: Pairs) -> None:
        self._target = target
        self._read = read
        self._expected = _expected(certain, len(target.keys), len(read.keys))
        self._taken: set[int] = set()  # the read units that have a pair
        self.pairs: Pairs = {}

    def pair_stretches(self) -> None:
        queue = [self._ranked(*stretch) for stretch in self._stretches()]
        heapq.heapify(queue)
        while queue:
            *_, start, read_start, length = heapq.heappop(queue)
            free = 0
            while free < length and self._is_free(start + free, read_start + free):
                free += 1
            if free == length:
                for offset in range(length):
                    self._pair(start + offset, read_start + offset)
                continue
            # A better stretch has taken a unit of this one. Its other parts are tried later.
            for offset, rest in ((0, free), (free + 1, length - free - 1)):
                if rest > 1:
                    heapq.heappush(queue, self._ranked(start + offset, read_start + offset, rest))

    def pair_singles(self, groups: Sequence[tuple[list[int], list[int]]]) -> None:
        """Pair what is left. A group holds the indices of one unit in each of the two texts."""
        self._expected = _expected(
            self.pairs | {a[0]: r[0] for a, r in groups if len(a) == len(r) == 1},
            len(self._target.keys),
            len(self._read.keys),
        )
        for all_asked, all_read in groups:
            asked = [index for index in all_asked if index not in self.pairs]
            read = [index for index in all_read if index not in self._taken]
            candidates = list(zip(asked, read, strict=False))
            if 1 < len(asked) * len(read) <= _MAX_SINGLE_PAIRS:
                candidates = list(product(asked, read))
                candidates.sort(key=lambda pair: self._ranked(pair[0], pair[1], 1))
            for index, read_index in candidates:
                if self._is_free(index, read_index):
                    self._pair(index, read_index)

    def _stretches(self) -> Iterator[tuple[int, int, int]]:
        """Yield both starts and the length of each shared stretch of two units or more."""
        target, read = self._target, self._read.keys
        read_at = _indices(enumerate(pairwise(read)))
        starts = {
            index: read_at.get((target.keys[index], target.keys[index + 1]), [])
            for index in range(len(target.keys))
            if not target.breaks_at(index + 1)
        }
        if sum(map(len, starts.values())) > _MAX_STRETCH_PAIRS:
            for block in Levenshtein.opcodes(target.keys, read, score_hint=64):
                if block.tag == "equal":
                    yield block.src_start, block.dest_start, block.src_end - block.src_start
            return
        for start, read_starts in starts.items():
            for read_start in read_starts:
                if self._continues(start, read_start):
                    continue  # it is the tail of a longer stretch
                length = 2
                while self._continues(start + length, read_start + length):
                    length += 1
                yield start, read_start, length

    def _continues(self, index: int, read_index: int) -> bool:
        """Whether two units are equal and so are the two before them, within the target's line."""
        if self._target.breaks_at(index) or not 0 < read_index < len(self._read.keys):
            return False
        asked = self._target.keys[index - 1 : index + 1]
        return asked == self._read.keys[read_index - 1 : read_index + 1]

    def _ranked(
        self, start: int, read_start: int, length: int
    ) -> tuple[int, float, int, int, int, int]:
        """Return a stretch with its rank in front, so that the best one sorts first."""
        agreement = self._agreement(start, read_start, -1)
        agreement += self._agreement(start + length, read_start + length, 0)
        distance = min(abs(read_start - expected) for expected in self._expected[start])
        return -length, -agreement, distance, start, read_start, length

    def _agreement(self, edge: int, read_edge: int, step: int) -> float:
        """Say how alike the two texts are beyond an edge of a stretch, from 0 to about 100."""
        index, read_index = edge + step, read_edge + step
        similarity = 0.0
        if 0 <= index < len(self._target.keys) and 0 <= read_index < len(self._read.keys):
            similarity = fuzz.ratio(self._target.keys[index], self._read.keys[read_index])
        if not self._target.breaks_at(edge):
            return similarity
        # Lines may stand in any order, so here the neighbours say little.
        return 100 * self._read.breaks_at(read_edge) + similarity / 10

    def _is_free(self, index: int, read_index: int) -> bool:
        return index not in self.pairs and read_index not in self._taken

    def _pair(self, index: int, read_index: int) -> None:
        self.pairs[index] = read_index
        self._taken.add(read_index)


def pair_like(target: Lined, read: Sequence[str], equal: Pairs) -> Pairs:
    """Pair the units that `equal` leaves over with their misspellings, the likeliest first."""
    taken = set(equal.values())
    missed = [index for index in range(len(target.keys)) if index not in equal]
    spare = [index for index in range(len(read)) if index not in taken]
    if not (missed and spare):
        return {}

    candidates: list[tuple[float, int, int]] = []  # each has its merit first
    expected = _expected(equal, len(target.keys), len(read))
    for index in missed:
        for read_index in set(expected[index]):
            if 0 <= read_index < len(read) and read_index not in taken:
                similarity = fuzz.ratio(target.keys[index], read[read_index])
                if similarity >= _LIKE_IN_PLACE or _same_form(target.keys[index], read[read_index]):
                    bonus = 15 * expected[index].count(read_index)
                    candidates.append((similarity + bonus, index, read_index))
    if len(missed) * len(spare) <= _MAX_LIKE_PAIRS:
        found_lines = {target.lines[index] for index in equal}
        least = [[_LIKE_OUT_OF_PLACE if target.lines[n] in found_lines else _LIKE] for n in missed]
        similarities = process.cdist(
            [target.keys[n] for n in missed], [read[n] for n in spare], scorer=fuzz.ratio
        )
        for row, column in np.argwhere(similarities >= np.array(least)).tolist():
            candidates.append((float(similarities[row, column]), missed[row], spare[column]))

    like: Pairs = {}
    for _, index, read_index in sorted(candidates, key=lambda candidate: -candidate[0]):
        if index not in like and read_index not in taken:
            like[index] = read_index
            taken.add(read_index)
    return like


def _same_form(asked: str, read: str) -> bool:
    """Whether two units are both numbers, or are equally long and very short.

    Such a unit may share no character with its misspelling.
    """
    if all(
        any(map(str.isdigit, unit)) and not any(map(str.isalpha, unit)) for unit in (asked, read)
    ):
        return True
    return len(asked) == len(read) <= 2
