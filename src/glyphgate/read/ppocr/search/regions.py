"""Show the detector a region of the image, and turn its heat into outlines."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import sides, straightened
from glyphgate.read.ppocr.networks import Heat
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING

Box = NDArray[np.floating]  # left, top, right, bottom

# Every input of the detector has one of these sizes, or its transpose. A GPU is quick only on
# shapes that recur.
_SIZES = [
    *((side, side) for side in (128, 256, 384, 512, 768, 1024, 1536, 2048)),
    *((256, 128), (384, 128), (384, 256), (640, 256), (640, 384), (1024, 384), (1024, 640)),
    *((1024, 128), (2048, 256), (2048, 640), (4096, 384)),  # for banners
]
SHAPES = sorted({*_SIZES, *(size[::-1] for size in _SIZES)}, key=lambda s: (s[0] * s[1], s))
_LEEWAY = 1.25  # to fit a shape, the zoom along each axis may be off by this factor
_MOST_CONTOURS = 3000


class Outline(NamedTuple):
    """An area of heat. It is a line if it is hot enough, and otherwise only a hint of one."""

    strip: Strip
    zoom: float
    cut: bool  # whether the edge of the view passes through it

    @property
    def hot(self) -> bool:
        return self.strip.heat >= TUNING.line_heat

    @property
    def thin(self) -> bool:
        """Whether it is too thin to be exact, and a closer look can mend that."""
        can_look_closer = self.zoom * _LEEWAY < TUNING.most_zoom
        return can_look_closer and self.strip.thickness * self.zoom < TUNING.thin_line

    @property
    def waits(self) -> bool:
        """Whether it is a line that needs another look before it is read."""
        return self.hot and (self.thin or self.cut)


@dataclass(frozen=True, eq=False)
class Region:
    """A box for the detector. It may reach past the image's edges."""

    box: Box
    zoom: float
    needs: float = 0.0  # the confidence that a line found in it needs to be considered

    @property
    def shape(self) -> tuple[int, int]:
        """The width and the height of the smallest shape that holds the region.

        If none does, this is the shape that shrinks it least.
        """
        wanted = (self.box[2:] - self.box[:2]) * self.zoom / _LEEWAY
        shrinking = (wanted / SHAPES).max(axis=1).clip(1)
        return SHAPES[int(shrinking.argmin())]

    def view(self, image: Pixels) -> "View":
        """Cut out the region and resize it to its shape. Spare room shows what is around it."""
        size = np.array(self.shape)
        span = np.maximum(self.box[2:] - self.box[:2], size / (self.zoom * _LEEWAY))
        low = (self.box[:2] + self.box[2:] - span) / 2
        box = np.concatenate([low, low + span])
        inside = np.clip(np.rint(box), 0, np.tile(image.shape[1::-1], 2)).astype(int)
        inside[:2] = np.minimum(inside[:2], np.array(image.shape[1::-1]) - 1)
        inside[2:] = np.maximum(inside[2:], inside[:2] + 1)
        # Along each axis, the view is a border `before`, the pixels `kept`, and a border `after`.
        before, after = np.rint(abs(inside - box).reshape(2, 2) * size / span).astype(int)
        kept = np.maximum(1, size - before - after)
        before = np.minimum(before, size - kept)
        after = size - before - kept
        left, top, right, bottom = inside.tolist()
        scale = (inside[2:] - inside[:2]) / kept
        filtering = cv2.INTER_AREA if scale.min() > 1.1 else cv2.INTER_LINEAR
        pixels = cv2.resize(image[top:bottom, left:right], kept.tolist(), interpolation=filtering)
        borders = (before[1], after[1], before[0], after[0])
        pixels = cv2.copyMakeBorder(pixels, *borders, cv2.BORDER_REPLICATE)
        origin = inside[:2] - before * scale
        inner_edges = inside != (0, 0, *image.shape[1::-1])
        return View(np.asarray(pixels, np.uint8), scale, origin, inner_edges, self.needs)


class View(NamedTuple):
    """What the detector sees. A point of it is at `point * scale + origin` in the image."""

    pixels: Pixels
    scale: NDArray[np.float64]
    origin: NDArray[np.float64]
    inner_edges: NDArray[np.bool_]  # whether the image goes on at the left, top, right and bottom
    needs: float

    def outlines(self, heat: Heat) -> list[Outline]:
        """Return an outline for each core, and for each faint area that has no core."""
        cores = self._areas(heat, TUNING.core_heat)
        faint = self._areas(heat, TUNING.faint_heat)
        return [outline for outline, _ in cores] + [
            outline for outline, peak in faint if peak <= TUNING.core_heat
        ]

    def _areas(self, heat: Heat, threshold: float) -> list[tuple[Outline, float]]:
        """Return the outline and the highest heat of each area that is above a threshold."""
        mask = cv2.dilate((heat > threshold).astype(np.uint8), np.ones((2, 2), np.uint8))
        contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        zoom = float(self.scale.prod() ** -0.5)
        areas = []
        for contour in contours[:_MOST_CONTOURS]:
            x, y, width, height = cv2.boundingRect(contour)
            is_hole = cv2.contourArea(contour, oriented=True) > 0
            if is_hole or min(width, height) < 3:
                continue
            points = contour[:, 0] * self.scale + self.origin
            core = straightened(points)
            inside = np.zeros((height, width), np.uint8)
            corners = (core - self.origin) / self.scale - (x, y)
            cv2.fillConvexPoly(inside, np.rint(corners).astype(np.int32), 1)
            around = heat[y : y + height, x : x + width]
            strip = Strip(core[None], float(cv2.mean(around, inside)[0]), self.needs)
            long = max(sides(core))
            growth = TUNING.unclip * long / (2 * (long + strip.thickness))
            grown = strip.grown(growth, growth * strip.thickness / strip.height)
            room = np.array([x, y, heat.shape[1] - x - width, heat.shape[0] - y - height])
            # The box around a slanted line is far thicker than the line.
            thickness = min(width, height, 1.5 * strip.thickness * zoom)
            cut = bool((self.inner_edges & (room < thickness)).any())
            areas.append((Outline(grown, zoom, cut), float(around.max())))
        return areas


def padded(box: NDArray[np.number], margin: float) -> Box:
    """Grow a box by `margin` pixels on every side."""
    return np.asarray(box + margin * np.array([-1, -1, 1, 1]), float)


def square_around(box: Box) -> Box:
    """Return a square with a margin around one character, be it a narrow 1 or a flat Han one."""
    reach = (0.5 + TUNING.letter_margin) * max(box[2:] - box[:2])
    centre = (box[:2] + box[2:]) / 2
    return np.concatenate([centre - reach, centre + reach])
