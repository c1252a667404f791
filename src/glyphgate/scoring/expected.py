"""What each frame should show, where that is not simply the sample's text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from glyphgate.metrics.units import Span
from glyphgate.observe.observed import FrameText


class Expected(NamedTuple):
    """The lines that one sampled frame should show, and the reading to compare them with."""

    lines: Sequence[str]
    frame: FrameText
    untimely: Sequence[str] = ()  # lines that are asked for, but at another time of the clip

    @property
    def stripped(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.lines)))


class WholeTarget:
    """The lines of all frames as one text, in which a line that lasts stands only once."""

    def __init__(self, frames: Sequence[Expected]) -> None:
        self._starts: dict[tuple[str, int], int] = {}
        length = 0
        for frame in frames:
            for key in _keys(frame.stripped):
                if key not in self._starts:
                    self._starts[key] = length
                    length += len(key[0]) + 1
        self.text = " ".join(line for line, _ in self._starts)

    def places_of(self, lines: Sequence[str]) -> "Places":
        """Say where one frame's stripped lines stand in `text`."""
        in_frame, in_whole = [], []
        length = 0
        for key in _keys(lines):
            in_frame.append(length)
            in_whole.append(self._starts[key])
            length += len(key[0]) + 1
        return Places(in_frame, in_whole)


class Places(NamedTuple):
    """Where each line starts in one frame's target, and in the whole target."""

    in_frame: Sequence[int] = (0,)
    in_whole: Sequence[int] = (0,)

    def moved(self, span: Span) -> Span:
        """Turn a span of the frame's target into one of the whole target."""
        line = bisect_right(self.in_frame, span[0]) - 1
        shift = self.in_whole[line] - self.in_frame[line]
        return span[0] + shift, span[1] + shift


def _keys(lines: Sequence[str]) -> list[tuple[str, int]]:
    """Tell equal lines of one frame apart by counting them."""
    seen = Counter[str]()
    keys = []
    for line in lines:
        keys.append((line, seen[line]))
        seen[line] += 1
    return keys
