"""The pass that finds print so small that the first look shows no trace of it.

A line of small print is a *streak*: a thin, level band of upright strokes, with a calm band above
it and another below.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.search.candidate import Known
from glyphgate.read.ppocr.search.components import components
from glyphgate.read.ppocr.search.regions import Region
from glyphgate.read.ppocr.search.tuning import TUNING

_CELL = (4, 2)  # the width and height of the image pixels that make one pixel of the streak map


def small_print(known: Known) -> Iterator[Region]:
    """Look closely at the strongest streak that no line explains."""
    height, width = known.image.shape[:2]
    if known.first_zoom >= 1 or min(height, width) < TUNING.fine_print:
        return
    strength = _streak_map(known.image)
    seen_closely = [
        outline.strip
        for outline in known.outlines
        if outline.hot and not outline.cut and outline.zoom >= 1
    ]
    for strip in known.settled + seen_closely:
        for cell in strip.grown(0.0, 0.25).cells:
            cv2.fillConvexPoly(strength, np.rint(cell / _CELL).astype(np.int32), 0)
    streaks = components((strength > TUNING.streak / 3).view(np.uint8), connectivity=8)
    strong = strength > TUNING.streak
    totals = np.bincount(streaks.labels[strong], strength[strong], len(streaks.numbers) + 1)[1:]
    boxes = streaks.boxes * np.tile(_CELL, 2)
    lengths, thicknesses = (boxes[:, 2:] - boxes[:, :2]).T
    totals[lengths <= TUNING.shortest_streak * thicknesses] = 0
    if totals.any():
        box = boxes[totals.argmax()] + TUNING.fine_print * np.array([-4.0, -1, 4, 1])
        yield Region(box.clip(0, (width, height, width, height)), TUNING.streak_zoom, TUNING.sure)


def _streak_map(image: Pixels) -> NDArray[np.float32]:
    """Return by how much the upright strokes at each place exceed those above and below it."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    strokes = cv2.convertScaleAbs(cv2.Sobel(grey, cv2.CV_16S, 1, 0), alpha=0.5)
    cells = cv2.resize(strokes, None, None, 1 / _CELL[0], 1 / _CELL[1], cv2.INTER_AREA)
    band = cv2.blur(cells, (8, 3)).astype(np.float32)
    around = np.maximum(np.roll(band, 6, axis=0), np.roll(band, -6, axis=0))
    return np.asarray(band - 1.5 * around, np.float32)
