"""Fill a transparent background with a colour that contrasts with the picture."""

import cv2
import numpy as np
from PIL import Image

from glyphgate.outputs.images import Pixels

_MIN_CONTRAST = 48  # a stroke is visible if it differs from its background by this many grey levels
_GREYS = (255, 0, 128, 192, 64)  # the backgrounds to try, in order of preference


def on_opposite_background(picture: Pixels) -> Pixels:
    """Put a dark transparent picture on white, and a light one on black. Embedders see this."""
    if picture.shape[2] == 3:
        return picture
    return _on_grey(picture, _opposite_grey(picture))


def on_contrasting_background(picture: Pixels) -> Pixels:
    """Put a transparent picture on the background that hides the least of it.

    This is the opposite background, unless that hides part of the picture. For example, white
    would hide a white caption under a dark drawing.
    """
    if picture.shape[2] == 3:
        return picture
    opaque = (picture[..., 3] > 127).astype(np.uint8)
    # Only outlines are counted, so that thin letters weigh more than a large shape.
    outline = opaque > cv2.erode(opaque, np.ones((3, 3), np.uint8))
    greys = np.asarray(Image.fromarray(picture).convert("L"), int)[outline]
    hidden = {}
    for background in dict.fromkeys((_opposite_grey(picture), *_GREYS)):
        hidden[background] = int((abs(greys - background) < _MIN_CONTRAST).sum())
    # Take the first background that is within 2% of the best.
    allowed = min(hidden.values()) + 0.02 * len(greys)
    chosen = next(background for background in hidden if hidden[background] <= allowed)
    return _on_grey(picture, chosen)


def _opposite_grey(picture: Pixels) -> int:
    """Return black (0) if the visible part of the picture is light, and otherwise white (255)."""
    alpha = picture[..., 3]
    greys = np.asarray(Image.fromarray(picture).convert("L"))
    return 0 if alpha.any() and np.average(greys, weights=alpha) > 170 else 255


def _on_grey(picture: Pixels, grey: int) -> Pixels:
    background = Image.new("RGBA", picture.shape[1::-1], (grey, grey, grey, 255))
    return np.asarray(Image.alpha_composite(background, Image.fromarray(picture)).convert("RGB"))
