"""Read a crop whose orientation is unknown: level, upside down, on its side, or stacked."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.metrics.characters import unspaced
from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.search.candidate import SURE, Networks, Recognition

_ELONGATED = 1.2  # the ratio of sides above which a crop is tall, or wide
_CLEAR = 0.97  # a level line that is read with this confidence is not tried upside down


class OrientedReading(NamedTuple):
    """A reading, and the quarter turns counter-clockwise that make its text run to the right."""

    recognition: Recognition
    turns: int


def read_any_orientation(crops: Sequence[Pixels], networks: Networks) -> list[OrientedReading]:
    """Return the best reading of each crop.

    Each crop is first read as it is. Other orientations are tried only if the crop is tall or
    that reading is doubtful, and they must be clearly better to win.
    """
    first_readings = networks.recognise(crops)
    # Among lines that are surely level, a doubtful one is seldom upside down.
    surely_level = sum(first.confidence > 0.99 and first.letters > 3 for first in first_readings)
    enough_confidence = SURE if surely_level >= 3 else _CLEAR
    variants_by_crop = [
        _other_orientations(crop, first, enough_confidence)
        for crop, first in zip(crops, first_readings, strict=True)
    ]
    pictures = [picture for variants in variants_by_crop for _, picture in variants]
    other_readings = iter(networks.recognise(pictures))
    best = []
    for first, variants in zip(first_readings, variants_by_crop, strict=True):
        others = [OrientedReading(next(other_readings), turns) for turns, _ in variants]
        best.append(_best(OrientedReading(first, 0), others))
    return best


def _best(level: OrientedReading, others: list[OrientedReading]) -> OrientedReading:
    """Choose a crop's reading. In `others`, one with no turns is a reading of stacked letters."""
    rivals = [reading for reading in others if reading.turns]
    stacked_readings = [reading for reading in others if not reading.turns]
    for stacked in stacked_readings:
        # Letters on their side are read well one by one too, but perhaps from the wrong end.
        clear_when_turned = any(
            rival.recognition.confidence >= _CLEAR and rival.recognition.letters > 1
            for rival in rivals
        )
        if not clear_when_turned or stacked.recognition.text == rivals[0].recognition.text:
            turns = 1 if unspaced(stacked.recognition.text) else 0
            rivals.append(stacked._replace(turns=turns))
    return max([level, *rivals], key=_merit)


def _merit(reading: OrientedReading) -> float:
    """Rate a reading by its evidence, its confidence, and how likely its orientation is."""
    recognition = reading.recognition
    if not reading.turns:
        odds = 1.0
    elif recognition.letters < 2:
        odds = 0.3  # an I on its side is a perfect Han numeral, and a 6 upside down a perfect 9
    elif reading.turns == 1 and unspaced(recognition.text):
        odds = 1.1  # recognisers are trained on columns of Han that are turned this way
    else:
        odds = 0.93
    return sqrt(recognition.evidence) * recognition.confidence**2 * odds


def _other_orientations(
    crop: Pixels, first: Recognition, enough_confidence: float
) -> list[tuple[int, Pixels]]:
    """Return the variants of a crop that are worth reading, each with its quarter turns."""
    height, width = crop.shape[:2]
    if height > _ELONGATED * width:
        variants = [(turns, np.ascontiguousarray(np.rot90(crop, turns))) for turns in (1, 3)]
        letters = _stacked_letters(crop)
        if len(letters) > 1:
            variants.append((0, side_by_side(letters)))
        return variants
    sparse = len(first.text) < 0.6 * width / height
    doubtful = first.confidence < enough_confidence or (sparse and first.confidence < 0.995)
    if doubtful and width > _ELONGATED * height:
        return [(2, np.ascontiguousarray(crop[::-1, ::-1]))]
    return []


def _ink_mask(crop: Pixels) -> NDArray[np.bool_]:
    """Return a mask of the text's pixels. The left and right edges are taken to be background."""
    dark = cv2.threshold(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1] == 0
    return np.asarray(dark != (dark[:, [0, -1]].mean() > 0.5))


def _stacked_letters(crop: Pixels) -> list[Pixels]:
    """Cut a column into its letters at the blank rows. Returns [] if it does not divide so."""
    ink = _ink_mask(crop)
    bounds = np.flatnonzero(np.diff(ink.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    heights = bounds[:, 1] - bounds[:, 0]
    if len(bounds) < 2 or np.median(heights) < 0.35 * crop.shape[1]:
        return []
    pad = max(2, int(0.15 * heights.max()))
    background = np.median(crop[~ink], axis=0).tolist()
    cells: list[Pixels] = []
    for top, bottom in bounds[heights > 0.3 * np.median(heights)].tolist():
        above = pad + int(heights.max()) - (bottom - top)
        cell = cv2.copyMakeBorder(
            crop[top:bottom], above, pad, 0, 0, cv2.BORDER_CONSTANT, value=background
        )
        cells.append(np.asarray(cell, np.uint8))
    return cells


def side_by_side(cells: Sequence[Pixels]) -> Pixels:
    """Join pictures of letters into one line, where neighbours help to tell an O from a 0."""
    sized = []
    for cell in cells:
        columns = np.flatnonzero(_ink_mask(cell).any(axis=0))
        pad = 1 + len(cell) // 14
        trimmed = cell
        if len(columns):
            trimmed = cell[:, max(0, columns[0] - pad) : columns[-1] + pad + 1]
        width = max(1, round(48 * trimmed.shape[1] / len(trimmed)))
        sized.append(cv2.resize(trimmed, (width, 48), interpolation=cv2.INTER_AREA))
    return np.asarray(np.hstack(sized), np.uint8)
