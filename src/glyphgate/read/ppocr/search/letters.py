"""Letters that were found one by one: join those of a row or a column, and drop ornaments."""

from collections.abc import Iterator

import cv2
import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, box_quad, connected_groups, cut
from glyphgate.read.ppocr.search.candidate import SURE, Candidate, Networks, Recognition, overlap
from glyphgate.read.ppocr.search.crops import side_by_side
from glyphgate.read.ppocr.search.ink import Boxes, extent, within

_APART = 4.5  # letter heights between the middles of neighbours
_SHAPES = set("Oo0〇○口◯一二I1l|十+XxCcD")  # what rings, frames, rules and crosses are read as


def _is_letter(found: Candidate) -> bool:
    width, height = np.ptp(found.quad, axis=0)
    return len(found.recognition.text.strip()) <= 1 and width < 2 * height


def _rows(boxes: Boxes) -> Iterator[tuple[list[int], int]]:
    """The places of boxes of one height that stand in line, and the axis along which they do."""
    left = np.arange(len(boxes))
    for axis, reach in enumerate((_APART, 2.2)):
        middles, heights = (boxes[left, :2] + boxes[left, 2:]) / 2, boxes[left, 3] - boxes[left, 1]
        small, large = np.minimum.outer(heights, heights), np.maximum.outer(heights, heights)
        apart = abs(middles[:, None] - middles)
        linked = (
            (large < 1.7 * small)
            & (apart[..., 1 - axis] < 0.35 * large)
            & (apart[..., axis] < reach * large)
        )
        rows = [
            left[group][middles[group, axis].argsort()].tolist()
            for group in connected_groups(linked)
        ]
        left = np.array([row[0] for row in rows if len(row) == 1], int)
        yield from ((row, axis) for row in rows if row[1:])


def _as_a_word(
    boxes: Boxes, axis: int, image: Pixels, networks: Networks
) -> tuple[Quad, Recognition]:
    if axis == 0:
        boxes[:, 1], boxes[:, 3] = np.median(boxes[:, 1]), np.median(boxes[:, 3])
    (recognition,) = networks.recognise(
        [side_by_side([cut(image, box_quad(box)) for box in boxes])]
    )
    quad = box_quad(extent(boxes).tolist())
    return np.roll(quad, -1, axis=0) if axis and unspaced(recognition.text) else quad, recognition


def read_letter_by_letter(
    found: list[Candidate], marks: Boxes, image: Pixels, networks: Networks
) -> list[Candidate]:
    """Marks that stand apart in a line, and were found in scraps, are read as one letter each."""
    for row, axis in _rows(marks):
        boxes = marks[row]
        height, gaps = np.median(boxes[:, 3] - boxes[:, 1]), boxes[1:, axis] - boxes[:-1, axis + 2]
        if len(row) < 3 or height < 12 or gaps.min() < (0.05 if axis else 0.3) * height:
            continue
        scraps = [line for line in found if within(boxes, [line.quad]).any()]
        if not scraps or any(line.sure and line.recognition.letters > 3 for line in scraps):
            continue
        roomy = boxes + np.rint(np.array([-1, -1, 1, 1]) * min(0.2 * height, gaps.min()))
        quad, recognition = _as_a_word(roomy, axis, image, networks)
        whole = all(overlap(quad, line.quad) > 0.3 * line.area for line in scraps)
        letters = sum(character.isalpha() for character in recognition.text)
        if whole and recognition.confidence > SURE and letters == len(row):
            found = [line for line in found if line not in scraps]
            found.append(Candidate(quad, recognition, 1.0, scraps[0].zoom))
    return found


def joined(found: list[Candidate], image: Pixels, networks: Networks) -> list[Candidate]:
    """Alone, an O is as well a 0, and an I a rule. So spaced letters are read again, as a word."""
    single = [one for one in found if _is_letter(one)]
    boxes = np.array([[*one.quad.min(axis=0), *one.quad.max(axis=0)] for one in single])
    for places, axis in _rows(boxes.reshape(-1, 4)):
        row = [single[n] for n in places]
        read = [one.recognition.text for one in row]
        if sum(text.isdigit() for text in read) > len(row) / 2:
            continue  # the numbers of a list or of a calendar
        quad, recognition = _as_a_word(boxes[places], axis, image, networks)
        if recognition.confidence > 0.6 and recognition.letters >= sum(
            text.isalnum() for text in read
        ):
            found = [one for one in found if one not in row]
            found.append(Candidate(quad, recognition, min(one.score for one in row), row[0].zoom))
    return found


def could_be_a_shape(found: Candidate) -> bool:
    """Whether it is one character that a plain geometric figure would also be read as."""
    return found.recognition.text.strip() in _SHAPES


def stands_in_line(box: Boxes, found: list[Candidate]) -> bool:
    """Whether a mark is beside, over or under a single letter of its size."""
    middle, height = (box[:2] + box[2:]) / 2, box[3] - box[1]
    for letter in (one for one in found if one.recognition.letters == 1):
        off, apart = np.sort(abs(letter.centre - middle)) / height
        if off < 0.3 < apart < 6 and 0.4 < height / np.ptp(letter.quad[:, 1]) < 1.2:
            return True
    return False


def is_ring(found: Candidate, image: Pixels) -> bool:
    """A ring or a disc is a true circle, which few typefaces make their O or 0."""
    if found.recognition.text.strip() not in set("Oo0〇○◯"):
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
