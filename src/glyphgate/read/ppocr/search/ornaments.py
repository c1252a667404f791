"""Tell a lone character from a ring, a rule or an icon that is read as one."""

import cv2
import numpy as np

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import LEAST_CONFIDENCE, cut
from glyphgate.read.ppocr.search.candidate import Candidate, Known
from glyphgate.read.ppocr.search.tuning import TUNING

_RINGS = set("Oo0\u3007\u25cb\u25ef")
# What rules, frames, crosses and stars are read as.
_SHAPES = _RINGS | set("Ii1l+=<>XxCcD\u4e00\u4e8c\u4e09\u53e3\u5341\u7c73")


def is_ornament(line: Candidate, known: Known) -> bool:
    """Whether a line is one character, in an image that has words, and is not to be trusted."""
    if len(line.letters) > 1 or line.strip.area > 2 * line.strip.thickness**2:
        return False
    if not known.has_words:
        return False
    if not line.letters:
        return line.confidence >= LEAST_CONFIDENCE  # it was read as a bullet or a square
    if line.text.strip() in _RINGS and _is_circle(line, known.image):
        return True
    if line.text.strip() in _SHAPES:
        return not (line.clear and line.strip.heat)
    return line.confidence < TUNING.sure


def _is_circle(line: Candidate, image: Pixels) -> bool:
    """Whether an O or a 0 is a true circle. Few typefaces draw one."""
    around = line.strip.grown(TUNING.letter_margin, TUNING.letter_margin).outline
    grey = cv2.cvtColor(cut(image, around), cv2.COLOR_RGB2GRAY)
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    ink = (ink != (ink[[0, -1]].mean() > 0.5)).astype(np.uint8)
    outlines, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return False
    outline = max(outlines, key=cv2.contourArea)
    radius = cv2.minEnclosingCircle(outline)[1]
    return bool(cv2.contourArea(outline) > TUNING.roundness * np.pi * radius**2)
