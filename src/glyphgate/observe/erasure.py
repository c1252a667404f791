"""Tell from pixels alone whether a line of small print is gone from its place."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, box_quad, cut, middle_band, sides

_MARGIN = 0.25  # of an outline, in its heights. What is left holds little but the line's letters
_MOST_LEFT = 0.25  # the strength of the strokes in an erased place, as a share of the line's own
_SOFTNESS = 1.0  # both pictures get this blur, in pixels, so that soft print is not taken for none
_LEAST_LIKENESS = 0.7  # the correlation from which the line has only moved


def seems_erased(outline: Quad, source: Pixels, after: Pixels, corner: tuple[int, int]) -> bool:
    """Whether a line's place has become nearly blank, and the line has not just moved.

    `after` is the output's version of a box around the line, at the source's scale. `corner` is
    the top left of that box in the source.
    """
    core = middle_band(outline, _MARGIN)
    wanted = _strokes(cut(source, core))
    left = _strokes(cut(after, core - np.array(corner, np.float32)))
    if np.abs(left).mean() >= _MOST_LEFT * np.abs(wanted).mean():
        return False
    # The whole box is set upright as the line is.
    along = (core[1] - core[0]) / max(1, sides(core)[0])
    axes = np.array([along, (-along[1], along[0])], np.float32)
    corners = box_quad((0, 0, *after.shape[1::-1])) @ axes.T
    around = _strokes(cut(after, box_quad((*corners.min(axis=0), *corners.max(axis=0))) @ axes))
    return not np.less(around.shape, wanted.shape).any() and not _shows(around, wanted)


def _shows(around: NDArray[np.float32], wanted: NDArray[np.float32]) -> bool:
    products = cv2.matchTemplate(around, wanted, cv2.TM_CCORR)
    energies = cv2.matchTemplate(around * around, np.ones_like(wanted), cv2.TM_CCORR)
    own = float(np.square(wanted).sum())
    # OpenCV's own normalisation can give a blank patch any value.
    return bool((products / np.sqrt(own * np.maximum(energies, own / 16))).max() >= _LEAST_LIKENESS)


def _strokes(pixels: Pixels) -> NDArray[np.float32]:
    """Keep what changes along each row. The edge of a sign would otherwise pass for letters."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    soft = cv2.GaussianBlur(grey, (0, 0), _SOFTNESS)
    return np.asarray(soft - cv2.blur(soft, (15, 1)), np.float32)
