"""One look: show the detector a region at some size, and read the lines that it outlines."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, cut, sides, straightened
from glyphgate.read.ppocr.search.candidate import Candidate, Heat, Networks, Recognition
from glyphgate.read.ppocr.search.crops import read_any_orientation
from glyphgate.read.ppocr.search.ink import Boxes

_MOST_PIXELS = 2048**2  # in one look
_MOST_CONTOURS = 3000  # in one look

_PIXEL_THRESHOLD = 0.3  # the heat above which a pixel counts as text
_LINE_THRESHOLD = 0.5  # the mean heat that a rectangle needs to count as a line
# The detector marks only a line's core, which is grown by this times its area over its perimeter.
_UNCLIP = 1.6
_MARGIN = 0.12  # in line heights; accents and descenders reach beyond a line's outline
_FINE_PRINT = 17  # in pixels; a thinner line is fine print
_FINE_PRINT_MARGIN = 0.25  # in line heights
_WIDEST_PITCH = 0.42  # the width per letter, in crop heights, above which letters are read twice
_SURE_CHARACTER = 0.95  # a line is read again if any character has a lower confidence


class Look(NamedTuple):
    """The result of one look."""

    lines: list[Candidate]
    patches: list[Quad]  # heat that is too faint or too ragged for a line


def look(image: Pixels, region: Boxes, zoom: float, networks: Networks) -> Look:
    """Find and read the lines in a region, which may reach past the image's edges.

    Only the detector sees the region resized. Lines are read from the original image.
    """
    zoom = min(zoom, (_MOST_PIXELS / area(region)) ** 0.5)
    view, scale, origin = _resized_region(image, region, zoom)
    outlines = [
        ((quad * scale + origin).astype(np.float32), score)
        for quad, score in _outlines(networks.heat(view))
    ]
    lines = [(quad, score) for quad, score in outlines if score >= _LINE_THRESHOLD]
    patches = [quad for quad, score in outlines if score < _LINE_THRESHOLD]
    return Look(read_outlines(image, lines, zoom, networks), patches)


def read_outlines(
    image: Pixels, outlines: Sequence[tuple[Quad, float]], zoom: float, networks: Networks
) -> list[Candidate]:
    """Read the line in each outline. An outline is its corners and the detector's score."""
    crops = [cut(image, _with_margin(quad)) for quad, _ in outlines]
    readings = read_any_orientation(crops, networks)
    lines = [
        Candidate(np.roll(quad, -turns, axis=0), recognition, score, zoom)
        for (quad, score), (recognition, turns) in zip(outlines, readings, strict=True)
    ]
    _reread_narrow_lines(image, lines, networks)
    return lines


def _reread_narrow_lines(image: Pixels, lines: list[Candidate], networks: Networks) -> None:
    """Read doubtful lines again, stretched wider, and update those that then read better.

    Narrow letters are misread because each gets too few of the recogniser's steps.
    """
    narrow_lines = []
    wider_crops = []
    for line in lines:
        factor = _stretch_factor(line)
        if factor > 1.05:
            crop = cut(image, _with_margin(line.quad))
            narrow_lines.append(line)
            wider_crops.append(np.asarray(cv2.resize(crop, None, fx=factor, fy=1), np.uint8))
    for line, second in zip(narrow_lines, networks.recognise(wider_crops), strict=True):
        if _should_replace(line.recognition, second):
            line.recognition = second


def _should_replace(first: Recognition, second: Recognition) -> bool:
    """Whether a line's second reading is better than its first.

    A recogniser easily loses a letter or a space. So a second reading with fewer letters must be
    more confident than the first, and one that has only lost spaces is refused.
    """
    slack = 0.15 if second.letters >= first.letters else -0.02
    first_words, second_words = first.text.split(), second.text.split()
    same_characters = "".join(second_words) == "".join(first_words)
    lost_spaces = len(second_words) < len(first_words) and same_characters
    return second.confidence > first.confidence - slack and not lost_spaces


def _stretch_factor(line: Candidate) -> float:
    """Return how much to widen a line for a second reading. It is 1 if the first was confident."""
    if line.recognition.letters < 2 or min(line.recognition.characters) >= _SURE_CHARACTER:
        return 1.0
    width, height = sides(_with_margin(line.quad))
    return min(1.6, _WIDEST_PITCH * len(line.recognition.text) * height / width)


def _with_margin(quad: Quad) -> Quad:
    """Add a margin around a line before it is cropped.

    Fine print gets a wider margin and whole-pixel corners. It loses its spaces in a tight crop, and
    in one that is cut between pixels.
    """
    if min(sides(quad)) >= _FINE_PRINT:
        return _grown(quad, _MARGIN)
    return np.rint(_grown(quad, _FINE_PRINT_MARGIN))


def _grown(quad: Quad, share: float) -> Quad:
    """Grow a rectangle on every side by a share of its thickness."""
    width, height = sides(quad)
    directions = (quad[[1, 3]] - quad[0]) / [[max(width, 1e-6)], [max(height, 1e-6)]]
    along, down = directions * share * min(width, height)
    shifts = np.array([-along - down, along - down, along + down, down - along])
    return np.asarray(quad + shifts, np.float32)


def padded(box: NDArray[np.number], margin: float) -> Boxes:
    """Grow a box by `margin` pixels on every side. A negative margin shrinks it."""
    return np.asarray(np.rint(box + margin * np.array([-1, -1, 1, 1])), np.int32)


def area(box: Boxes) -> float:
    """Return the area of a single box, but at least 1."""
    return max(1.0, float(np.prod(box[2:] - box[:2], dtype=float)))


def _resized_region(
    image: Pixels, region: Boxes, zoom: float
) -> tuple[Pixels, NDArray[np.float64], NDArray[np.float64]]:
    """Cut out a region and resize it for the detector, to sides that are multiples of 32.

    Where the region reaches past the image, the image's edge is repeated. Returns the pixels, a
    scale and an origin: a point in those pixels is at `point * scale + origin` in the image.
    """
    span = region[2:] - region[:2]
    size = np.maximum(32, np.rint(span * zoom / 32) * 32).astype(int)
    inside = np.clip(region, 0, np.tile(image.shape[1::-1], 2))
    # Along each axis, the result is a border `before`, the pixels `kept`, and a border `after`.
    before, after = np.rint(abs(inside - region).reshape(2, 2) * size / span).astype(int)
    kept = np.maximum(1, size - before - after)
    before = np.minimum(before, size - kept)
    after = size - before - kept
    left, top, right, bottom = inside.tolist()
    filtering = cv2.INTER_AREA if zoom < 0.9 else cv2.INTER_LINEAR
    view = cv2.resize(image[top:bottom, left:right], kept.tolist(), interpolation=filtering)
    view = cv2.copyMakeBorder(view, before[1], after[1], before[0], after[0], cv2.BORDER_REPLICATE)
    scale = (inside[2:] - inside[:2]) / kept
    return np.asarray(view, np.uint8), scale, inside[:2] - before * scale


def _outlines(heat: Heat) -> list[tuple[Quad, float]]:
    """Return a rectangle for each hot area, grown to the whole line, and its core's mean heat."""
    mask = cv2.dilate((heat > _PIXEL_THRESHOLD).astype(np.uint8), np.ones((2, 2), np.uint8))
    outlines = []
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours[:_MOST_CONTOURS]:
        core = straightened(contour[:, 0])
        width, height = sides(core)
        is_hole = cv2.contourArea(contour, oriented=True) > 0
        if min(width, height) < 3 or is_hole:
            continue
        x, y, w, h = cv2.boundingRect(contour)
        inside = np.zeros((h, w), np.uint8)
        cv2.fillConvexPoly(inside, np.rint(core - (x, y)).astype(np.int32), 1)
        quad = _grown(core, _UNCLIP * max(width, height) / (2 * (width + height)))
        outlines.append((quad, float(cv2.mean(heat[y : y + h, x : x + w], inside)[0])))
    return outlines
