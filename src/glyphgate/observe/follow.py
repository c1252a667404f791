"""Carry a position from the first frame through a clip. It matches pixels, and knows no target."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, sides

Grey = NDArray[np.uint8]

_HEIGHT = 24  # pixels of the line's thickness at which it is matched
_ZOOMS = (1.0, 0.96, 1.04)
_SAME = 0.7  # correlation with the first frame from which that frame is the one to go by
_LOST = 0.4
_NEARNESS = 0.15


class Follower:
    """One position, from frame to frame."""

    def __init__(self, first: Pixels, quad: Quad) -> None:
        self._shape = quad - (quad.min(axis=0) + quad.max(axis=0)) / 2
        self._centre = (quad.min(axis=0) + quad.max(axis=0)).astype(np.float64) / 2
        self._step = np.zeros(2)
        self._zoom = 1.0
        self._scale = min(1.0, _HEIGHT / min(sides(quad)))
        self._size = np.maximum(4, np.rint(np.ptp(quad, axis=0) * self._scale)).astype(int)
        self._first = self._last = self._view(first, self._centre, self._zoom, 0)

    def advance(self, frame: Pixels) -> Quad:
        """Where the text is in the next frame. Where it has vanished, the position stays."""
        expected = self._centre + self._step
        # Matching the first frame does not drift; the last one copes with text that changes.
        for look, least in ((self._first, _SAME), (self._last, _LOST)):
            matches = [self._match(frame, look, expected, self._zoom * zoom) for zoom in _ZOOMS]
            score, centre, zoom = max(matches, key=lambda match: match[0])
            if score >= least:
                self._step, self._centre, self._zoom = centre - self._centre, centre, zoom
                self._last = self._view(frame, centre, zoom, 0)
                break
        else:
            self._step = np.zeros(2)
        return np.asarray(self._shape * self._zoom + self._centre, np.float32)

    def _match(
        self, frame: Pixels, look: Grey, around: NDArray[np.float64], zoom: float
    ) -> tuple[float, NDArray[np.float64], float]:
        if look.std() < 1:  # a blank patch matches everywhere
            return 0.0, around, zoom
        reach = max(_HEIGHT, round(0.08 * max(frame.shape) * self._scale))
        scores = cv2.matchTemplate(
            self._view(frame, around, zoom, reach), look, cv2.TM_CCOEFF_NORMED
        )
        # Of like matches the nearest wins, since a neighbouring line looks much like this one.
        offsets = np.linspace(-1, 1, len(scores), dtype=np.float32) ** 2
        _, best, _, place = cv2.minMaxLoc(scores - _NEARNESS * (offsets + offsets[:, None]))
        best -= _NEARNESS * abs(zoom / self._zoom - 1)
        return best, around + (np.array(place) - reach) * zoom / self._scale, zoom

    def _view(self, frame: Pixels, centre: NDArray[np.float64], zoom: float, margin: int) -> Grey:
        """The edges around a point, at the size that the text had in the first frame."""
        # Sampled at twice the size and averaged down, so that thin strokes survive.
        width, height = (2 * (self._size + 2 * margin)).tolist()
        step = zoom / self._scale / 2
        x, y = centre - step * (np.array([width, height]) - 1) / 2 - 0.5
        back = np.array([[step, 0, x], [0, step, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(frame, back, (width, height), None, flags, cv2.BORDER_REPLICATE)
        grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
        half = cv2.resize(grey, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        # Strokes, whichever their colour. Light and shade on the surface would outweigh them.
        strokes = cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return np.asarray(strokes, np.uint8)
