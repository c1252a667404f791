"""The pass that reads chains of letters which the detector has missed, or has outlined badly."""

from collections.abc import Iterator

import numpy as np

from glyphgate.read.geometry import straightened
from glyphgate.read.ppocr.search import curves
from glyphgate.read.ppocr.search.candidate import Known
from glyphgate.read.ppocr.search.chains import Blobs
from glyphgate.read.ppocr.search.ink import within
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING


def letter_chains(known: Known) -> Iterator[Strip]:
    """Propose the chains that have unread letters, or that lie in a slanted or too thick outline.

    An outline is much thicker than its letters if it is a rectangle around a bent line.

    The chains with the most letters to gain come first.
    """
    lines = [line.strip for line in known.lines if line.letters]
    level = [strip for strip in known.settled if not _is_slanted(strip)]
    suspects = []
    for blobs in known.blobs:
        unread = ~within(blobs.boxes, lines)
        badly_held = unread | ~within(blobs.boxes, level, TUNING.bent_thickness)
        if badly_held.any():
            suspects += [
                (int(badly_held[chain].sum()), bool(unread[chain].any()), blobs, chain)
                for chain in blobs.chains
                if badly_held[chain].any()
                and (len(chain) >= TUNING.least_chain or not unread[chain].all())
            ]
    suspects.sort(key=lambda suspect: -suspect[0])
    for _, has_unread, blobs, chain in suspects[: TUNING.most_groups]:
        yield from _strips(blobs, chain, has_unread)


def _strips(blobs: Blobs, chain: list[int], straight_too: bool) -> Iterator[Strip]:
    letters = [blobs.points(index) for index in chain]
    size = float(np.median((blobs.boxes[chain, 2:] - blobs.boxes[chain, :2]).max(axis=1)))
    strips = [Strip(cells, needs=TUNING.sure) for cells in curves.bands(letters)]
    across, down = np.abs(letters[-1].mean(axis=0) - letters[0].mean(axis=0))
    if not strips and straight_too and down < 2 * across:
        tight = Strip(straightened(np.concatenate(letters))[None], needs=TUNING.sure)
        if tight.height > tight.length:
            rises = (letters[-1].mean(axis=0) - letters[0].mean(axis=0)).prod() < 0
            tight = tight.quarter_turned(3 if rises else 1)
        margin = TUNING.arc_margin
        strips = [tight.grown(margin, margin)]
    # Letters fill the height of their line, which a chance row of specks seldom does.
    yield from (strip for strip in strips if strip.thickness < TUNING.chain_thickness * size)


def _is_slanted(strip: Strip) -> bool:
    across, down = np.abs(strip.cells[0, 1] - strip.cells[0, 0])
    return bool(down > TUNING.slant * across)
