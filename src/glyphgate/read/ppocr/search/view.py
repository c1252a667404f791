"""One look: show the detector a region at some size, and read the lines that it outlines."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, cut, sides, straightened
from glyphgate.read.ppocr.search.candidate import Candidate, Heat, Networks
from glyphgate.read.ppocr.search.crops import read_any_way
from glyphgate.read.ppocr.search.ink import Boxes

AREA = 2048**2  # the most pixels in one look

_HOT = 0.3
_FILLED = 0.5  # the mean heat of a rectangle that holds a line
_UNCLIP = 1.6  # the detector marks a line's core, shrunk by this ratio of area to perimeter
_MOST = 3000
_MARGIN = 0.12  # around a line that is read, in its heights: accents and tails reach beyond it
_FINE, _FINE_MARGIN = 17, 0.25  # the thickness in pixels of fine print, and its margin
_PITCH = 0.42  # of letters, in heights of the crop
_DOUBT = 0.95  # the confidence in any one character under which a line is read again


class Look(NamedTuple):
    """What a look has found."""

    lines: list[Candidate]
    patches: list[Quad]  # heat that is too faint or too ragged for a line


def look(image: Pixels, region: Boxes, zoom: float, networks: Networks) -> Look:
    """`region` may reach past the image. Lines are read from the image itself, at its own size."""
    zoom = min(zoom, (AREA / area(region)) ** 0.5)
    view, scale, origin = _view(image, region, zoom)
    found = [
        ((quad * scale + origin).astype(np.float32), score)
        for quad, score in _outlines(networks.heat(view))
    ]
    lines = [(quad, score) for quad, score in found if score >= _FILLED]
    return Look(read(image, lines, zoom, networks), [q for q, score in found if score < _FILLED])


def read(
    image: Pixels, outlines: Sequence[tuple[Quad, float]], zoom: float, networks: Networks
) -> list[Candidate]:
    """Each outline comes with the detector's score."""
    crops = [cut(image, _framed(quad)) for quad, _ in outlines]
    found = [
        Candidate(np.roll(quad, -turns, axis=0), recognition, score, zoom)
        for (quad, score), (recognition, turns) in zip(
            outlines, read_any_way(crops, networks), strict=True
        )
    ]
    # Narrow letters get too few of the recogniser's steps, so a line in doubt is read again wider.
    narrow = [(line, by) for line in found if (by := _stretch(line)) > 1.05]
    crops = [cut(image, _framed(line.quad)) for line, _ in narrow]
    wider = (
        cv2.resize(crop, None, fx=by, fy=1) for crop, (_, by) in zip(crops, narrow, strict=True)
    )
    readings = networks.recognise([np.asarray(crop, np.uint8) for crop in wider])
    for (line, _), recognition in zip(narrow, readings, strict=True):
        slack = (
            0.15 if recognition.letters >= line.recognition.letters else -0.02
        )  # losing a letter is easy
        first, second = (one.text.split() for one in (line.recognition, recognition))
        fused = len(second) < len(first) and "".join(second) == "".join(first)  # and so is a space
        if recognition.confidence > line.recognition.confidence - slack and not fused:
            line.recognition = recognition
    return found


def _stretch(line: Candidate) -> float:
    """Wider than `_PITCH`, a recogniser begins to read letters twice."""
    if line.recognition.letters < 2 or min(line.recognition.characters) >= _DOUBT:
        return 1.0
    width, height = sides(_framed(line.quad))
    return min(1.6, _PITCH * len(line.recognition.text) * height / width)


def _framed(quad: Quad) -> Quad:
    """Fine print loses its spaces in a tight crop, and in one that is cut between pixels."""
    if min(sides(quad)) >= _FINE:
        return _grown(quad, _MARGIN)
    return np.rint(_grown(quad, _FINE_MARGIN))


def _grown(quad: Quad, share: float) -> Quad:
    """By a share of its thickness on each side."""
    width, height = sides(quad)
    along, down = (
        (quad[[1, 3]] - quad[0])
        / [[max(width, 1e-6)], [max(height, 1e-6)]]
        * share
        * min(width, height)
    )
    return np.asarray(
        quad + np.array([-along - down, along - down, along + down, down - along]), np.float32
    )


def padded(box: NDArray[np.number], margin: float) -> Boxes:
    """A box, grown on all sides."""
    return np.asarray(np.rint(box + margin * np.array([-1, -1, 1, 1])), np.int32)


def area(box: Boxes) -> float:
    """Of one box."""
    return max(1.0, float(np.prod(box[2:] - box[:2], dtype=float)))


def _view(
    image: Pixels, region: Boxes, zoom: float
) -> tuple[Pixels, NDArray[np.float64], NDArray[np.float64]]:
    """The view, and the scale and the origin that take its coordinates to the image's."""
    span = region[2:] - region[:2]
    size = np.maximum(32, np.rint(span * zoom / 32) * 32).astype(int)
    inside = np.clip(region, 0, np.tile(image.shape[1::-1], 2))
    before, after = np.rint(abs(inside - region).reshape(2, 2) * size / span).astype(int)
    kept = np.maximum(1, size - before - after)
    before = np.minimum(before, size - kept)
    (left, top, right, bottom), after = inside.tolist(), size - before - kept
    filtering = cv2.INTER_AREA if zoom < 0.9 else cv2.INTER_LINEAR
    view = cv2.resize(image[top:bottom, left:right], kept.tolist(), interpolation=filtering)
    view = cv2.copyMakeBorder(view, before[1], after[1], before[0], after[0], cv2.BORDER_REPLICATE)
    scale = (inside[2:] - inside[:2]) / kept
    return np.asarray(view, np.uint8), scale, inside[:2] - before * scale


def _outlines(heat: Heat) -> list[tuple[Quad, float]]:
    """Each patch of heat, grown back to its whole line, and the mean heat of its rectangle."""
    mask = cv2.dilate((heat > _HOT).astype(np.uint8), np.ones((2, 2), np.uint8))
    found = []
    for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][:_MOST]:
        core = straightened(contour[:, 0])
        width, height = sides(core)
        if min(width, height) < 3 or cv2.contourArea(contour, oriented=True) > 0:  # or a hole
            continue
        x, y, w, h = cv2.boundingRect(contour)
        inside = np.zeros((h, w), np.uint8)
        cv2.fillConvexPoly(inside, np.rint(core - (x, y)).astype(np.int32), 1)
        quad = _grown(core, _UNCLIP * max(width, height) / (2 * (width + height)))
        found.append((quad, float(cv2.mean(heat[y : y + h, x : x + w], inside)[0])))
    return found
