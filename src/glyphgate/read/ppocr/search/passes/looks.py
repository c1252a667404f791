"""The passes that propose regions for the detector."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glyphgate.read.geometry import box_quad, connected_groups
from glyphgate.read.ppocr.search.candidate import Known
from glyphgate.read.ppocr.search.ink import (
    bounding_box,
    clusters,
    letter_sizes,
    similar_in_size,
    within,
)
from glyphgate.read.ppocr.search.regions import Box, Outline, Region, padded, square_around
from glyphgate.read.ppocr.search.strips import Strip, touching
from glyphgate.read.ppocr.search.tuning import TUNING


def whole_picture(known: Known) -> Iterator[Region]:
    """Look at everything, cheaply.

    On a plain background the marks are the letters. Empty margins are then left out, and the zoom
    suits the letters' size.
    """
    side = float(np.prod(known.image.shape[:2])) ** 0.5
    # A larger picture gets a somewhat larger view, since it may have smaller letters for its size.
    zoom = min(TUNING.first_side / (side * 1024) ** 0.5, TUNING.most_zoom)
    if not known.ink.is_lettering:
        yield Region(_whole(known), zoom)
        return
    marks = known.ink.marks
    size = float(np.median(letter_sizes(marks)))
    zoom = min(max(zoom, TUNING.least_letter / size), TUNING.easy_letter / size, TUNING.most_zoom)
    yield Region(padded(bounding_box(marks), max(size, 16 / zoom)), zoom)


def from_closer(known: Known) -> Iterator[Region]:
    """Look closer at the outlines that were too thin to read, and at small faint ones."""
    faint = [
        outline
        for outline in known.outlines
        if not outline.hot and outline.strip.thickness * outline.zoom < TUNING.easy_letter
    ]
    faint = sorted(_unread(faint, known.settled), key=lambda outline: -outline.strip.heat)
    waiting = _unread([outline for outline in known.outlines if outline.waits], known.settled)
    suspects = waiting + faint[: TUNING.most_faint]
    yield from _merged([_around(outline, known) for outline in suspects])


def leftovers(known: Known) -> Iterator[Strip]:
    """Read the thin or cut outlines after all, if no closer look has found a line there."""
    waiting = [outline for outline in known.outlines if outline.waits]
    for outline in _unread(waiting, [line.strip for line in known.lines]):
        yield replace(outline.strip, needs=TUNING.likely)


def from_farther(known: Known) -> Iterator[Region]:
    """Look for letters so large that the first look found only pieces of them, or nothing."""
    lines = known.lines
    huge = any(
        line.strip.thickness * known.first_zoom > TUNING.huge_letter
        and not (line.sure and line.strip.heat > TUNING.firm_heat)
        for line in lines
    )
    scattered = sum(len(line.letters) < 2 for line in lines) >= max(2, len(lines) / 2)
    zoom = TUNING.far_side / max(known.image.shape[:2])
    is_new = zoom < known.first_zoom or not known.ink.is_lettering
    if is_new and not known.ink.is_blank and (huge or scattered or not known.settled):
        yield Region(padded(_whole(known), 16 / zoom), zoom, TUNING.likely)


def unexplained_marks(known: Known) -> Iterator[Region | Strip]:
    """Look separately at each group of unread marks that might be letters.

    If a picture has no words and only a few marks, the recogniser gets them too, because the
    detector often takes a lone letter for no text.
    """
    ink = known.ink if known.ink.plain else known.ink.strong
    marks = ink.marks[~within(ink.marks, known.settled)]
    if len(marks) > TUNING.most_marks:
        return
    if not known.ink.plain and known.has_words:
        return
    few = len(marks) <= 2 * TUNING.most_groups
    groups = [
        marks[group]
        for group in clusters(marks)
        if (few or len(group) >= 3)
        and similar_in_size(marks[group])
        and letter_sizes(marks[group]).max() > TUNING.least_letter / TUNING.most_zoom
    ]
    for group in groups[: TUNING.most_groups]:
        size = float(np.median(letter_sizes(group)))
        box = bounding_box(group)
        zoom = min(TUNING.most_zoom, TUNING.easy_letter / size)
        region = Region(padded(box, TUNING.surroundings * size), zoom, TUNING.likely)
        if np.prod(region.shape) > TUNING.first_side**2:
            region = Region(region.box, min(zoom, 1.0), TUNING.likely)
        if len(group) > 1 or not known.has_words or size * known.first_zoom > TUNING.huge_letter:
            yield region
        if few and not known.has_words:
            margin = TUNING.letter_margin * size
            around = square_around(box) if len(group) == 1 else padded(box, margin)
            yield Strip(box_quad(around.tolist())[None], needs=TUNING.sure)


def _whole(known: Known) -> Box:
    height, width = known.image.shape[:2]
    return np.array([0, 0, width, height], float)


def _unread(outlines: list[Outline], lines: list[Strip]) -> list[Outline]:
    """Return the outlines that do not lie in the core of any of the lines."""
    unread = []
    for outline, near in zip(outlines, touching([o.strip for o in outlines], lines), strict=True):
        core = outline.strip.core
        if sum(core.shared_area(lines[n].core) for n in np.flatnonzero(near)) < core.area / 2:
            unread.append(outline)
    return unread


def _around(outline: Outline, known: Known) -> Region:
    """Return the region around an outline. Its line may go on beyond what was seen of it."""
    size = max(outline.strip.thickness, TUNING.least_letter / 2 / outline.zoom)
    zoom = min(TUNING.most_zoom, TUNING.close_line / size)
    box = outline.strip.box + size * np.array([-2, -1, 2, 1]) * TUNING.surroundings
    return Region(np.clip(box, 0, _whole(known)[[2, 3, 2, 3]]), zoom)


def _merged(regions: list[Region]) -> list[Region]:
    """Join regions that overlap, until none do. Each keeps the place of its first part."""
    while True:
        boxes = np.array([region.box for region in regions]).reshape(-1, 4)
        linked = (boxes[:, None, :2] < boxes[:, 2:]) & (boxes[:, None, 2:] > boxes[:, :2])
        groups = connected_groups(np.asarray(linked.all(axis=2)))
        if len(groups) == len(regions):
            return regions
        regions = [
            Region(bounding_box(boxes[group]), float(np.median([regions[n].zoom for n in group])))
            for group in groups
        ]
