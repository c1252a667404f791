"""Lines that are due for only a part of a clip."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphgate import GlyphgateError, Line
from glyphgate.scoring.timed import due_at, due_lines


def in_turn(number):
    ends = [n / number for n in range(number + 1)]
    return [Line(text=str(n), during=span) for n, span in enumerate(pairwise(ends))]


def wrong_frames(lines, shown):
    instants = [(n + 0.5) / len(shown) for n in range(len(shown))]
    due = due_lines(lines, instants, lambda frame, own: len(set(own) ^ set(shown[frame])))
    return sum(own != drawn for own, drawn in zip(due, shown, strict=True))


@given(st.integers(2, 4), st.integers(16, 40), st.integers(-3, 3))
def test_a_change_may_be_one_frame_early_or_late_and_no_more(number, frames, delay):
    lines = in_turn(number)
    on_time = [due_at(lines, (n + 0.5) / frames) for n in range(frames)]
    shown = [on_time[min(max(n - delay, 0), frames - 1)] for n in range(frames)]
    assert wrong_frames(lines, shown) == (number - 1) * max(0, abs(delay) - 1)
    assert wrong_frames(lines, on_time[::-1]) > frames / 2


def test_a_short_line_cannot_be_left_out():
    lines = [Line(text="always"), Line(text="flash", during=(0.5, 0.6))]
    assert wrong_frames(lines, [(0,)] * 16) == 2
    with pytest.raises(GlyphgateError, match=r"flash.*--frames"):
        wrong_frames(lines, [(0,)] * 4)
