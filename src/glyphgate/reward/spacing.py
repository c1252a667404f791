"""Find the spaces that stand inside words, and those that are missing between them.

`spelling` forgives both, since a reader drops and adds spaces. So here the gaps in the ink decide.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from glyphgate.metrics.units import is_character
from glyphgate.observe.ink import ink_and_mask, letter_rows
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import sides
from glyphgate.read.lines import TextLine
from glyphgate.reward.attempts import Attempt, Attempts
from glyphgate.reward.pixels import ink_height, upright_crop

# By how much a gap exceeds others on its row, in sizes of the type. A space adds about 0.3.
_NO_SPACE, _LIKELY_SPACE, _CLEAR_SPACE = 0.1, 0.2, 0.26
_FAR_APART = 1.2  # letters with such a gap are no word, however even their spacing is
_NARROW = frozenset("ijlrtfIJ1")  # in some type, these leave wide gaps beside them


class _Joint(NamedTuple):
    """Two letters that follow each other on a row."""

    left: int  # their indices in the row's text
    right: int
    word: int  # the index of the asked unit that the right one belongs to
    is_inside: bool  # whether the left one belongs to it too

    @property
    def is_read_as_a_space(self) -> bool:
        return self.right > self.left + 1


def misspaced(attempts: Attempts, pixels: Pixels) -> float:
    """Return the share of the asked words that are split, or joined to the word before."""
    layout = attempts.layout
    faulty = set()
    letters_by_row = defaultdict(list)
    for attempt in attempts.all:
        if is_character(attempts.alignment.read[attempt.read].key):
            continue
        if _is_broken_across_rows(layout.text[slice(*attempt.span)]):
            faulty.add(attempt.asked)
        for position in range(*attempt.span):
            if not layout.text[position].isspace():
                row = layout.line_at(position)
                letters_by_row[row].append((position - layout.start_of(row), attempt))
    for row, letters in letters_by_row.items():
        line = layout.lines[row]
        joints = list(_joints(line.text, letters))
        faulty.update(joint.word for joint in _faulty(line, joints, pixels))
    return len(faulty) / max(1, len(attempts.alignment.asked))


def _is_broken_across_rows(word: str) -> bool:
    """A hyphen at the break is usual, and so is a column of single letters."""
    *parts, last = map(str.strip, word.split("\n"))
    is_a_column = all(len(part) == 1 for part in (*parts, last))
    return not (is_a_column or all(part.endswith("-") for part in parts))


def _joints(text: str, letters: Sequence[tuple[int, Attempt]]) -> Iterator[_Joint]:
    """Yield the joints of a row, except those at punctuation or signs, whose spacing varies."""
    for (left, first), (right, second) in pairwise(letters):
        is_plain = text[left].isalnum() and text[right].isalnum()
        if is_plain and not text[left + 1 : right].strip():
            is_inside = first is second
            if is_inside or text[left].isalpha() == text[right].isalpha():  # "10kg" is "10 kg"
                yield _Joint(left, right, second.asked, is_inside)


def _faulty(line: TextLine, joints: Sequence[_Joint], pixels: Pixels) -> Iterator[_Joint]:
    gaps = _gaps(line, joints, pixels) if joints else []
    if gaps is None:  # only the reader can tell
        spaced = {joint for joint in joints if joint.is_read_as_a_space}
        if len(spaced) < len(joints):  # otherwise the letters are just set far apart
            yield from (joint for joint in joints if joint.is_inside == (joint in spaced))
        return
    inside = [gap for gap, joint in zip(gaps, joints, strict=True) if joint.is_inside] or [0]
    usual = min(median_low(gaps or [0]), median_low(inside))
    for gap, joint in zip(gaps, joints, strict=True):
        if not joint.is_inside:
            is_faulty = not joint.is_read_as_a_space and gap <= max(inside) + _NO_SPACE
        elif joint.is_read_as_a_space:
            is_faulty = gap - usual > _NO_SPACE or gap - min(inside) > _LIKELY_SPACE
        else:
            is_narrow = not _NARROW.isdisjoint(line.text[joint.left : joint.right + 1])
            is_faulty = gap - min(inside) > _CLEAR_SPACE and not is_narrow
        if is_faulty or (joint.is_inside and gap > _FAR_APART):
            yield joint


def _gaps(line: TextLine, joints: Sequence[_Joint], pixels: Pixels) -> list[float] | None:
    """Return the width of the blank at each joint, in sizes of the type, if the ink shows any."""
    if not (line.polygon and line.character_polygons):
        return None
    outline = np.array(line.polygon, np.float32)
    crop, scale = upright_crop(pixels, outline, 0)
    _, mask = ink_and_mask(crop)
    rows = letter_rows(mask)
    size = (rows.stop - rows.start) / ink_height(line.text)
    is_blank = ~mask[rows].any(axis=0)
    starts, ends = np.flatnonzero(np.diff(is_blank, prepend=False, append=False)).reshape(-1, 2).T
    along = (outline[1] - outline[0]) / max(1, sides(outline)[0])
    centres = (np.mean(line.character_polygons, axis=1) - outline[0]) @ along * scale
    # Each blank goes to the nearest place between two letters, so a place may be a little off.
    letters = [index for index, character in enumerate(line.text) if not character.isspace()]
    between = (centres[letters[:-1]] + centres[letters[1:]]) / 2
    widths = dict.fromkeys(letters, 0.0)
    nearest = np.abs(between - (starts + ends)[:, None] / 2).argmin(axis=1)
    for start, end, place in zip(starts.tolist(), ends.tolist(), nearest.tolist(), strict=True):
        if start > 0 and end < mask.shape[1]:
            left = letters[place]
            widths[left] = max(widths[left], (end - start) / size)
    gaps = [widths[joint.left] for joint in joints]
    return gaps if any(gaps) else None
