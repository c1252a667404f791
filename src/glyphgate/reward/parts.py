"""The parts of one frame's reward. Each runs from 0 to 1, and the reward is their product."""

from typing import NamedTuple

from glyphgate.observe.observed import FrameText
from glyphgate.outputs.images import Pixels
from glyphgate.reward.attempts import Attempts
from glyphgate.reward.looks import looks_of, mixed_case
from glyphgate.reward.spacing import misspaced
from glyphgate.reward.unasked import unasked_shares
from glyphgate.sample import Sample

_WORST_LOOKS = 0.5  # what a fault of looks costs at its most severe
_MOST_DOUBT = 0.04  # what it costs if the reader is wholly unsure of a letter


class TextParts(NamedTuple):
    """The credit for the letters, and the share of it that each kind of fault leaves."""

    letters: float = 1
    order: float = 1
    repeats: float = 1
    spacing: float = 1
    casing: float = 1
    gibberish: float = 1
    extra_words: float = 1
    size: float = 1
    contrast: float = 1
    sharpness: float = 1
    ghosting: float = 1
    upright: float = 1
    confidence: float = 1


def text_parts(attempts: Attempts, frame: FrameText, pixels: Pixels, sample: Sample) -> TextParts:
    unasked = unasked_shares(attempts, frame, sample)
    looks = looks_of(attempts, pixels)
    confidences = (attempts.layout.confidence(attempt.span) for attempt in attempts.all)
    least_sure = min((value for value in confidences if value is not None), default=1)
    return TextParts(
        letters=attempts.letters(),
        order=_left(attempts.out_of_order(), at_once=0.25, at_most=0.5),
        repeats=_left(unasked.repeats, at_once=0.2, at_most=0.8),
        spacing=_left(misspaced(attempts, pixels), at_once=0.15, at_most=0.4),
        casing=_left(mixed_case(attempts), at_once=0.05, at_most=0.25),
        gibberish=_left(unasked.gibberish, at_once=0.13, at_most=0.35),
        extra_words=_left(unasked.words, at_once=0, at_most=0.2),
        size=1 - _WORST_LOOKS * looks.tiny,
        contrast=1 - _WORST_LOOKS * looks.faint,
        sharpness=1 - _WORST_LOOKS * looks.blurred,
        ghosting=1 - _WORST_LOOKS * looks.ghosted,
        upright=1 - _WORST_LOOKS * looks.upside_down,
        confidence=1 - _MOST_DOUBT * (1 - least_sure),
    )


def _left(share: float, at_once: float, at_most: float) -> float:
    """Return what a fault leaves. It costs some at once, and more with its share of the text."""
    return 1 - at_once - (at_most - at_once) * share if share else 1
