"""Judge how the attempted words look. Each fault has a severity from 0 to 1."""

import cmath
from collections.abc import Iterator, Sequence
from math import pi, sqrt
from typing import NamedTuple

import numpy as np

from glyphgate.metrics.units import Span
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, sides, straightened
from glyphgate.reward.attempts import Attempts
from glyphgate.reward.pixels import ink_height, measure

_FEWEST_LETTERS = 4  # shorter words are measured together with their neighbours
_LEAST_SIZE = 0.034  # of the type, as a share of the picture's side
_SHORT_TEXT = 30  # letters. A longer text needs more room, and so its type may be smaller
_LEAST_PIXELS = 13.5  # the size of type that is tiny in any picture
_LEAST_PITCH = 0.3  # letters that stand closer than this share of their size are squeezed
_LEAST_CONTRAST = 32
_MOST_BLUR = 0.02  # in letter heights
_USUAL_BLUR = 1.1  # in pixels, for a picture of 512. No edge of a real picture is much sharper
_LARGE_TYPE_BLUR = 2.0  # the most, as a multiple of that, however large the letters are
_BARS = frozenset(
    "\u4e00\u4e8c\u4e09"
)  # the Han numerals one to three, whose ink is no measure of their size
_CASED = frozenset("abdefghnqrtABDEFGHNQRT")  # the reader cannot tell the case of the others


class Looks(NamedTuple):
    """The severity of each fault."""

    tiny: float = 0
    faint: float = 0
    blurred: float = 0
    ghosted: float = 0
    upside_down: float = 0


def looks_of(attempts: Attempts, pixels: Pixels) -> Looks:
    """Pool the faults of all the words by their root mean square, so that one bad word shows."""
    side = sqrt(pixels.shape[0] * pixels.shape[1])
    letters = sum(len(unit.key) for unit in attempts.alignment.asked)
    least_size = max(
        _LEAST_PIXELS, _LEAST_SIZE * side * sqrt(_SHORT_TEXT / max(_SHORT_TEXT, letters))
    )
    usual_blur = _USUAL_BLUR * sqrt(max(1, side / 512))
    layout = attempts.layout
    faults = []
    for span in _stretches(attempts):
        text, polygon = layout.text[slice(*span)], layout.polygon(span) or []
        outline = np.array(polygon, np.float32) if len(polygon) == 4 else straightened(polygon)
        drawing = measure(pixels, outline)
        size = _type_size(text, outline, drawing.height)
        most_blur = np.clip(_MOST_BLUR * drawing.height, usual_blur, _LARGE_TYPE_BLUR * usual_blur)
        faults.append(
            Looks(
                tiny=_severity(least_size / max(1, size)),
                faint=_severity(_LEAST_CONTRAST / max(1, drawing.contrast)),
                blurred=_severity(drawing.blur / most_blur),
                ghosted=_severity(drawing.ghost),
                upside_down=_is_upside_down(layout.polygon((span[0], span[0] + 1)) or polygon),
            )
        )
    if not faults:
        return Looks()
    return Looks(*np.sqrt(np.square(faults).mean(axis=0)).tolist())


def _severity(excess: float) -> float:
    """Turn a measurement, as a multiple of its limit, into a severity.

    It rises steeply just past the limit and then slowly, so that there is always a slope to climb.
    """
    return float(np.interp(excess, (1, 1.1, 3), (0, 0.3, 1)))


def _stretches(attempts: Attempts) -> list[Span]:
    """Return the span of each attempted word, or of a few short ones that share a row."""
    text = attempts.layout.text
    stretches: list[Span] = []
    for start, end in _row_parts(attempts):
        if stretches:
            first, last = stretches[-1]
            is_short = min(last - first, end - start) < _FEWEST_LETTERS
            is_next = start - last <= 2 and "\n" not in text[last:start]
            if is_short and is_next and last - first < 2 * _FEWEST_LETTERS:
                stretches[-1] = first, end
                continue
        stretches.append((start, end))
    return stretches


def _row_parts(attempts: Attempts) -> Iterator[Span]:
    """Yield the span of each attempt, or of each of its parts if it runs over several rows."""
    for attempt in attempts.all:
        start = attempt.span[0]
        for part in attempts.layout.text[slice(*attempt.span)].split("\n"):
            if part.strip():
                yield start, start + len(part)
            start += len(part) + 1


def _type_size(text: str, outline: Quad, measured_height: float) -> float:
    pitch = max(sides(outline)) / len(text)
    if not _BARS.isdisjoint(text):
        return pitch
    return min(measured_height / ink_height(text), pitch / _LEAST_PITCH)


def _is_upside_down(corners: Sequence[tuple[int, int]]) -> bool:
    """Text may run up or down, as on a book's spine, but not backwards."""
    return abs(cmath.phase(complex(*corners[1]) - complex(*corners[0]))) > 0.7 * pi


def mixed_case(attempts: Attempts) -> float:
    """Return the share of the asked words that are drawn in jumbled case, as "hArBoUr" is."""
    alignment = attempts.alignment
    jumbled = sum(
        _is_jumbled(alignment.reading[slice(*attempt.span)])
        and not _is_jumbled(alignment.asked[attempt.asked].cased)
        for attempt in attempts.all
    )
    return jumbled / max(1, len(alignment.asked))


def _is_jumbled(word: str) -> bool:
    """Whether a small letter is followed by a capital, where the reader can tell the two."""
    cases = "".join("A" if letter.isupper() else "a" for letter in word if letter in _CASED)
    return word.isalpha() and "aA" in cases
