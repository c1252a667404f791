"""Find a shifted copy of a word.

A paler copy is found by matching the word's own strokes with what lies around them. A copy as
strong as the word cannot be told from it, and is found as an echo: a peak in the cepstrum.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.observe.ink import Levels
from glyphgate.outputs.images import Pixels

Shift = tuple[int, int]  # down, and along the row

_HEIGHT = 32  # taller letters are scaled down to this many pixels
_SHORTEST = 12  # in lower ones, the strokes lie too close together
_NEAREST, _FARTHEST = 0.09, 1.2  # shifts in letter heights. A nearer copy is a bevel or a shadow
_NEAR = 0.27  # within this, what lies on both sides of a stroke is its outline
_LETTER_WIDTH = 0.29  # that of the narrowest letters
_CORE = 0.72  # the level above which a pixel is the word's own ink

# A ghost passes one of these limits. They lie above what real pictures reach without one.
_LEAST_MATCH, _LEAST_OPACITY = 0.45, 0.12  # of a paler copy
_LEAST_CRISPNESS = 0.42  # a softer copy is a shadow
_LEAST_DIAGONAL_ECHO = 0.11
# Repeated letters and bars echo along the axes too, so there nearly all ink must have a partner.
_LEAST_ECHO, _LEAST_PAIRED = 0.22, 0.95


def ghost_strength(crop: Pixels, ink: Levels, background: Levels, letter_height: float) -> float:
    """Return the evidence for a ghost in an upright crop. From 1 up, there is one."""
    if letter_height < _SHORTEST:
        return 0
    axis = (ink - background) / max(1, np.square(ink - background).sum())
    levels = cv2.transform(crop.astype(np.float32), np.array([[*axis, -background @ axis]]))
    if letter_height > _HEIGHT:
        scale = _HEIGHT / letter_height
        levels = cv2.resize(levels, None, None, scale, scale, cv2.INTER_AREA)
    search = _Search(np.asarray(levels, np.float32), min(letter_height, _HEIGHT))
    return max(search.paler_copy(), search.echo())


class _Search:
    """Tries all shifts at once. In `levels`, the background is 0 and the ink is 1."""

    def __init__(self, levels: Levels, letter_height: float) -> None:
        self._levels = levels
        self._size = [cv2.getOptimalDFTSize(side + round(letter_height)) for side in levels.shape]
        steps = np.arange(-int(_FARTHEST * letter_height), int(_FARTHEST * letter_height) + 1)
        self._down, self._along = steps[:, None], steps[None, :]
        distance = np.hypot(self._down, self._along)
        self._is_near = distance <= _NEAR * letter_height
        self._is_within_a_letter = distance <= _LETTER_WIDTH * letter_height
        self._is_far_enough = distance >= max(2.5, _NEAREST * letter_height)

    def paler_copy(self) -> float:
        """Correlate the slopes outside the word's strokes with those of the shifted strokes."""
        core = (self._levels > _CORE).astype(np.float32)
        outside = 1 - np.asarray(cv2.dilate(core, np.ones((3, 3))), np.float32)
        outside[:-1, :-1] *= outside[1:, :-1] * outside[:-1, 1:]
        strokes = np.asarray(cv2.GaussianBlur(core, (0, 0), 0.6), np.float32)
        down, along = (slope * outside for slope in _slopes(self._levels))
        # This moves the derivative off the strokes, so that one correlation does for both axes.
        bends = np.roll(down, 1, 0) - down + np.roll(along, 1, 1) - along
        spectra = self._spectrum(bends), self._spectrum(strokes)
        everywhere = self._by_shift(cv2.mulSpectrums(*spectra, 0, conjB=True))
        products = everywhere * self._is_far_enough
        products -= products[::-1, ::-1].clip(0) * self._is_near
        shift = self._best(products)
        edges = sum(np.square(slope) for slope in _slopes(strokes))
        # Most of a copy may be hidden behind the word, but a few pixels are no evidence.
        shown = max((np.roll(edges, shift, (0, 1)) * outside).sum(), 0.15 * np.sum(edges), 1e-6)
        around = max(np.square(down).sum() + np.square(along).sum(), 1e-6)
        product = float(products.max())
        match, opacity = product / np.sqrt(shown * around), product / shown
        nearby = cv2.GaussianBlur(everywhere, (0, 0), 2).flat[products.argmax()]
        if nearby > (1 - _LEAST_CRISPNESS) * everywhere.flat[products.argmax()]:
            return 0
        return float(min(match / _LEAST_MATCH, opacity / _LEAST_OPACITY))

    def echo(self) -> float:
        """Find the highest peaks of the cepstrum."""
        clipped = self._levels.clip(0, 1.2)
        slopes = [self._spectrum(slope, cv2.DFT_COMPLEX_OUTPUT) for slope in _slopes(clipped)]
        power = sum(np.square(each[..., 0]) + np.square(each[..., 1]) for each in slopes)
        logarithm = np.log(power + 0.05 * np.mean(power) + 1e-6)
        cepstrum = self._by_shift(cv2.merge([logarithm, 0 * logarithm])) * self._is_far_enough
        lesser, greater = (f(abs(self._down), abs(self._along)) for f in (np.minimum, np.maximum))
        diagonal = cepstrum[(lesser >= 2) & (lesser >= 0.35 * greater)].max() / _LEAST_DIAGONAL_ECHO
        close = cepstrum * self._is_within_a_letter
        is_laid_twice = _paired(clipped > 0.3, self._best(close)) >= _LEAST_PAIRED
        return float(max(diagonal, close.max() / _LEAST_ECHO if is_laid_twice else 0))

    def _best(self, by_shift: Levels) -> Shift:
        row, column = np.unravel_index(by_shift.argmax(), by_shift.shape)
        return int(self._down[row, 0]), int(self._along[0, column])

    def _spectrum(self, values: Levels, flags: int = 0) -> Levels:
        padded = np.zeros(self._size, np.float32)
        padded[: values.shape[0], : values.shape[1]] = values
        return np.asarray(cv2.dft(padded, flags=flags), np.float32)

    def _by_shift(self, spectrum: "cv2.typing.MatLike") -> Levels:
        """Transform a spectrum back, and return its value at each of the shifts."""
        values = cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
        rows = values.take(self._down[:, 0], axis=0, mode="wrap")
        return np.asarray(rows.take(self._along[0], axis=1, mode="wrap"), np.float32)


def _slopes(values: Levels) -> tuple[Levels, Levels]:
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
