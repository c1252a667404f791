"""Decide which lines are due in each sampled frame, for text that changes in a clip."""

from collections.abc import Callable, Sequence

from glyphgate.errors import GlyphgateError
from glyphgate.sample import Line

Due = tuple[int, ...]  # the indices of the lines that a frame should show
STILL_PICTURE = "a line has `during`, but the output is a still picture"


def due_lines(
    lines: Sequence[Line], instants: Sequence[float], faults: Callable[[int, Due], float]
) -> list[Due]:
    """Return the lines that are due at each instant, which is a share of the clip.

    Within one sampled frame of a change, either side is right. `faults` counts what is wrong in a
    frame, given by its index, if it is held to some lines. The side with the fewest is taken.
    """
    changes = sorted({end for line in lines for end in line.during or () if 0 < end < 1})
    on_time = [due_at(lines, instant) for instant in instants]
    chosen = []
    for index, due in enumerate(on_time):
        earlier, later = instants[max(0, index - 1)], instants[min(index + 1, len(instants) - 1)]
        sides = [due]
        for change in changes:
            if earlier < change <= later:
                sides += [due_at(lines, change - 1e-9), due_at(lines, change)]
        counted = {side: faults(index, side) if len(sides) > 1 else 0 for side in sides}
        chosen.append(min(counted, key=counted.__getitem__))

    # A short line is near a change in all of its frames. That must not excuse leaving it out.
    restored: set[int] = set()
    while lacking := set(range(len(lines))).difference(*chosen):
        line = min(lacking)
        own = {index for index, due in enumerate(on_time) if line in due}
        if own <= restored:
            raise GlyphgateError(
                f"no sampled frame lies in the time of {lines[line].text!r:.60}; raise --frames"
            )
        restored |= own
        chosen = [on_time[index] if index in own else due for index, due in enumerate(chosen)]
    return chosen


def untimely_lines(lines: Sequence[Line], instants: Sequence[float]) -> list[Due]:
    """Return, for each instant, the lines whose time is more than one sampled frame away."""
    times = list(enumerate(line.during or (0, 1) for line in lines))
    earlier, later = [*instants[:1], *instants[:-1]], [*instants[1:], *instants[-1:]]
    return [
        tuple(index for index, (start, end) in times if end <= first or last < start)
        for first, last in zip(earlier, later, strict=True)
    ]


def due_at(lines: Sequence[Line], instant: float) -> Due:
    """Return the lines whose time holds an instant."""
    spans = (line.during or (0, 1) for line in lines)
    return tuple(index for index, (start, end) in enumerate(spans) if start <= instant < end)
