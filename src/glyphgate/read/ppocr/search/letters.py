"""Join letters that were found one by one into words, and tell letters from ornaments."""

from collections.abc import Iterator

import cv2
import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, box_quad, connected_groups, cut
from glyphgate.read.ppocr.search.candidate import SURE, Candidate, Networks, Recognition, overlap
from glyphgate.read.ppocr.search.crops import side_by_side
from glyphgate.read.ppocr.search.ink import Boxes, bounding_box, within

# The greatest distance between the centres of neighbouring letters, in letter heights.
_ROW_SPACING = 4.5
_COLUMN_SPACING = 2.2
_SHAPES = set("Oo0〇○口◯一二I1l|十+XxCcD")  # what rings, frames, rules and crosses are read as


def _is_single_letter(line: Candidate) -> bool:
    width, height = np.ptp(line.quad, axis=0)
    return len(line.recognition.text.strip()) <= 1 and width < 2 * height


def _aligned_groups(boxes: Boxes) -> Iterator[tuple[list[int], int]]:
    """Find the rows, and then the columns, of two or more boxes of similar height.

    Yields each group's indices in order, and its axis: 0 for a row and 1 for a column.
    """
    remaining = np.arange(len(boxes))
    for axis, spacing in enumerate((_ROW_SPACING, _COLUMN_SPACING)):
        centres = (boxes[remaining, :2] + boxes[remaining, 2:]) / 2
        heights = boxes[remaining, 3] - boxes[remaining, 1]
        smaller = np.minimum.outer(heights, heights)
        larger = np.maximum.outer(heights, heights)
        apart = abs(centres[:, None] - centres)
        linked = (
            (larger < 1.7 * smaller)
            & (apart[..., 1 - axis] < 0.35 * larger)
            & (apart[..., axis] < spacing * larger)
        )
        groups = [
            remaining[group][centres[group, axis].argsort()].tolist()
            for group in connected_groups(linked)
        ]
        remaining = np.array([group[0] for group in groups if len(group) == 1], int)
        for group in groups:
            if len(group) > 1:
                yield group, axis


def _read_as_word(
    boxes: Boxes, axis: int, image: Pixels, networks: Networks
) -> tuple[Quad, Recognition]:
    """Read a row or a column of letters as one word. Return its outline and its reading.

    The boxes of a row are changed in place, so that they share one top and one bottom.
    """
    if axis == 0:
        boxes[:, 1] = np.median(boxes[:, 1])
        boxes[:, 3] = np.median(boxes[:, 3])
    word = side_by_side([cut(image, box_quad(box)) for box in boxes])
    (recognition,) = networks.recognise([word])
    quad = box_quad(bounding_box(boxes).tolist())
    if axis == 1 and unspaced(recognition.text):
        quad = np.roll(quad, -1, axis=0)  # a column of Han is a line that runs downward
    return quad, recognition


def read_letter_by_letter(
    lines: list[Candidate], marks: Boxes, image: Pixels, networks: Networks
) -> list[Candidate]:
    """Read again the widely spaced words of which the detector found only fragments.

    Each mark in a row or a column is taken as one letter. Returns `lines`, with the fragments
    replaced wherever that gives a confident word.
    """
    for indices, axis in _aligned_groups(marks):
        boxes = marks[indices]
        height = np.median(boxes[:, 3] - boxes[:, 1])
        gaps = boxes[1:, axis] - boxes[:-1, axis + 2]
        least_gap = (0.05 if axis == 1 else 0.3) * height
        if len(indices) < 3 or height < 12 or gaps.min() < least_gap:
            continue
        fragments = [line for line in lines if within(boxes, [line.quad]).any()]
        if not fragments or any(line.sure and line.recognition.letters > 3 for line in fragments):
            continue
        padded_boxes = boxes + np.rint(np.array([-1, -1, 1, 1]) * min(0.2 * height, gaps.min()))
        quad, recognition = _read_as_word(padded_boxes, axis, image, networks)
        covers_all = all(overlap(quad, line.quad) > 0.3 * line.area for line in fragments)
        letters = sum(character.isalpha() for character in recognition.text)
        if covers_all and recognition.confidence > SURE and letters == len(indices):
            lines = [line for line in lines if line not in fragments]
            lines.append(Candidate(quad, recognition, 1.0, fragments[0].zoom))
    return lines


def join_single_letters(
    lines: list[Candidate], image: Pixels, networks: Networks
) -> list[Candidate]:
    """Return `lines`, with each row or column of single letters read again as one word.

    Without its neighbours, an O could as well be a 0, and an I could be a ruled line.
    """
    letters = [line for line in lines if _is_single_letter(line)]
    boxes = np.array([[*letter.quad.min(axis=0), *letter.quad.max(axis=0)] for letter in letters])
    for indices, axis in _aligned_groups(boxes.reshape(-1, 4)):
        group = [letters[n] for n in indices]
        texts = [letter.recognition.text for letter in group]
        if sum(text.isdigit() for text in texts) > len(group) / 2:
            continue  # these are the numbers of a list or of a calendar
        quad, recognition = _read_as_word(boxes[indices], axis, image, networks)
        letters_before = sum(text.isalnum() for text in texts)
        if recognition.confidence > 0.6 and recognition.letters >= letters_before:
            score = min(letter.score for letter in group)
            lines = [line for line in lines if line not in group]
            lines.append(Candidate(quad, recognition, score, group[0].zoom))
    return lines


def could_be_a_shape(line: Candidate) -> bool:
    """Whether the text is one character that a plain geometric figure is also read as."""
    return line.recognition.text.strip() in _SHAPES


def is_aligned_with_a_letter(box: Boxes, lines: list[Candidate]) -> bool:
    """Whether a mark is beside, above or below a single letter of about its size."""
    centre = (box[:2] + box[2:]) / 2
    height = box[3] - box[1]
    for line in lines:
        if line.recognition.letters != 1:
            continue
        misalignment, distance = np.sort(abs(line.centre - centre)) / height
        if misalignment < 0.3 < distance < 6 and 0.4 < height / np.ptp(line.quad[:, 1]) < 1.2:
            return True
    return False


def is_ring(line: Candidate, image: Pixels) -> bool:
    """Whether an O or a 0 is a true circle, and so a ring or a disc. Few typefaces draw one."""
    if line.recognition.text.strip() not in set("Oo0〇○◯"):
        return False
    grown = (line.quad - line.centre) * 1.25 + line.centre
    grey = cv2.cvtColor(cut(image, grown.astype(np.float32)), cv2.COLOR_RGB2GRAY)
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    ink = (ink != (ink[[0, -1]].mean() > 0.5)).astype(np.uint8)
    outlines, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return False
    outline = max(outlines, key=cv2.contourArea)
    radius = cv2.minEnclosingCircle(outline)[1]
    return bool(cv2.contourArea(outline) > 0.94 * np.pi * radius**2)
