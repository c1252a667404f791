"""Read a crop whose way up is not known: level, upside down, on its side, or stacked."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.metrics.characters import unspaced
from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.search.candidate import SURE, Networks, Recognition

_TALL = 1.2
_CLEAR = 0.97  # the confidence from which a level line is not tried upside down


class Turned(NamedTuple):
    """A reading, and the quarter turns counter-clockwise that make its text run to the right."""

    recognition: Recognition
    turns: int


def read_any_way(crops: Sequence[Pixels], networks: Networks) -> list[Turned]:
    """Further ways are tried only where the first leaves doubt, and must do clearly better."""
    first = networks.recognise(crops)
    # Among lines that are surely level, one in doubt is seldom upside down.
    level = (
        sum(recognition.confidence > 0.99 and recognition.letters > 3 for recognition in first) >= 3
    )
    others = [
        _other_ways(crop, recognition, SURE if level else _CLEAR)
        for crop, recognition in zip(crops, first, strict=True)
    ]
    read = iter(networks.recognise([picture for ways in others for _, picture in ways]))
    return [
        _best(Turned(recognition, 0), [Turned(next(read), turns) for turns, _ in ways])
        for recognition, ways in zip(first, others, strict=True)
    ]


def _best(level: Turned, others: list[Turned]) -> Turned:
    turned = [way for way in others if way.turns]
    for stacked in (way for way in others if not way.turns):
        # Letters on their side are read well one by one too, but perhaps from the wrong end.
        clear = any(
            way.recognition.confidence >= _CLEAR and way.recognition.letters > 1 for way in turned
        )
        if not clear or stacked.recognition.text == turned[0].recognition.text:
            turned.append(stacked._replace(turns=int(unspaced(stacked.recognition.text))))
    return max([level, *turned], key=_worth)


def _worth(way: Turned) -> float:
    # An I on its side is a sure Han numeral, and a 6 upside down a sure 9.
    odds = 1.0 if not way.turns else 0.3 if way.recognition.letters < 2 else 0.93
    if way.turns == 1 and unspaced(way.recognition.text) and way.recognition.letters > 1:
        odds = 1.1  # recognisers learn columns of Han in this way
    return sqrt(way.recognition.evidence) * way.recognition.confidence**2 * odds


def _other_ways(crop: Pixels, first: Recognition, clear: float) -> list[tuple[int, Pixels]]:
    height, width = crop.shape[:2]
    if height > _TALL * width:
        ways = [(turns, np.ascontiguousarray(np.rot90(crop, turns))) for turns in (1, 3)]
        cells = _cells(crop)
        return [*ways, (0, side_by_side(cells))] if cells[1:] else ways
    sparse = len(first.text) < 0.6 * width / height
    doubt = first.confidence < clear or (sparse and first.confidence < 0.995)
    return [(2, np.ascontiguousarray(crop[::-1, ::-1]))] * (doubt and width > _TALL * height)


def _ink_of(crop: Pixels) -> NDArray[np.bool_]:
    dark = cv2.threshold(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1] == 0
    return np.asarray(dark != (dark[:, [0, -1]].mean() > 0.5))


def _cells(crop: Pixels) -> list[Pixels]:
    """The letters of a column, if it has gaps that divide it into such."""
    ink = _ink_of(crop)
    bounds = np.flatnonzero(np.diff(ink.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    heights = bounds[:, 1] - bounds[:, 0]
    if len(bounds) < 2 or np.median(heights) < 0.35 * crop.shape[1]:
        return []
    pad, ground = max(2, int(0.15 * heights.max())), np.median(crop[~ink], axis=0).tolist()
    cells: list[Pixels] = []
    for top, bottom in bounds[heights > 0.3 * np.median(heights)].tolist():
        above = pad + int(heights.max()) - (bottom - top)
        cell = cv2.copyMakeBorder(
            crop[top:bottom], above, pad, 0, 0, cv2.BORDER_CONSTANT, value=ground
        )
        cells.append(np.asarray(cell, np.uint8))
    return cells


def side_by_side(cells: Sequence[Pixels]) -> Pixels:
    """Letters as one line, in which a recogniser can tell an O from a 0 by its neighbours."""
    sized = []
    for cell in cells:
        columns, pad = np.flatnonzero(_ink_of(cell).any(axis=0)), 1 + len(cell) // 14
        own = cell[:, max(0, columns[0] - pad) : columns[-1] + pad + 1] if len(columns) else cell
        width = max(1, round(48 * own.shape[1] / len(own)))
        sized.append(cv2.resize(own, (width, 48), interpolation=cv2.INTER_AREA))
    return np.asarray(np.hstack(sized), np.uint8)
