"""Judge how the attempted words look. Each fault has a severity from 0 to 1."""

import cmath
from collections.abc import Iterator, Sequence
from math import pi, sqrt
from typing import NamedTuple

import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.metrics.units import Span
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import sides, straightened
from glyphgate.reward.attempts import Attempts
from glyphgate.reward.pixels import measure

_FEWEST_LETTERS = 4  # shorter words are measured together with their neighbours
_LEAST_SIZE = 0.034  # of the type, as a share of the picture's side
_SHORT_TEXT = 30  # letters. A longer text needs more room, and so its type may be smaller
_LEAST_PIXELS = 11  # the size of type that is tiny in any picture
_LEAST_PITCH = 0.3  # letters that stand closer than this share of their size are squeezed
_LEAST_CONTRAST = 32
_MOST_BLUR = 0.02  # in letter heights
_USUAL_BLUR = 1.1  # in pixels, for a picture of 512. No edge of a real picture is much sharper
_DESCENDING = frozenset("gjpqy")
_LOW = frozenset("aceimnorsuvwxz") | _DESCENDING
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
        size = min(
            drawing.height / _ink_height(text), max(sides(outline)) / len(text) / _LEAST_PITCH
        )
        faults.append(
            Looks(
                tiny=_severity(least_size / max(1, size)),
                faint=_severity(_LEAST_CONTRAST / max(1, drawing.contrast)),
                blurred=_severity(drawing.blur / max(usual_blur, _MOST_BLUR * drawing.height)),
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


def _ink_height(text: str) -> float:
    """Return the usual height of a text's ink, as a share of the size of its type."""
    if unspaced(text):
        return 0.9
    above_the_line = 0.73
    if _LOW.issuperset(text.replace(" ", "")):
        above_the_line = 0.64 if "i" in text else 0.55  # a dot is measured only if it merges
    return above_the_line if _DESCENDING.isdisjoint(text) else above_the_line + 0.21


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
