"""From positions to upright crops."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from glyphgate.outputs.images import Pixels

Quad = NDArray[np.float32]  # four corners, clockwise from the top left
ReadCrops = Callable[[Sequence[Pixels]], list[tuple[str, float]]]

LEAST_CONFIDENCE = 0.5  # recognisers see faint letters in any texture
_TALL = 1.2


def box_quad(box: Sequence[float]) -> Quad:
    """The corners of `x0, y0, x1, y1`."""
    x0, y0, x1, y1 = box
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], np.float32)


def straightened(polygon: ArrayLike) -> Quad:
    """The least rectangle around a polygon, with its top within 45 degrees of level."""
    points = np.asarray(polygon, np.float32)
    angle = np.radians((cv2.minAreaRect(points)[2] + 45) % 90 - 45)
    return _around(points, np.array([np.cos(angle), np.sin(angle)]))


def clipped(quad: Quad, width: int, height: int) -> Quad | None:
    """The part of a rectangle that is in the frame, at the same slant; None if there is none."""
    if min(sides(quad)) < 0.5:
        return None
    if quad.min() >= 0 and (quad <= (width, height)).all():
        return quad
    area, inside = cv2.intersectConvexConvex(quad, box_quad((0, 0, width, height)))
    if area < 1:
        return None
    along = quad[1] - quad[0]
    return _around(np.asarray(inside, np.float32).reshape(-1, 2), along / np.hypot(*along))


def _around(points: Quad, along: NDArray[np.floating]) -> Quad:
    axes = np.array([along, [-along[1], along[0]]])
    turned = points @ axes.T
    return np.asarray(box_quad([*turned.min(axis=0), *turned.max(axis=0)]) @ axes, np.float32)


def sides(quad: Quad) -> tuple[float, float]:
    """Width and height."""
    return float(np.hypot(*(quad[1] - quad[0]))), float(np.hypot(*(quad[3] - quad[0])))


def cut(image: Pixels, quad: Quad) -> Pixels:
    """What lies within four corners, set upright."""
    width, height = (max(1, round(side)) for side in sides(quad))
    # Corners lie on pixels' edges, and OpenCV counts from their centres.
    back = cv2.getPerspectiveTransform(box_quad((0, 0, width, height)) - 0.5, quad - 0.5)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    crop = cv2.warpPerspective(image, back, (width, height), None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(crop, np.uint8)


def read_upright(crops: Sequence[Pixels], read: ReadCrops) -> list[tuple[str, float]]:
    """Read crops. A tall one may be one letter, or text that runs up or down: the surest wins."""
    ways = [
        [crop, *(np.ascontiguousarray(np.rot90(crop, turn)) for turn in (1, -1))]
        if crop.shape[0] > _TALL * crop.shape[1]
        else [crop]
        for crop in crops
    ]
    readings = iter(read([way for crop in ways for way in crop]))
    best = [max([next(readings) for _ in crop], key=_evidence) for crop in ways]
    return [(text.strip(), float(sure)) for text, sure in best]


def _evidence(reading: tuple[str, float]) -> tuple[bool, float]:
    # A column of letters, read without turning, often gives one sure character.
    text, confidence = reading
    return len(text.strip()) > 1 and confidence > 0.8, confidence


def connected_groups(linked: NDArray[np.bool_]) -> list[list[int]]:
    """The connected parts of a graph, given as a matrix that says which nodes are linked."""
    left, found = set(range(len(linked))), []
    while left:
        members = [min(left)]
        left.remove(members[0])
        for member in members:
            near = sorted(left.intersection(np.flatnonzero(linked[member]).tolist()))
            left.difference_update(near)
            members += near
        found.append(members)
    return found
