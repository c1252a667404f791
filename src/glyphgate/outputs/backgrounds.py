"""Lay a picture with a clear ground on one that shows it."""

import cv2
import numpy as np
from PIL import Image

from glyphgate.outputs.images import Pixels

_VISIBLE = 48  # grey levels between a stroke and its ground
_GREYS = (255, 0, 128, 192, 64)


def on_opposite_background(picture: Pixels) -> Pixels:
    """Dark art on white, and light art on black. Embedders see this."""
    return picture if picture.shape[2] == 3 else _laid(picture, _opposite(picture))


def on_contrasting_background(picture: Pixels) -> Pixels:
    """The same, unless that would hide some of it, as it would white words under dark art."""
    if picture.shape[2] == 3:
        return picture
    solid = (picture[..., 3] > 127).astype(np.uint8)
    # Counted along outlines, where thin letters weigh more than a large shape.
    outline = solid > cv2.erode(solid, np.ones((3, 3), np.uint8))
    greys = np.asarray(Image.fromarray(picture).convert("L"), int)[outline]
    grounds = dict.fromkeys((_opposite(picture), *_GREYS))
    hidden = {ground: int((abs(greys - ground) < _VISIBLE).sum()) for ground in grounds}
    least = min(hidden.values()) + 0.02 * len(greys)
    return _laid(picture, next(ground for ground in grounds if hidden[ground] <= least))


def _opposite(picture: Pixels) -> int:
    alpha, greys = picture[..., 3], np.asarray(Image.fromarray(picture).convert("L"))
    return 0 if alpha.any() and np.average(greys, weights=alpha) > 170 else 255


def _laid(picture: Pixels, grey: int) -> Pixels:
    ground = Image.new("RGBA", picture.shape[1::-1], (grey, grey, grey, 255))
    return np.asarray(Image.alpha_composite(ground, Image.fromarray(picture)).convert("RGB"))
