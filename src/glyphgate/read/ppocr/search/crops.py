"""Cut a strip out of the image in the form in which the recogniser reads it best."""

import cv2
import numpy as np

from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.networks import LINE_HEIGHT, LOW_LINE
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING, Crop

_WIDEST = 4600  # pixels; a longer line is squeezed


def cropped(strip: Strip, crop: Crop, image: Pixels, least_height: int) -> tuple[Strip, Pixels]:
    """Return the strip with the crop's margins, and its pixels."""
    sides = crop.sides
    if strip.thickness < TUNING.fine_print:
        sides += TUNING.fine_print_margin
    strip = strip.grown(crop.ends, sides, crop.shear)
    height = max(crop.height, least_height)
    if (
        crop is TUNING.first_crop
        and strip.aspect < TUNING.short_line
        and strip.height > LINE_HEIGHT
    ):
        height = LINE_HEIGHT  # a large word has detail to lose, and costs little
    low_width = LOW_LINE * strip.aspect
    strokes = _strokes(strip.pixels(image, round(min(_WIDEST, low_width + 1)), LOW_LINE))
    wanted = min(crop.per_stroke * strokes, TUNING.most_stretch * low_width)
    width = max(
        wanted,
        crop.least_stretch * crop.height * strip.aspect,
        TUNING.most_squeeze * height * strip.aspect,
        height / 2,
    )
    size = round(min(_WIDEST, width)), height
    if crop.alone:
        return strip, _without_neighbours(strip, image, *size)
    return strip, strip.pixels(image, *size)


def _without_neighbours(strip: Strip, image: Pixels, width: int, height: int) -> Pixels:
    """Cut out a line, and paint over what reaches into it from above or below.

    The foot of a letter in the line above is otherwise read as an accent. A true accent ends near
    its letter, so it does not reach the edge of a crop that is twice as high.
    """
    around = strip.grown(0.0, 0.5).pixels(image, width, 2 * height)
    line = slice(height // 2, height // 2 + height)
    middle = slice(height - height // 8, height + height // 8)
    light = cv2.threshold(cv2.cvtColor(around, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    ink = light != (light[line][[0, -1]].mean() > 0.5)
    if ink[line].all():
        return around[line]
    _, labels = cv2.connectedComponents(ink.view(np.uint8))
    intruders = np.setdiff1d(labels[[0, -1]], [0, *np.unique(labels[middle])])
    covered = cv2.dilate(np.isin(labels, intruders).view(np.uint8), np.ones((3, 3), np.uint8))
    around[covered > 0] = np.median(around[line][~ink[line]], axis=0)
    return np.ascontiguousarray(around[line])


def _strokes(line: Pixels) -> float:
    """Count the strokes that a row through the middle of a line crosses, on average."""
    middle = cv2.cvtColor(line[len(line) * 3 // 8 : len(line) * 5 // 8], cv2.COLOR_RGB2GRAY)
    ink = cv2.threshold(middle, 0, 1, cv2.THRESH_OTSU)[1]
    return float(np.count_nonzero(np.diff(ink, axis=1)) / len(ink) / 2)
