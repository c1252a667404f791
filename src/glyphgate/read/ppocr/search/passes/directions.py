"""Propose other directions in which to read the lines that may not be level."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import LEAST_CONFIDENCE
from glyphgate.read.ppocr.search.candidate import Candidate
from glyphgate.read.ppocr.search.passes.letters import stacked_letters
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING

_REVERSIBLE = frozenset("HIMNOSWXZ0689mnosuwxz")  # upside down, each is one of these again


def other_directions(
    proposed: list[Candidate], chosen: list[Candidate], image: Pixels
) -> Iterator[Strip]:
    """A tall line may run up or down, or be stacked letters. A wide one may be upside down."""
    has_level_words = any(line.clear and len(line.letters) > 3 for line in [*proposed, *chosen])
    for line in proposed:
        strip = line.strip
        if not strip.heat:
            continue  # it was cut out in the direction of its letters
        if strip.straight and strip.height > TUNING.elongated * strip.length:
            if line.clear and strip.height < 2 * strip.length:
                continue  # a single upright character
            yield strip.quarter_turned(1)
            yield strip.quarter_turned(3)
            yield from stacked_letters(strip, image)
        elif _may_be_upside_down(line, has_level_words):
            cells = np.roll(strip.cells[::-1], 2, axis=1)
            # Many letters can be read either way up, so only a clear reading is believed.
            yield replace(strip, cells=cells, needs=TUNING.clear, turned=True)


def _may_be_upside_down(line: Candidate, has_level_words: bool) -> bool:
    """Upside-down words are read unsurely, or with too few characters for their length."""
    strip = line.strip
    if strip.length <= TUNING.elongated * strip.height:
        return False
    if has_level_words and strip.thickness < TUNING.fine_print:
        return False  # its size explains the doubt
    sparse = len(line.text) < TUNING.sparse * strip.length / strip.height
    if not sparse and _REVERSIBLE.issuperset(line.text) and line.confidence >= LEAST_CONFIDENCE:
        return False  # "WOW" is no more likely to be "MOM" for being read less surely
    enough = TUNING.sure if has_level_words else TUNING.clear
    return line.confidence < enough or (sparse and not line.clear)
