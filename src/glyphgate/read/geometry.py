"""Rectangles at any slant, and the upright crops that are cut from them."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from glyphgate.outputs.images import Pixels

Quad = NDArray[np.float32]  # four corners, clockwise from the top left
ReadCrops = Callable[[Sequence[Pixels]], list[tuple[str, float]]]

LEAST_CONFIDENCE = 0.5  # recognisers see faint letters in any texture
_TALL = 1.2  # the ratio of height to width above which a crop's text may run up or down


def box_quad(box: Sequence[float]) -> Quad:
    """Return the four corners of the box `x0, y0, x1, y1`."""
    x0, y0, x1, y1 = box
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], np.float32)


def straightened(polygon: ArrayLike) -> Quad:
    """Return the smallest rectangle around a polygon, with its top within 45 degrees of level."""
    points = np.asarray(polygon, np.float32)
    angle = np.radians((cv2.minAreaRect(points)[2] + 45) % 90 - 45)
    return _enclosing_rectangle(points, np.array([np.cos(angle), np.sin(angle)]))


def clipped(quad: Quad, width: int, height: int) -> Quad | None:
    """Return the part of a rectangle that is in the frame, at the same slant, or None."""
    if min(sides(quad)) < 0.5:
        return None
    if quad.min() >= 0 and (quad <= (width, height)).all():
        return quad
    area, inside = cv2.intersectConvexConvex(quad, box_quad((0, 0, width, height)))
    if area < 1:
        return None
    along = quad[1] - quad[0]
    return _enclosing_rectangle(
        np.asarray(inside, np.float32).reshape(-1, 2), along / np.hypot(*along)
    )


def _enclosing_rectangle(points: Quad, along: NDArray[np.floating]) -> Quad:
    """Return the rectangle around the points whose top runs along the unit vector `along`."""
    axes = np.array([along, [-along[1], along[0]]])
    turned = points @ axes.T
    return np.asarray(box_quad([*turned.min(axis=0), *turned.max(axis=0)]) @ axes, np.float32)


def sides(quad: Quad) -> tuple[float, float]:
    """Return the width and the height."""
    return float(np.hypot(*(quad[1] - quad[0]))), float(np.hypot(*(quad[3] - quad[0])))


def middle_band(quad: Quad, margin: float) -> Quad:
    """Take a share of the height off both the top and the bottom."""
    inset = margin * (quad[3] - quad[0])
    return np.asarray(quad + np.array([inset, inset, -inset, -inset]), np.float32)


def cut(image: Pixels, quad: Quad) -> Pixels:
    """Cut out what lies within four corners, and set it upright."""
    width, height = (max(1, round(side)) for side in sides(quad))
    # Corners lie on pixels' edges, and OpenCV counts from their centres.
    to_image = cv2.getPerspectiveTransform(box_quad((0, 0, width, height)) - 0.5, quad - 0.5)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    crop = cv2.warpPerspective(image, to_image, (width, height), None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(crop, np.uint8)


def read_upright(crops: Sequence[Pixels], read: ReadCrops) -> list[tuple[str, float]]:
    """Return the text and the confidence of each crop.

    A tall crop may be one letter, or text that runs up or down. It is read in all three ways,
    and the best reading wins.
    """
    variants_by_crop = [_orientations(crop) for crop in crops]
    readings = iter(read([variant for variants in variants_by_crop for variant in variants]))
    best = []
    for variants in variants_by_crop:
        text, confidence = max([next(readings) for _ in variants], key=_rank)
        best.append((text.strip(), float(confidence)))
    return best


def _orientations(crop: Pixels) -> list[Pixels]:
    if crop.shape[0] > _TALL * crop.shape[1]:
        return [crop, *(np.ascontiguousarray(np.rot90(crop, turn)) for turn in (1, -1))]
    return [crop]


def _rank(reading: tuple[str, float]) -> tuple[bool, float]:
    """Rank a confident word above any single character, and otherwise rank by confidence.

    A column of letters that is read without turning often gives one confident character.
    """
    text, confidence = reading
    return len(text.strip()) > 1 and confidence > 0.8, confidence


def connected_groups(linked: NDArray[np.bool_]) -> list[list[int]]:
    """Return the connected components of a graph, given its adjacency matrix."""
    unvisited = set(range(len(linked)))
    groups = []
    while unvisited:
        members = [min(unvisited)]
        unvisited.remove(members[0])
        for member in members:  # the list grows during the loop: a breadth-first search
            neighbours = sorted(unvisited.intersection(np.flatnonzero(linked[member]).tolist()))
            unvisited.difference_update(neighbours)
            members += neighbours
        groups.append(members)
    return groups
