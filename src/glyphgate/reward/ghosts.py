"""Find a shifted copy of a word.

A paler copy is found by matching the word's own strokes with what lies around them. A copy as
strong as the word cannot be told from it, and is found as an echo: a peak in the cepstrum.
"""

from functools import cache
from math import hypot
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels

Levels = NDArray[np.float32]
Shift = tuple[int, int]  # down, and along the row

_HEIGHT = 32  # taller letters are scaled down to this many pixels
_SHORTEST = 12  # in lower ones, the strokes lie too close together
_NEAREST, _FARTHEST = 0.09, 1.2  # shifts in letter heights. A nearer copy is a bevel or a shadow
_NEAR = 0.27  # within this, what lies on all sides of a stroke is its outline
_LETTER_WIDTH = 0.29  # that of the narrowest letters
_CORE = 0.72  # the level above which a pixel is the word's own ink

# A ghost passes one of these limits. They lie above what real pictures reach without one.
_LEAST_MATCH, _LEAST_OPACITY = 0.7, 0.09  # of a paler copy
_LEAST_TINTED = 0.05  # its area, as a share of the word's
# A near copy that is softer than the word is its shadow. The limit falls with the word's blur.
_LEAST_CRISPNESS = (0.5, 0.8), (0.58, 0.45)
# An echo also needs this share of the ink to have a partner, since a slanted stroke echoes itself.
_LEAST_DIAGONAL_ECHO, _LEAST_PAIRED_DIAGONALLY = 0.11, 0.8
_STROKE_ECHO = 0.4  # within this shift, a stroke's own echo goes on at twice the shift
_CHANCE_ECHO = 11  # over the root of the crop's area. A letter or two make high peaks by chance
# Repeated letters and bars echo along the axes too, so the limits there are higher.
_LEAST_ECHO, _LEAST_PAIRED = 0.22, 0.95
# Straight down, honest letters echo only within the thickness of a stroke. So the limits are lower
# for these farther shifts.
_VERTICAL_SHIFTS = 0.16, 0.6
_LEAST_VERTICAL_ECHO, _LEAST_PAIRED_VERTICALLY = 0.14, 0.9


def ghost_strength(
    crop: Pixels, ink: Levels, background: Levels, letter_height: int, blur: float
) -> float:
    """Return the evidence for a ghost in an upright crop. From 1 up, there is one.

    `ink` and `background` are colours, and `blur` is that of the word's own edges in pixels.
    """
    if letter_height < _SHORTEST:
        return 0
    axis = (ink - background) / max(1, float(np.square(ink - background).sum()))
    # In these levels, the background is 0 and the ink is 1.
    levels = cv2.transform(crop.astype(np.float32), np.array([[*axis, -background @ axis]]))
    if letter_height > _HEIGHT:
        scale = _HEIGHT / letter_height
        method = cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_AREA
        levels = cv2.resize(levels, None, None, scale, scale, method)
    shifts = _shifts(min(letter_height, _HEIGHT))
    scaled = np.asarray(levels, np.float32)
    return max(_paler_copy(scaled, shifts, blur), _echo(scaled, shifts))


class _Shifts(NamedTuple):
    """The square of shifts that are tried, all at once. The masks choose among them."""

    letter_height: int
    steps: NDArray[np.int_]  # along each of its sides
    far_enough: NDArray[np.bool_]
    near: NDArray[np.bool_]
    within_a_letter: NDArray[np.bool_]
    diagonal: NDArray[np.bool_]
    vertical: NDArray[np.bool_]

    def of(self, values: "cv2.typing.MatLike") -> Levels:
        """Return the value of a correlation at each of the shifts."""
        rows = values.take(self.steps, axis=0, mode="wrap")
        return np.asarray(rows.take(self.steps, axis=1, mode="wrap"), np.float32)

    def best(self, values: Levels) -> Shift:
        row, column = divmod(int(values.argmax()), len(self.steps))
        return int(self.steps[row]), int(self.steps[column])


@cache
def _shifts(letter_height: int) -> _Shifts:
    farthest = int(_FARTHEST * letter_height)
    steps = np.arange(-farthest, farthest + 1)
    down, along = np.meshgrid(abs(steps), abs(steps), indexing="ij")
    distance = np.hypot(down, along)
    far_enough = distance >= max(2.5, _NEAREST * letter_height)
    least, most = np.multiply(_VERTICAL_SHIFTS, letter_height)
    return _Shifts(
        letter_height,
        steps,
        far_enough,
        near=distance <= _NEAR * letter_height,
        within_a_letter=far_enough & (distance <= _LETTER_WIDTH * letter_height),
        diagonal=np.minimum(down, along) >= np.maximum(2, 0.35 * np.maximum(down, along)),
        vertical=far_enough & (along <= 1) & (down >= least) & (down <= most),
    )


def _paler_copy(levels: Levels, shifts: _Shifts, blur: float) -> float:
    """Correlate the slopes outside the word's strokes with those of the shifted strokes."""
    core = (levels > _CORE).view(np.uint8)
    is_outside = cv2.dilate(core, np.ones((4, 4), np.uint8), anchor=(1, 1)) == 0
    tinted = np.count_nonzero(is_outside & (levels > _LEAST_OPACITY))
    if tinted < _LEAST_TINTED * np.count_nonzero(core):
        return 0
    strokes = np.asarray(cv2.GaussianBlur(core.astype(np.float32), (3, 3), 0.6), np.float32)
    down, along = (slope * is_outside for slope in slopes_of(levels))
    # This moves the derivative off the strokes, so that one correlation does for both axes.
    bends = -down - along
    bends[1:] += down[:-1]
    bends[:, 1:] += along[:, :-1]
    spectra = [cv2.dft(_padded(each, shifts.letter_height)) for each in (bends, strokes)]
    spectrum = cv2.mulSpectrums(spectra[0], spectra[1], 0, conjB=True)
    everywhere = shifts.of(cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE))
    products = everywhere * shifts.far_enough
    beside = (np.rot90(products) + np.rot90(products, -1)) / 2
    products -= np.minimum(products[::-1, ::-1], beside).clip(0) * shifts.near
    best = products.argmax()
    nearby = cv2.GaussianBlur(everywhere, (13, 13), 2).flat[best]
    crispness = 1 - nearby / max(1e-6, float(everywhere.flat[best]))
    if shifts.near.flat[best] and crispness < np.interp(blur, *_LEAST_CRISPNESS):
        return 0
    edges = np.square(cv2.magnitude(*slopes_of(strokes)))
    shifted = np.roll(edges, shifts.best(products), (0, 1))
    # Most of a copy may be hidden behind the word, but a few pixels are no evidence.
    shown = max(np.vdot(shifted, is_outside), 0.15 * edges.sum(), 1e-6)
    # What else lies around the word is smoothed, or grain would hide the copy.
    smooth = [cv2.blur(slope, (3, 3)) for slope in (down, along)]
    around = max(float(np.vdot(smooth, smooth)), 1e-6)
    match, opacity = products.flat[best] / np.sqrt(shown * around), products.flat[best] / shown
    return float(min(match / _LEAST_MATCH, opacity / _LEAST_OPACITY))


def _echo(levels: Levels, shifts: _Shifts) -> float:
    """Find the highest peaks of the cepstrum of the word's slopes."""
    clipped = levels.clip(0, 1.2)
    # One complex transform takes the slopes along both axes.
    spectrum = cv2.dft(_padded(cv2.merge(slopes_of(clipped)), 0))
    power = np.square(cv2.magnitude(spectrum[..., 0], spectrum[..., 1]))
    power += np.roll(power[::-1, ::-1], 1, (0, 1))
    logarithm = cv2.log(power + (0.05 * cv2.mean(power)[0] + 1e-6))
    cepstrum = shifts.of(cv2.dft(logarithm, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)[..., 0])
    ink = clipped > 0.3
    strengths = [0.0]
    by_chance = _CHANCE_ECHO / levels.size**0.5
    for among, least_echo, least_paired in (
        (shifts.diagonal, max(_LEAST_DIAGONAL_ECHO, by_chance), _LEAST_PAIRED_DIAGONALLY),
        (shifts.vertical, max(_LEAST_VERTICAL_ECHO, by_chance), _LEAST_PAIRED_VERTICALLY),
        (shifts.within_a_letter, _LEAST_ECHO, _LEAST_PAIRED),
    ):
        peaks = cepstrum * among
        strength = float(peaks.max()) / least_echo
        down, along = shift = shifts.best(peaks)
        middle = len(shifts.steps) // 2
        is_a_stroke = (
            hypot(down, along) <= _STROKE_ECHO * shifts.letter_height
            and cepstrum[middle + 2 * down, middle + 2 * along] > 0.05 * peaks.max()
        )
        if strength > 1 and not is_a_stroke and _paired(ink, shift) >= least_paired:
            strengths.append(strength)
    return max(strengths)


def _padded(values: "cv2.typing.MatLike", margin: int) -> "cv2.typing.MatLike":
    """Add at least a margin of zeros, up to a size that transforms quickly."""
    below, beside = (cv2.getOptimalDFTSize(side + margin) - side for side in values.shape[:2])
    return cv2.copyMakeBorder(values, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=0)


def slopes_of(values: Levels) -> tuple[Levels, Levels]:
    """Return each pixel's difference to the one below it, and to the one at its right."""
    down, along = np.zeros_like(values), np.zeros_like(values)
    down[:-1], along[:, :-1] = values[1:] - values[:-1], values[:, 1:] - values[:, :-1]
    return down, along


def _paired(ink: NDArray[np.bool_], shift: Shift) -> float:
    """Return the share of the ink that has more ink at a shift before or behind it."""
    partnered = np.roll(ink, shift, (0, 1)) | np.roll(ink, (-shift[0], -shift[1]), (0, 1))
    down, along = (abs(step) + 1 for step in shift)
    inner = np.s_[down:-down, along:-along]
    return float((ink & partnered)[inner].sum() / max(1, ink[inner].sum()))
