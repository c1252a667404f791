"""Where `spelling` was lost: sums of the samples' counts of units."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import nsmallest
from typing import NotRequired, TypeVar

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from glyphgate.metrics.diagnosis import (
    LENGTHS,
    LETTER_HEIGHTS,
    TARGET_LENGTHS,
    Units,
    band,
    confusions,
)
from glyphgate.scoring.score import Score
from glyphgate.scoring.tally import Pair

_LISTED = 10  # how many confusions and lost words a report lists

Key = TypeVar("Key", str, tuple[str, str])


class Part(TypedDict):
    """The spelling of one group of the targets' units.

    Every unit has the same weight here, whereas in the metric every sample has.
    """

    spelling: float
    units: int


class Kept(TypedDict):
    """`text_kept` in one group of the sources' units. Every unit has the same weight."""

    text_kept: float
    units: int


class Confusion(TypedDict):
    """A character of the target, and what was read in its place. Either may be empty."""

    asked: str
    read: str
    count: float


class Lost(TypedDict):
    """A unit, and how often it was missed."""

    word: str
    count: float


class Breakdown(TypedDict):
    """`breakdown` in `report.json`. A clip's counts are means over its frames."""

    kind: dict[str, Part]
    word_length: dict[str, Part]
    target_length: dict[str, Part]
    misses: dict[str, float]  # how many units were `absent`, and how many `misspelt`
    confusions: list[Confusion]
    lost: list[Lost]
    letter_height: NotRequired[dict[str, Kept]]  # in the sources' pixels


def kinds(units: Mapping[str, Pair]) -> Units:
    """Return only the counts by kind of unit, in which each unit is counted exactly once.

    The other counts are by word length. Their names start with a digit, as in "4-6".
    """
    return {group: pair for group, pair in units.items() if not group[0].isdigit()}


def target_length(units: Mapping[str, Pair]) -> str | None:
    """Return the range, such as "4-10", of the number of units in a target. None if it is empty."""
    asked = sum(pair[1] for pair in kinds(units).values())
    return band(round(asked), TARGET_LENGTHS) if asked else None


class BreakdownSum:
    """Builds a `Breakdown` from scores, which are added one at a time in the manifest's order."""

    def __init__(self) -> None:
        # Each sum is [matched, asked].
        self._by_group = defaultdict[str, list[float]](lambda: [0, 0])  # by kind or word length
        self._by_target_length = defaultdict[str, list[float]](lambda: [0, 0])
        self._by_height = defaultdict[str, list[float]](lambda: [0, 0])
        self._misses = defaultdict[tuple[str, str], float](float)

    def add(self, score: Score) -> None:
        for group, (matched, asked) in score.units.items():
            self._by_group[group][0] += matched
            self._by_group[group][1] += asked
        length = target_length(score.units)
        if length:
            for matched, asked in kinds(score.units).values():
                self._by_target_length[length][0] += matched
                self._by_target_length[length][1] += asked
        for height, (kept, total) in score.source.heights.items() if score.source else ():
            self._by_height[height][0] += kept
            self._by_height[height][1] += total
        for unit, instead, times in score.misses:
            self._misses[unit, instead] += times

    def total(self) -> Breakdown | None:
        """Return the breakdown, or None if no sample had any text."""
        if not self._by_group:
            return None
        lost = defaultdict[str, float](float)
        swaps = defaultdict[tuple[str, str], float](float)
        misses = {"absent": 0.0, "misspelt": 0.0}
        for (unit, instead), times in self._misses.items():
            lost[unit] += times
            if instead:
                misses["misspelt"] += times
                for swap in confusions(unit, instead):
                    swaps[swap] += times
            else:
                misses["absent"] += times
        by_kind = [group for group in self._by_group if group not in LENGTHS.values()]
        by_kind.sort(key=lambda kind: (-self._by_group[kind][1], kind))  # the commonest first
        breakdown: Breakdown = {
            "kind": _parts(self._by_group, by_kind),
            "word_length": _parts(self._by_group, LENGTHS.values()),
            "target_length": _parts(self._by_target_length, TARGET_LENGTHS.values()),
            "misses": {name: round(times, 6) for name, times in misses.items()},
            "confusions": [
                {"asked": asked, "read": read, "count": times}
                for (asked, read), times in _commonest(swaps)
            ],
            "lost": [{"word": word, "count": times} for word, times in _commonest(lost)],
        }
        if self._by_height:
            breakdown["letter_height"] = {
                height: {"text_kept": part["spelling"], "units": part["units"]}
                for height, part in _parts(self._by_height, LETTER_HEIGHTS.values()).items()
            }
        return breakdown


def _parts(sums: Mapping[str, list[float]], order: Iterable[str]) -> dict[str, Part]:
    return {
        group: {
            "spelling": round(100 * sums[group][0] / sums[group][1], 6),
            "units": max(1, round(sums[group][1])),
        }
        for group in order
        if group in sums
    }


def _commonest(counts: Mapping[Key, float]) -> list[tuple[Key, float]]:
    rounded = ((key, round(times, 6)) for key, times in counts.items())
    return nsmallest(_LISTED, rounded, key=lambda pair: (-pair[1], pair[0]))
