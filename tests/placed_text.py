"""Readings with positions, made up without pictures."""

from glyphgate import Observed, Sample, TextLine
from glyphgate.observe.observed import FrameText
from glyphgate.scoring.registry import make_protocol

SIZE = 1000, 1000


def line(text, x=100, y=100, height=30, confidence=1.0):
    right = x + 0.55 * height * len(text)
    corners = (x, y), (right, y), (right, y + height), (x, y + height)
    return TextLine(text, corners, 1.0, (confidence,) * len(text))


def page(rows, scale=1.0, shift=0):
    """Each row under the one before it."""
    return [
        line(row, scale * 100 + shift, scale * (100 + 40 * n) + shift, scale * 30)
        for n, row in enumerate(rows)
        if row.strip()
    ]


def scored(protocol, source, output, size=SIZE, **edit):
    """Each of the protocol's own values, from 0 to 1, or None where it counts nothing."""
    before, after = ((FrameText(0, tuple(lines)),) for lines in (source, output))
    seen = Observed(after, before, size=size, source_size=SIZE)
    counts = make_protocol(protocol, {}).score(Sample(id="a", source="a.png", **edit), seen).counts
    return {name: top / bottom if bottom else None for name, (top, bottom) in counts.items()}
