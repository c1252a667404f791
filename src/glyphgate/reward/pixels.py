"""Measure how a word is drawn: its size, contrast and sharpness, and whether it has a ghost."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.observe.ink import Levels, ink_levels, ink_mask, letter_rows
from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, cut, sides
from glyphgate.reward.ghosts import ghost_strength

_MARGIN = 0.12  # around a word's outline, in its heights
_SURROUNDINGS = 0.4  # how far from the outline a ghost is looked for, likewise
_TALLEST = 80  # a taller outline is scaled down to this many pixels
_CHROMA = 0.3  # a difference of hue does less for reading than one of lightness
_SHARP = 0.5  # the blur, in pixels, of an edge that is as sharp as can be
_FINE, _COARSE = 0.7, 2.0  # the two blurs, in pixels, whose slopes are compared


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
    levels = ink_levels(crop)
    mask = ink_mask(levels)
    rows = letter_rows(mask)
    height = rows.stop - rows.start
    if mask.all() or not mask.any():
        return Drawing(height / scale, 0, 0, 0)
    ink, background = _colours(crop, levels, mask, rows)
    lab = cv2.cvtColor(np.array([[ink, background]], np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    return Drawing(
        height=height / scale,
        contrast=float(np.linalg.norm((lab[0] - lab[1]) * (1, _CHROMA, _CHROMA))),
        blur=_blur(levels) / scale,
        ghost=ghost_strength(surroundings, ink, background, height),
    )


def upright_crop(pixels: Pixels, outline: Quad, margin: float) -> tuple[Pixels, float]:
    """Cut out some writing, with a margin in its heights. Also returns the crop's scale."""
    width, height = (max(1, side) for side in sides(outline))
    along, down = (outline[1] - outline[0]) / width, (outline[3] - outline[0]) / height
    outward = np.array([-along - down, along - down, along + down, down - along])
    widened = outline + outward * round(margin * min(width, height))
    if along[0] > 0 and abs(along[1]) * width < 0.05 * height:  # level text needs no resampling
        size = np.maximum(1, np.rint(sides(widened))).astype(int)
        centre = np.rint(widened.mean(axis=0) - size / 2) + (size - 1) / 2
        crop = cv2.getRectSubPix(pixels, size.tolist(), centre.tolist())
    else:
        crop = cut(pixels, widened)
    scale = min(1.0, _TALLEST / min(width, height))
    if scale < 1:
        crop = cv2.resize(crop, None, None, scale, scale, cv2.INTER_AREA)
    return np.asarray(crop, np.uint8), scale


def _colours(
    crop: Pixels, levels: Levels, mask: NDArray[np.bool_], rows: slice
) -> tuple[Levels, Levels]:
    """Return the colour of the strokes' cores, and that of the background among the letters."""
    if not mask[rows].all():
        crop, levels, mask = crop[rows], levels[rows], mask[rows]
    ink, behind = levels[mask], levels[~mask]
    middle = np.median(ink)
    core = mask & (levels >= middle if middle > behind[0] else levels <= middle)
    usual = np.abs(levels - np.median(behind))
    plain = ~mask & (usual <= np.median(usual[~mask]))
    means = (cv2.mean(crop, part.view(np.uint8))[:3] for part in (core, plain))
    ink_colour, background = (np.array(mean, np.float32) for mean in means)
    return ink_colour, background


def _blur(levels: Levels) -> float:
    """Blur the word twice. The softer its edges are, the less their slopes differ between the two.

    Each axis is measured alone, since motion smears only one.
    """
    fine, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (_FINE, _COARSE))
    widths, slopes = [0.0], []
    for sharp, soft in ((fine, coarse), (fine.T, coarse.T)):
        steep, gentle = np.abs(np.diff(sharp, axis=0)), np.abs(np.diff(soft, axis=0))
        # An outlined letter has two sharp steps, with a flat band at the middle of the edge.
        steep = cv2.dilate(steep, np.ones((5, 1)))
        inner = gentle[1:-1]
        edges = (
            (inner > 0.6 * gentle.max(initial=0)) & (inner >= gentle[2:]) & (inner >= gentle[:-2])
        )
        if edges.any():
            ratio = max(1.001, float(steep[1:-1][edges].sum() / inner[edges].sum()) ** 2)
            widths.append(max(0, (_COARSE**2 - ratio * _FINE**2) / (ratio - 1)) ** 0.5)
            slopes.append(float(steep[1:-1][edges].mean()))
    # A smeared stroke keeps sharp ends, but is much paler than one that runs along the smear.
    imbalance = max(slopes) / max(1e-6, min(slopes)) if slopes else 0
    return max(*widths, _SHARP * imbalance)
