"""Merge the results of several looks. Where they overlap, the reading with more evidence wins."""

import numpy as np

from glyphgate.read.geometry import LEAST_CONFIDENCE, Quad, connected_groups
from glyphgate.read.ppocr.search.candidate import SURE, Candidate, overlap

HUGE_LETTER = 110  # pixels; the detector sees only a part of any letter that is taller
_LIKELY = 0.8  # the confidence that a line from a later look needs to be considered


class Findings:
    """The lines that have been found in an image so far."""

    def __init__(self, first_lines: list[Candidate]) -> None:
        self.straight = first_lines
        self.bent: list[Candidate] = []
        self.bent_pieces: list[Quad] = []  # short straight pieces that cover the bent lines

    @property
    def has_words(self) -> bool:
        return bool(self.bent) or any(line.sure for line in self.straight)

    def merge(self, seen: list[Candidate], least_confidence: float = _LIKELY) -> None:
        """Merge in the lines of a later look.

        Old and new lines that overlap form a group. Each group keeps either its old lines or its
        new ones, whichever have more evidence.
        """
        seen = [line for line in seen if self._is_eligible(line, least_confidence)]
        lines = [*self.straight, *seen]
        first_new = len(self.straight)
        linked = np.zeros((len(lines), len(lines)), bool)
        for i in range(first_new):
            for j in range(first_new, len(lines)):
                linked[i, j] = linked[j, i] = lines[i].overlap_ratio(lines[j]) > 0.4
        self.straight = []
        for group in connected_groups(linked):
            old = [lines[n] for n in group if n < first_new]
            new = [lines[n] for n in group if n >= first_new]
            if _total_evidence(new, old) > 1.02 * _total_evidence(old, new):
                self.straight += new
            else:
                self.straight += old

    def _is_eligible(self, line: Candidate, least_confidence: float) -> bool:
        """Whether a new line is confident enough, and does not lie on a bent line."""
        needed = least_confidence if line.recognition.letters > 1 else SURE
        return (
            line.recognition.confidence >= needed
            and _covered_area(line.quad, self.bent_pieces) < 0.15 * line.area
        )

    def merge_bent(self, line: Candidate, pieces: list[Quad]) -> None:
        """Let a bent line replace the straight lines that it covers, unless those read better.

        Reading a curve through a rectangle doubles or loses letters. So a straight line's
        evidence counts only if that line is at least about as confident as the bent one.
        """
        already_covered = sum(_covered_area(piece, self.bent_pieces) for piece in pieces)
        area = sum(overlap(piece, piece) for piece in pieces)
        if line.recognition.confidence < SURE or already_covered > 0.3 * area:
            return
        rivals = [
            other
            for other in self.straight
            if _covered_area(other.quad, pieces) > 0.2 * min(other.area, 2 * area)
        ]
        rival_evidence = sum(
            rival.recognition.evidence
            for rival in rivals
            if rival.recognition.confidence > line.recognition.confidence - 0.01
        )
        if line.recognition.evidence >= 0.9 * rival_evidence:
            self.straight = [other for other in self.straight if other not in rivals]
            self.bent.append(line)
            self.bent_pieces += pieces


def _covered_area(quad: Quad, pieces: list[Quad]) -> float:
    return sum(overlap(quad, piece) for piece in pieces)


def _total_evidence(lines: list[Candidate], rivals: list[Candidate]) -> float:
    """Sum the evidence of `lines`, which compete with `rivals` for the same place.

    A doubtful line counts for nothing if it is so thin that it may be a piece of a rival's letter.
    It counts for half if its letters were too large for the detector to see whole.
    """
    thickest_rival = max(
        (rival.thickness for rival in rivals if rival.recognition.confidence >= _LIKELY), default=0
    )
    rival_is_letter = any(rival.sure_letter for rival in rivals)

    def weight(line: Candidate) -> float:
        if line.sure:
            return 1
        if rival_is_letter and 1 < line.recognition.letters <= 3:
            return 0.25  # probably that letter, with the edge of its neighbour
        return 0.5 if line.thickness * line.zoom > HUGE_LETTER else 1

    return sum(
        line.recognition.evidence * weight(line)
        for line in lines
        if line.recognition.confidence >= LEAST_CONFIDENCE
        and (line.sure or line.thickness > 0.5 * thickest_rival)
    )
