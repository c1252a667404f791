"""Where two looks have found the same text, the reading with more evidence stands."""

import numpy as np

from glyphgate.read.geometry import LEAST_CONFIDENCE, Quad, connected_groups
from glyphgate.read.ppocr.search.candidate import SURE, Candidate, overlap

HUGE = 110  # the height from which a detector sees only a part of a letter, in pixels
_LIKELY = 0.8  # the confidence that a further look needs


class Findings:
    """The lines of an image so far."""

    def __init__(self, first: list[Candidate]) -> None:
        self.straight = first
        self.bent: list[Candidate] = []
        self.pieces: list[Quad] = []  # of the bent ones

    @property
    def has_words(self) -> bool:
        return bool(self.bent) or any(line.sure for line in self.straight)

    def weigh(self, seen: list[Candidate], least: float = _LIKELY) -> None:
        """Take in the lines of a further look."""
        seen = [
            line
            for line in seen
            if line.recognition.confidence >= (least if line.recognition.letters > 1 else SURE)
            and _covered(line.quad, self.pieces) < 0.15 * line.area
        ]
        both, old = [*self.straight, *seen], len(self.straight)
        linked = np.zeros((len(both), len(both)), bool)
        for i, j in np.ndindex(old, len(seen)):
            linked[i, old + j] = linked[old + j, i] = both[i].shared(seen[j]) > 0.4
        self.straight = []
        for group in connected_groups(linked):
            before, after = ([both[n] for n in group if (n >= old) == new] for new in (False, True))
            better = _evidence(after, before) > 1.02 * _evidence(before, after)
            self.straight += after if better else before

    def weigh_bent(self, line: Candidate, pieces: list[Quad]) -> None:
        """A rectangle reads a curve with letters doubled or lost, so it stays only if surer."""
        taken = sum(_covered(piece, self.pieces) for piece in pieces)
        size = sum(overlap(piece, piece) for piece in pieces)
        if line.recognition.confidence < SURE or taken > 0.3 * size:
            return
        rivals = [
            one
            for one in self.straight
            if _covered(one.quad, pieces) > 0.2 * min(one.area, 2 * size)
        ]
        sure = [
            one.recognition
            for one in rivals
            if one.recognition.confidence > line.recognition.confidence - 0.01
        ]
        if line.recognition.evidence >= 0.9 * sum(recognition.evidence for recognition in sure):
            self.straight = [one for one in self.straight if one not in rivals]
            self.bent.append(line)
            self.pieces += pieces


def _covered(quad: Quad, pieces: list[Quad]) -> float:
    return sum(overlap(quad, piece) for piece in pieces)


def _evidence(lines: list[Candidate], rivals: list[Candidate]) -> float:
    """Pieces of a larger letter count for nothing, and letters too large to see whole for half."""
    largest = max(
        (rival.thickness for rival in rivals if rival.recognition.confidence >= _LIKELY), default=0
    )
    clear = any(rival.sure_letter for rival in rivals)

    def weight(line: Candidate) -> float:
        if line.sure:
            return 1
        if clear and 1 < line.recognition.letters <= 3:  # a letter, and the edge of its neighbour
            return 0.25
        return 0.5 if line.thickness * line.zoom > HUGE else 1

    return sum(
        line.recognition.evidence * weight(line)
        for line in lines
        if line.recognition.confidence >= LEAST_CONFIDENCE
        and (line.sure or line.thickness > 0.5 * largest)
    )
