"""Where `spelling` was lost: sums of the samples' counts of units."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import nsmallest
from typing import TypeVar

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from glyphgate.metrics.diagnosis import LENGTHS, TARGET_LENGTHS, Units, band, confusions
from glyphgate.scoring.score import Score
from glyphgate.scoring.tally import Pair

_LISTED = 10

Key = TypeVar("Key", str, tuple[str, str])


class Part(TypedDict):
    """Some of the targets' units. Here each unit weighs 1, where in the metric each sample does."""

    spelling: float
    units: int


class Confusion(TypedDict):
    """A character and what stood in its place. Either may be empty."""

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


def kinds(units: Mapping[str, Pair]) -> Units:
    """Those of a sample's counts that are by kind, and so hold each unit once."""
    return {group: pair for group, pair in units.items() if not group[0].isdigit()}


def target_length(units: Mapping[str, Pair]) -> str | None:
    """The band of a sample's target."""
    asked = sum(pair[1] for pair in kinds(units).values())
    return band(int(asked), TARGET_LENGTHS) if asked else None


class BreakdownSum:
    """Takes the scores one at a time, in the manifest's order."""

    def __init__(self) -> None:
        self._groups, self._targets = (defaultdict[str, list[float]](lambda: [0, 0]) for _ in "gt")
        self._misses = defaultdict[tuple[str, str], float](float)

    def add(self, score: Score) -> None:
        length = target_length(score.units)
        for group, (matched, asked) in score.units.items():
            whole = [] if group[0].isdigit() or not length else [self._targets[length]]
            for total in (self._groups[group], *whole):
                total[0] += matched
                total[1] += asked
        for unit, instead, times in score.misses:
            self._misses[unit, instead] += times

    def total(self) -> Breakdown | None:
        if not self._groups:
            return None
        lost, ways = defaultdict[str, float](float), {"absent": 0.0, "misspelt": 0.0}
        swaps = defaultdict[tuple[str, str], float](float)
        for (unit, instead), times in self._misses.items():
            lost[unit] += times
            ways["misspelt" if instead else "absent"] += times
            for swap in confusions(unit, instead) if instead else ():
                swaps[swap] += times
        by_kind = [group for group in self._groups if group not in LENGTHS.values()]
        return {
            "kind": _parts(self._groups, sorted(by_kind, key=lambda g: (-self._groups[g][1], g))),
            "word_length": _parts(self._groups, LENGTHS.values()),
            "target_length": _parts(self._targets, TARGET_LENGTHS.values()),
            "misses": {way: round(times, 6) for way, times in ways.items()},
            "confusions": [{"asked": a, "read": b, "count": n} for (a, b), n in _commonest(swaps)],
            "lost": [{"word": word, "count": n} for word, n in _commonest(lost)],
        }


def _parts(sums: Mapping[str, list[float]], order: Iterable[str]) -> dict[str, Part]:
    return {
        group: {
            "spelling": round(100 * sums[group][0] / sums[group][1], 6),
            "units": int(sums[group][1]),
        }
        for group in order
        if group in sums
    }


def _commonest(counts: Mapping[Key, float]) -> list[tuple[Key, float]]:
    rounded = ((key, round(times, 6)) for key, times in counts.items())
    return nsmallest(_LISTED, rounded, key=lambda pair: (-pair[1], pair[0]))
