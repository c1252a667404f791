"""The passes that put letters side by side which the detector does not see as one line."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import box_quad, connected_groups, cut
from glyphgate.read.ppocr.search.candidate import Candidate, Known
from glyphgate.read.ppocr.search.ink import Boxes, within
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING


def spaced_letters(known: Known) -> Iterator[Strip]:
    """Read widely spaced or stacked letters as one word, where neighbours tell an O from a 0.

    The letters are those that were read one by one, or the marks under fragments of a word.
    """
    fragments = [line for line in known.lines if _may_be_a_fragment(line)]
    singles = [
        line
        for line in fragments
        if len(line.text.strip()) <= 1 and line.strip.length < 2 * line.strip.height
    ]
    boxes = np.array([_ink_box(line.strip.box, known.image) for line in singles]).reshape(-1, 4)
    for group, axis in _aligned_groups(boxes):
        numbers = sum(singles[n].text.strip().isdigit() for n in group)
        if numbers <= len(group) / 2:  # or else they are those of a list or of a calendar
            yield _side_by_side(boxes[group], axis, needs=TUNING.likely)

    if not fragments:
        return
    ink = known.ink if known.ink.plain else known.ink.strong
    words = [line.strip for line in known.lines if line not in fragments]
    marks = ink.marks[~within(ink.marks, words)]
    if len(marks) > TUNING.most_marks:
        return
    lettered = [line.strip for line in fragments if any(map(str.isalpha, line.text))]
    for group, axis in _aligned_groups(marks):
        letters = marks[group]
        height = np.median(letters[:, 3] - letters[:, 1])
        gaps = letters[1:, axis] - letters[:-1, axis + 2]
        apart = gaps.min() >= TUNING.least_gaps[axis] * height
        if apart and height >= TUNING.least_letter and within(letters, lettered).any():
            yield _side_by_side(letters, axis, needs=TUNING.sure)


def _may_be_a_fragment(line: Candidate) -> bool:
    """A sure line is whole if it is long, or if it has signs that single letters would lose."""
    only_letters = all(c.isalnum() or c.isspace() for c in line.text)
    return not line.sure or (len(line.letters) <= 3 and only_letters)


def stacked_letters(column: Strip, image: Pixels) -> Iterator[Strip]:
    """Cut a tall outline into upright letters at its blank rows, if it divides so."""
    left, top, _, _ = column.box
    ink = _ink_mask(cut(image, box_quad(column.box.tolist())))
    pieces = np.flatnonzero(np.diff(ink.any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    if len(pieces) < 2:
        return
    # A dot, an accent or a loose stroke is joined to the rest of its character.
    tallest = TUNING.tallest_cell * np.percentile(np.diff(pieces), 75)
    rows: list[list[int]] = []
    for start, end in pieces.tolist():
        if rows and end - rows[-1][0] <= tallest:
            rows[-1][1] = end
        else:
            rows.append([start, end])
    boxes = []
    for start, end in rows:
        columns = np.flatnonzero(ink[start:end].any(axis=0))
        boxes.append((left + columns[0], top + start, left + columns[-1] + 1, top + end))
    letters = np.array(boxes)
    widths, heights = (letters[:, 2:] - letters[:, :2]).T
    # Upright letters are tall, and differ more in width than in height. Others lie on their side.
    upright = np.median(heights / widths) >= TUNING.upright and heights.std() <= widths.std() + 1
    if len(letters) > 1 and upright:
        yield replace(_side_by_side(letters, 1, column.needs), heat=column.heat)


def _side_by_side(boxes: Boxes, axis: int, needs: float) -> Strip:
    """Give the letters of a row (axis 0) or a column (axis 1) one height and one baseline."""
    boxes = boxes.astype(float)
    height = np.percentile(boxes[:, 3] - boxes[:, 1], 75)
    if axis == 0:
        boxes[:, 3] = np.median(boxes[:, 3])
    boxes[:, 1] = boxes[:, 3] - height
    boxes += TUNING.letter_margin * height * np.array([-1, -1, 1, 1])
    return Strip(np.array([box_quad(box) for box in boxes]), needs=needs)


def _aligned_groups(boxes: Boxes) -> Iterator[tuple[list[int], int]]:
    """Find the rows, and then the columns, of two or more boxes of similar height.

    Yields each group's indices in order, and its axis: 0 for a row and 1 for a column.
    """
    remaining = np.arange(len(boxes))
    for axis, pitch in enumerate((TUNING.row_pitch, TUNING.column_pitch)):
        centres = (boxes[remaining, :2] + boxes[remaining, 2:]) / 2
        heights = boxes[remaining, 3] - boxes[remaining, 1]
        larger = np.maximum.outer(heights, heights)
        apart = abs(centres[:, None] - centres)
        linked = (
            (larger < TUNING.chain_spread * np.minimum.outer(heights, heights))
            & (apart[..., 1 - axis] < TUNING.misalignment * larger)
            & (apart[..., axis] < pitch * larger)
        )
        groups = [
            remaining[group][centres[group, axis].argsort()].tolist()
            for group in connected_groups(linked)
        ]
        remaining = np.array([group[0] for group in groups if len(group) == 1], int)
        for group in groups:
            if len(group) > 1:
                yield group, axis


def _ink_box(box: NDArray[np.float32], image: Pixels) -> NDArray[np.float32]:
    """Shrink a box to the ink in it."""
    x, y, width, height = cv2.boundingRect(_ink_mask(cut(image, box_quad(box.tolist()))).view("u1"))
    if not width:
        return box
    return np.asarray(np.add(np.tile(box[:2], 2), (x, y, x + width, y + height)), np.float32)


def _ink_mask(crop: Pixels) -> NDArray[np.bool_]:
    """Return a mask of the text's pixels. The left and right edges are taken to be background."""
    dark = cv2.threshold(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1] == 0
    return np.asarray(dark != (dark[:, [0, -1]].mean() > 0.5))
