"""The passes that look just outside the lines that were read, for what their outlines left out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from glyphgate.read.geometry import box_quad
from glyphgate.read.ppocr.search.candidate import Candidate, Known
from glyphgate.read.ppocr.search.ink import Boxes, within
from glyphgate.read.ppocr.search.regions import padded, square_around
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING


def line_ends(known: Known) -> Iterator[Strip]:
    """Propose longer versions of large lines, whose outlines may lack their first or last letter.

    A huge line with little heat is lengthened at both ends. Any large line is joined to an
    oversized initial that stands before it.
    """
    large = _large_lines(known)
    if not large:
        return
    blobs = _unread_blobs(known)
    for line in large:
        strip = line.strip
        is_huge = 2 * strip.thickness * known.first_zoom > TUNING.huge_letter
        if is_huge and 0 < strip.heat < TUNING.firm_heat:
            yield replace(strip.grown(1.0, 0.0), needs=TUNING.sure, heat=0.0)
        for box in blobs[_could_be_initials(blobs, strip)][:1]:
            initial = box_quad(padded(box, TUNING.letter_margin * (box[3] - box[1])).tolist())
            initial[[1, 2], 0] = box[2]
            rest = strip.outline.copy()
            if line.text.islower():  # with room above them, the initial looks like their capital
                rest[:2] += TUNING.headroom * (rest[0] - rest[3])
            yield Strip(np.array([initial, rest]), needs=TUNING.sure)


def _could_be_initials(blobs: Boxes, line: Strip) -> NDArray[np.bool_]:
    """Return a mask of the blobs that end where a line begins, and are taller than it."""
    left, top, _, bottom = line.box
    width, height = (blobs[:, 2:] - blobs[:, :2]).T / line.thickness
    touches = abs(blobs[:, 2] - left) < TUNING.misalignment * line.thickness
    spans_its_middle = (blobs[:, 1] < (2 * top + bottom) / 3) & (
        blobs[:, 3] > (top + 2 * bottom) / 3
    )
    is_a_rule = np.maximum(width / height, height / width) >= TUNING.largest_initial
    is_taller = (height > 1) & (height < TUNING.largest_initial)
    return np.asarray(touches & spans_its_middle & is_taller & ~is_a_rule)


def lone_characters(known: Known) -> Iterator[Strip]:
    """Read single blobs under outlines that gave no line, such as a digit in a ring."""
    lines = [line.strip for line in known.lines if len(line.letters) > 1 or line.clear]
    hints = [o.strip for o in known.outlines if o.strip.area < 2 * o.strip.thickness**2]
    blobs = np.concatenate([blobs.boxes[blobs.letter_shaped] for blobs in known.blobs])
    large_enough = blobs[:, 3] - blobs[:, 1] >= TUNING.least_letter
    blobs = blobs[large_enough & within(blobs, hints) & ~within(blobs, lines, reach=np.inf)]
    tallest_first = np.argsort(blobs[:, 1] - blobs[:, 3], kind="stable")
    for box in blobs[tallest_first[: TUNING.most_faint]]:
        yield Strip(box_quad(square_around(box).tolist())[None], needs=TUNING.clear)


def _large_lines(known: Known) -> list[Candidate]:
    """Return the straight, level lines of display type that were read with confidence."""
    if known.ink.is_page:
        return []
    least = TUNING.display_type * float(np.prod(known.image.shape[:2])) ** 0.5
    level = [line for line in known.lines if line.strip.straight and not line.strip.turned]
    return [line for line in level if line.sure and line.strip.thickness > least]


def _unread_blobs(known: Known) -> Boxes:
    boxes = np.concatenate([blobs.boxes for blobs in known.blobs])
    cores = [line.strip.core for line in known.lines if line.letters]
    return boxes[~within(boxes, cores, reach=TUNING.size_spread)]
