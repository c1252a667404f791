"""Choose the lines of an image among candidates, of which several may be for the same place."""

from collections.abc import Sequence

import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.read.ppocr.search.candidate import Candidate
from glyphgate.read.ppocr.search.ink import within
from glyphgate.read.ppocr.search.strips import touching
from glyphgate.read.ppocr.search.tuning import TUNING

_MOST_RIVALS = 16  # up to this many connected rivals, every choice among them is tried


def select(chosen: Sequence[Candidate], proposed: Sequence[Candidate]) -> list[Candidate]:
    """Return the lines with the most merit in all, of which no two are rivals.

    `chosen` are the lines that were selected before, which are no rivals of one another.
    """
    lines = [*chosen, *(line for line in proposed if line.confidence >= line.strip.needs)]
    merits = [merit(line) for line in lines]
    for index in range(len(chosen)):
        merits[index] *= TUNING.incumbent
    rivals: list[set[int]] = [set() for _ in lines]
    strips = [line.strip for line in lines]
    for earlier, later in np.argwhere(np.triu(touching(strips, strips), 1)).tolist():
        if later >= len(chosen) and _are_rivals(lines[earlier], lines[later]):
            rivals[earlier].add(later)
            rivals[later].add(earlier)
    return [lines[n] for n in sorted(_best_choice(set(range(len(lines))), rivals, merits))]


def merit(line: Candidate) -> float:
    """Rate a reading, mainly by the number of letters that it has with confidence.

    A certain letter adds 1 and a guess adds nothing. A line without letters still has a little
    merit, so that writing that cannot be read stays on record.
    """
    evidence = sum(max(0.0, 2 * confidence - 1) for confidence in line.letters)
    value = float(evidence**TUNING.wholeness * line.confidence**TUNING.confidence_power)
    if len(line.letters) == 1:
        value *= TUNING.lone_character
    runs_down = line.strip.cells[0, 1, 1] > line.strip.cells[0, 0, 1] + line.strip.height
    if line.strip.turned and len(line.letters) < 2:
        value = 0  # an I on its side is a perfect Han numeral, and a 6 upside down a perfect 9
    elif runs_down and unspaced(line.text):
        value /= TUNING.turned_odds  # the recogniser was trained on columns of Han turned this way
    elif line.strip.turned:
        value *= TUNING.turned_odds
    weakest = min(line.letters, default=0)
    if not line.strip.heat and weakest < TUNING.likely:
        value *= (
            weakest  # the detector did not find this line, so one weak letter counts against it
        )
    # The last term breaks ties in favour of what the detector found, in its own direction.
    return value + 1e-6 * line.strip.heat * (not line.strip.turned)


def _are_rivals(a: Candidate, b: Candidate) -> bool:
    """Whether two lines cannot both be true.

    A small word may stand within the margin of a large one. But a doubtful line there is more
    likely a piece of the large letters.
    """
    small, large = sorted((a, b), key=lambda line: line.strip.area)
    is_much_thinner = small.strip.thickness < TUNING.conflict * large.strip.thickness
    is_word = small.sure and small.clear and small.strip.heat
    # A level outline around a steep line is as long as that line, and reads as nothing.
    is_its_outline = not large.sure and small.strip.length > max(
        large.strip.length, large.strip.height
    )
    is_another_text = small.text.lower() not in large.text.lower() and not is_its_outline
    if is_much_thinner and is_word and is_another_text:
        return False
    cores = small.strip.core, large.strip.core
    if cores[0].shared_area(cores[1]) > TUNING.conflict * min(core.area for core in cores):
        return True
    if _repeats(a, b) or _repeats(b, a):
        return True
    return not small.clear and small.strip.shared_area(large.strip) > small.strip.area / 2


def _repeats(line: Candidate, other: Candidate) -> bool:
    """Whether at least half of a line's letters lie in the middle band of another line."""
    middle = other.strip.grown(0.0, (TUNING.core - 1) / 2)
    points = np.tile(line.centres, 2)
    return bool(2 * within(points, [middle]).sum() >= len(points) > 0)


def _best_choice(open_lines: set[int], rivals: list[set[int]], merits: list[float]) -> list[int]:
    """Solve the maximum weight independent set problem, for one connected group at a time."""
    choice = []
    open_lines = set(open_lines)
    for best in sorted(open_lines, key=lambda n: -merits[n]):
        if best not in open_lines:
            continue
        group = _connected(best, open_lines, rivals)
        if len(group) > _MOST_RIVALS:
            choice.append(best)
            open_lines -= {best, *rivals[best]}
            continue
        open_lines -= group
        with_best = [best, *_best_choice(group - {best} - rivals[best], rivals, merits)]
        without = _best_choice(group - {best}, rivals, merits)
        choice += max(with_best, without, key=lambda lines: sum(merits[n] for n in lines))
    return choice


def _connected(start: int, among: set[int], rivals: list[set[int]]) -> set[int]:
    """Return the group of rivals around a line. Stops early once the group is too large."""
    group = {start}
    frontier = {start}
    while frontier and len(group) <= _MOST_RIVALS:
        frontier = {rival for line in frontier for rival in rivals[line]} & among - group
        group |= frontier
    return group
