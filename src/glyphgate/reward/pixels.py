"""Measure how a word is drawn: its size, contrast and sharpness, and whether it has a ghost."""

from collections.abc import Sequence
from math import ceil, hypot
from typing import NamedTuple

import cv2
import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.observe.ink import ink_and_mask, letter_rows
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, cut, sides
from glyphgate.reward.ghosts import Levels, ghost_strength, slopes_of

_MARGIN = 0.12  # around a word's outline, in its heights
_SURROUNDINGS = 0.4  # how far from the outline a ghost is looked for, likewise
_TALLEST = 112  # a taller outline is scaled down to at most this many pixels
_CHROMA = 0.3  # a difference of hue does less for reading than one of lightness
_SHARP = 0.5  # the blur, in pixels, of an edge that is as sharp as can be
_FINE, _COARSE = 0.7, 2.0  # the two blurs, in pixels, whose slopes are compared
_DESCENDING = frozenset("gjpqy")
_LOW = frozenset("aceimnorsuvwxz") | _DESCENDING
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_REACHES = np.ones((5, 1), np.uint8), np.ones((1, 5), np.uint8)  # kernels along each axis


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
        # Scaling down hides a blur that is less than the new pixels, and must not count as one.
        blur=blur if scale == 1 else max(0, blur**2 - _SHARP**2) ** 0.5 / scale,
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
    fine = slopes_of(np.asarray(cv2.GaussianBlur(levels, (5, 5), _FINE), np.float32))
    coarse = slopes_of(np.asarray(cv2.GaussianBlur(levels, (13, 13), _COARSE), np.float32))
    widths, slopes = [0.0], []
    for axis in (0, 1):
        steep, gentle = _at_edges(fine, coarse, axis)
        if steep > 0:
            ratio = max(1.001, steep / gentle) ** 2
            widths.append(max(0, (_COARSE**2 - ratio * _FINE**2) / (ratio - 1)) ** 0.5)
            slopes.append(steep)
    # A smeared stroke keeps sharp ends, but is much paler than one that runs along the smear.
    imbalance = max(slopes) / min(slopes) if slopes else 0
    return max(*widths, _SHARP * imbalance)


def _at_edges(fine: Sequence[Levels], coarse: Sequence[Levels], axis: int) -> tuple[float, float]:
    """Return the mean of each of the two slopes along an axis, at the edges that face that way."""
    gentle = coarse[axis]
    size, across = np.abs(gentle), np.abs(coarse[1 - axis])
    least = np.maximum(across, 0.6 * float(size.max()) + 1e-3)
    edges = np.flatnonzero(size >= np.maximum(cv2.dilate(size, _REACHES[axis]), least))
    if not len(edges):
        return 0, 0
    # An outlined letter has two sharp steps beside the middle of its edge, so each distance from
    # the middle is tried. It is averaged over all the edges first, which cancels any grain.
    signs = np.sign(gentle.take(edges))
    steps = np.arange(-2, 3)[:, None] * signs.astype(int) * (1 if axis else gentle.shape[1])
    steep = fine[axis].take(edges + steps, mode="clip") @ signs
    # Grain still steepens them a little, since it helps to decide which pixels count as edges.
    samples = np.sort(np.abs(fine[axis][::3, ::3]), axis=None)
    grain = float(samples[len(samples) // 4])
    return max(1e-3, float(steep.max()) / len(edges) - grain), float(size.take(edges).mean())


def ink_height(text: str) -> float:
    """Return the usual height of a text's ink, as a share of the size of its type."""
    if unspaced(text):
        return 0.9
    above_the_line = 0.73
    if _LOW.issuperset(text.replace(" ", "")):
        above_the_line = 0.64 if "i" in text else 0.55  # a dot is measured only if it merges
    return above_the_line if _DESCENDING.isdisjoint(text) else above_the_line + 0.21
