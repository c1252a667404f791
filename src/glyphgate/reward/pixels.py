"""Measure how a word is drawn: its size, contrast and sharpness, and whether it has a ghost."""

from math import ceil, hypot
from typing import NamedTuple

import cv2
import numpy as np

from glyphgate.observe.ink import ink_and_mask, letter_rows
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, cut, sides
from glyphgate.reward.ghosts import Levels, ghost_strength

_MARGIN = 0.12  # around a word's outline, in its heights
_SURROUNDINGS = 0.4  # how far from the outline a ghost is looked for, likewise
_TALLEST = 112  # a taller outline is scaled down to at most this many pixels
_CHROMA = 0.3  # a difference of hue does less for reading than one of lightness
_SHARP = 0.5  # the blur, in pixels, of an edge that is as sharp as can be
_FINE, _COARSE = 0.7, 2.0  # the two blurs, in pixels, whose slopes are compared
_NEIGHBOURS = np.ones((3, 3), np.uint8)
# For each axis: the pixels before and after a step along it, and a kernel that reaches along it.
_AXES = (
    (np.s_[:-1], np.s_[1:], np.ones((5, 1), np.uint8)),
    (np.s_[:, :-1], np.s_[:, 1:], np.ones((1, 5), np.uint8)),
)


class Drawing(NamedTuple):
    """The measurements of one word. Lengths are in the picture's pixels."""

    height: float  # of its ink
    contrast: float  # the distance in CIELAB between its ink and what lies behind
    blur: float  # the standard deviation of a Gaussian that makes edges as soft as its own
    ghost: float  # 1 or more if it has a shifted copy


def measure(pixels: Pixels, outline: Quad) -> Drawing:
    """Measure the word that lies within four corners."""
    surroundings, scale = upright_crop(pixels, outline, _SURROUNDINGS)
    inset = round((_SURROUNDINGS - _MARGIN) * min(sides(outline)) * scale)
    crop = surroundings[inset : len(surroundings) - inset, inset : surroundings.shape[1] - inset]
    grey, mask = ink_and_mask(crop)
    rows = letter_rows(mask)
    height = rows.stop - rows.start
    # The cores of the strokes are compared with the background among the letters.
    grey_rows, strokes = grey[rows], mask[rows]
    core = (grey_rows >= cv2.mean(grey_rows, strokes)[0]).view(np.uint8)
    behind = 1 - cv2.dilate(strokes, _NEIGHBOURS)
    if not behind.any():
        behind = 1 - strokes
    if not (behind.any() and strokes.any()):
        return Drawing(height / scale, 0, 0, 0)
    colours = np.array([[cv2.mean(crop[rows], part)[:3] for part in (core, behind)]], np.float32)
    ink, background = cv2.cvtColor(colours / 255, cv2.COLOR_RGB2Lab)[0].tolist()
    lightness, *hues = (first - second for first, second in zip(ink, background, strict=True))
    blur = _blur(grey.astype(np.float32))
    return Drawing(
        height=height / scale,
        contrast=hypot(lightness, _CHROMA * hypot(*hues)),
        blur=blur / scale,
        ghost=ghost_strength(surroundings, colours[0, 0], colours[0, 1], height, blur),
    )


def upright_crop(pixels: Pixels, outline: Quad, margin: float) -> tuple[Pixels, float]:
    """Cut out some writing, with a margin in its heights. Also returns the crop's scale."""
    corners = [complex(*corner) for corner in outline.tolist()]
    along, down = corners[1] - corners[0], corners[3] - corners[0]
    width, height = max(1, abs(along)), max(1, abs(down))
    border = round(margin * min(width, height))
    if along.real > 0 and abs(along.imag) < 0.05 * height:  # level text needs no resampling
        size = round(width) + 2 * border, round(height) + 2 * border
        corner = sum(corners) / 4 - complex(*size) / 2
        centre = round(corner.real) + (size[0] - 1) / 2, round(corner.imag) + (size[1] - 1) / 2
        crop = cv2.getRectSubPix(pixels, size, centre)
    else:
        along, down = along / width * border, down / height * border
        outward = -along - down, along - down, along + down, down - along
        widened = [corner + step for corner, step in zip(corners, outward, strict=True)]
        crop = cut(pixels, np.array([(point.real, point.imag) for point in widened], np.float32))
    scale = 1 / ceil(min(width, height) / _TALLEST)  # a whole factor is much quicker
    if scale < 1:
        crop = cv2.resize(crop, None, None, scale, scale, cv2.INTER_AREA)
    return np.asarray(crop, np.uint8), scale


def _blur(levels: Levels) -> float:
    """Blur the word twice. The softer its edges are, the less their slopes differ between the two.

    Each axis is measured alone, since motion smears only one.
    """
    fine, coarse = (
        cv2.GaussianBlur(levels, (5, 5), _FINE),
        cv2.GaussianBlur(levels, (13, 13), _COARSE),
    )
    widths, slopes = [0.0], []
    for before, after, reach in _AXES if min(levels.shape) > 1 else ():
        gentle = cv2.absdiff(coarse[before], coarse[after])
        # An outlined letter has two sharp steps, with a flat band at the middle of the edge.
        steep = cv2.dilate(cv2.absdiff(fine[before], fine[after]), reach)
        peaks = cv2.max(cv2.dilate(gentle, reach), 0.6 * float(gentle.max()) + 1e-3)
        edges = (gentle >= peaks).view(np.uint8)
        slope = cv2.mean(steep, edges)[0]
        if slope:
            ratio = max(1.001, slope / cv2.mean(gentle, edges)[0]) ** 2
            widths.append(max(0, (_COARSE**2 - ratio * _FINE**2) / (ratio - 1)) ** 0.5)
            slopes.append(slope)
    # A smeared stroke keeps sharp ends, but is much paler than one that runs along the smear.
    imbalance = max(slopes) / min(slopes) if slopes else 0
    return max(*widths, _SHARP * imbalance)
