"""Pair each asked word with the policy's attempt at it, however poor, and credit its letters."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.units import Span
from glyphgate.observe.observed import FrameText
from glyphgate.scoring.layout import Layout

_NEARLY_RIGHT = 0.9  # the most that a misspelt word earns
_IN_ITS_PLACE = 0.1  # the likeness of a misspelling that shares no letter, as a wrong digit does
_ANY_FAULT = 0.65  # a long text with one wrong word must still earn clearly less than a right one
_RECOGNISABLE = 0.5  # the likeness from which an attempt has a place in the order of its line


class Attempt(NamedTuple):
    """A read unit that stands for an asked one."""

    asked: int  # indices into the alignment's units
    read: int
    span: Span  # in the reading
    likeness: float  # 1 if it is right


class Attempts:
    """One frame's reading, aligned with its target.

    A metric calls a word that is too unlike its target absent, and the word in its place extra. A
    policy must be led there from its first right letter, so here those two are paired as well.
    """

    def __init__(self, frame: FrameText, target_lines: list[str]) -> None:
        self.layout = Layout(frame.read)
        # A text that was asked for in one piece keeps its order across its own line breaks.
        lines = [" ".join(line.split()) for line in target_lines]
        self.alignment = alignment = Alignment(self.layout.text, lines)
        likeness = dict.fromkeys(alignment.right.items(), 1.0)
        for asked, read in (alignment.misspelt | _poor_attempts(alignment)).items():
            ratio = fuzz.ratio(alignment.asked[asked].key, alignment.read[read].key) / 100
            likeness[asked, read] = _IN_ITS_PLACE + (0.99 - _IN_ITS_PLACE) * ratio
        self.all = sorted(
            (
                Attempt(*pair, alignment.read[pair[1]].bare, value)
                for pair, value in likeness.items()
            ),
            key=lambda attempt: attempt.read,
        )

    @cached_property
    def unasked(self) -> list[int]:
        """The read units that are no attempt, nor a part of one."""
        attempted = {attempt.read for attempt in self.all} | self.alignment.broken_off()
        return [index for index in range(len(self.alignment.read)) if index not in attempted]

    def letters(self) -> float:
        """Return the credit for what is written. Each asked word has the same weight."""
        asked = len(self.alignment.asked)
        if len(self.alignment.right) == asked:
            return 1.0
        credits = (1 if each.likeness == 1 else _NEARLY_RIGHT * each.likeness for each in self.all)
        return _ANY_FAULT * (sum(credits) + self._run_on()) / asked

    def _run_on(self) -> float:
        """Return the further credit for right words that run on into the start of an absent one."""
        asked, read = self.alignment.asked, self.alignment.read
        attempted = {attempt.asked for attempt in self.all}
        further = 0.0
        for attempt in (attempt for attempt in self.all if attempt.likeness < 1):
            for other in (attempt.asked + 1, attempt.asked - 1):
                if other in attempted or not 0 <= other < len(asked):
                    continue
                first, second = (asked[index].key for index in sorted((attempt.asked, other)))
                ratio = _likeness_of_the_rest(read[attempt.read].key, first, second)
                if ratio:
                    attempted.add(other)
                    further += 1 - _NEARLY_RIGHT * (attempt.likeness - ratio)
                    break
        return further

    def out_of_order(self) -> float:
        """Return the number of units that break a line, as a share of the asked ones."""
        # Otherwise a typo would hide that its word is out of order.
        lenient = copy(self.alignment)
        lenient.right = {a.asked: a.read for a in self.all if a.likeness >= _RECOGNISABLE}
        lenient.misspelt = {a.asked: a.read for a in self.all if a.likeness < _RECOGNISABLE}
        misplaced = lenient.misplaced(self.layout.wraps) - self.alignment.broken_off()
        return min(1, len(misplaced) / max(1, len(lenient.asked)))


def _likeness_of_the_rest(written: str, first: str, second: str) -> float:
    """If something written has one of two words whole, compare the rest of it with the other."""
    if written.startswith(first):
        return fuzz.ratio(written.removeprefix(first), second) / 100
    if written.endswith(second):
        return fuzz.ratio(written.removesuffix(second), first) / 100
    return 0


def _poor_attempts(alignment: Alignment) -> dict[int, int]:
    """Pair absent and extra units that share any letter.

    If there are as many of each, they are paired in their order, so that a new right letter cannot
    draw a word to the wrong partner. Otherwise the likest are paired first.
    """
    absent = [index for index in alignment.missed() if index not in alignment.misspelt]
    extra = alignment.extra()
    if not (absent and extra):
        return {}
    asked = [alignment.asked[index].key for index in absent]
    ratios = process.cdist(asked, [alignment.read[index].key for index in extra], scorer=fuzz.ratio)
    if len(absent) == len(extra):
        return {absent[n]: extra[n] for n in np.flatnonzero(ratios.diagonal())}
    pairs = {}
    for row in np.argsort(-ratios.max(axis=1), kind="stable").tolist():
        column = int(ratios[row].argmax())
        if ratios[row, column]:
            pairs[absent[row]] = extra[column]
            ratios[:, column] = 0
    return pairs
