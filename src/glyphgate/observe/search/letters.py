"""Letters that were found one by one: join those of a row or a column, and drop ornaments."""

from collections.abc import Iterator

import cv2
import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.observe.geometry import box_quad, cut
from glyphgate.observe.search.candidate import Candidate, Networks
from glyphgate.observe.search.crops import side_by_side
from glyphgate.observe.search.ink import Boxes, groups
from glyphgate.outputs.images import Pixels

_APART = 4.5  # letter heights between the middles of neighbours
_SHAPES = set("Oo0〇○口◯一二I1l|十+XxCcD")  # what rings, frames, rules and crosses are read as


def _is_letter(found: Candidate) -> bool:
    width, height = np.ptp(found.quad, axis=0)
    return len(found.spelt.text.strip()) <= 1 and width < 2 * height


def _rows(letters: list[Candidate]) -> Iterator[tuple[list[Candidate], int]]:
    """Letters of one size that stand in line, and the axis along which they do."""
    for axis in (0, 1):
        if len(letters) < 2:
            return
        middles = np.array([letter.centre for letter in letters])
        heights = np.array([np.ptp(letter.quad[:, 1]) for letter in letters])
        small, large = np.minimum.outer(heights, heights), np.maximum.outer(heights, heights)
        apart = abs(middles[:, None] - middles)
        reach = _APART if axis == 0 else 2.2
        linked = (
            (large < 1.7 * small)
            & (apart[..., 1 - axis] < 0.35 * large)
            & (apart[..., axis] < reach * large)
        )
        rows = [[letters[n] for n in group] for group in groups(linked)]
        letters = [row[0] for row in rows if len(row) == 1]
        yield from (
            (sorted(row, key=lambda one: one.centre[axis]), axis) for row in rows if row[1:]
        )


def joined(found: list[Candidate], image: Pixels, networks: Networks) -> list[Candidate]:
    """Alone, an O is as well a 0, and an I a rule. So spaced letters are read again, as a word."""
    found = list(found)
    for row, axis in list(_rows([one for one in found if _is_letter(one)])):
        read = [one.spelt.text for one in row]
        if sum(text.isdigit() for text in read) > len(row) / 2:
            continue  # the numbers of a list or of a calendar
        boxes = np.array([[*one.quad.min(axis=0), *one.quad.max(axis=0)] for one in row])
        if axis == 0:
            boxes[:, 1], boxes[:, 3] = np.median(boxes[:, 1]), np.median(boxes[:, 3])
        (spelt,) = networks.recognise([side_by_side([cut(image, box_quad(box)) for box in boxes])])
        if spelt.confidence > 0.6 and spelt.letters >= sum(text.isalnum() for text in read):
            quad = box_quad([*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)])
            quad = np.roll(quad, -1, axis=0) if axis and unspaced(spelt.text) else quad
            found = [one for one in found if one not in row]
            found.append(Candidate(quad, spelt, min(one.score for one in row), row[0].zoom))
    return found


def could_be_a_shape(found: Candidate) -> bool:
    """Whether it is one character that a plain geometric figure would also be read as."""
    return found.spelt.text.strip() in _SHAPES


def stands_in_line(box: Boxes, found: list[Candidate]) -> bool:
    """Whether a mark is beside, over or under a single letter of its size."""
    middle, height = (box[:2] + box[2:]) / 2, box[3] - box[1]
    for letter in (one for one in found if one.spelt.letters == 1):
        off, apart = np.sort(abs(letter.centre - middle)) / height
        if off < 0.3 < apart < 6 and 0.4 < height / np.ptp(letter.quad[:, 1]) < 1.2:
            return True
    return False


def is_ring(found: Candidate, image: Pixels) -> bool:
    """A ring or a disc is a true circle, which few typefaces make their O or 0."""
    if found.spelt.text.strip() not in set("Oo0〇○◯"):
        return False
    grown = (found.quad - found.centre) * 1.25 + found.centre
    grey = cv2.cvtColor(cut(image, grown.astype(np.float32)), cv2.COLOR_RGB2GRAY)
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    ink = (ink != (ink[[0, -1]].mean() > 0.5)).astype(np.uint8)
    if not (outlines := cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]):
        return False
    outline = max(outlines, key=cv2.contourArea)
    radius = cv2.minEnclosingCircle(outline)[1]
    return bool(cv2.contourArea(outline) > 0.94 * np.pi * radius**2)
