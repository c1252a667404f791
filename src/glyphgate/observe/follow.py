"""Track a text's position from the first frame through a clip.

Tracking only matches pixels. It is never told the target text.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import Quad, sides

Grey = NDArray[np.uint8]

_HEIGHT = 24  # a line is scaled down to this thickness, in pixels, before it is matched
_ZOOMS = (1.0, 0.96, 1.04)
_MIN_FIRST_SCORE = 0.7  # the correlation at which a match with the first frame is accepted
_MIN_LAST_SCORE = 0.4  # the same for the latest match; below this, the text is lost
_MOVE_PENALTY = 0.15  # lowers the score of a match that has moved or changed its size


class Follower:
    """Tracks the position of one line of text from frame to frame."""

    def __init__(self, first: Pixels, quad: Quad) -> None:
        self._shape = quad - (quad.min(axis=0) + quad.max(axis=0)) / 2
        self._centre = (quad.min(axis=0) + quad.max(axis=0)).astype(np.float64) / 2
        self._velocity = np.zeros(2)
        self._zoom = 1.0
        self._scale = min(1.0, _HEIGHT / min(sides(quad)))
        self._size = np.maximum(4, np.rint(np.ptp(quad, axis=0) * self._scale)).astype(int)
        self._first = self._last = self._edges(first, self._centre, self._zoom, 0)

    def advance(self, frame: Pixels) -> Quad:
        """Return the text's position in the next frame, or its last position if it has vanished."""
        expected = self._centre + self._velocity
        # The first frame is tried first, because matching it cannot drift. The latest match is the
        # fallback for text whose appearance changes.
        for template, min_score in ((self._first, _MIN_FIRST_SCORE), (self._last, _MIN_LAST_SCORE)):
            matches = [self._match(frame, template, expected, self._zoom * zoom) for zoom in _ZOOMS]
            score, centre, zoom = max(matches, key=lambda match: match[0])
            if score >= min_score:
                self._velocity = centre - self._centre
                self._centre = centre
                self._zoom = zoom
                self._last = self._edges(frame, centre, zoom, 0)
                break
        else:
            self._velocity = np.zeros(2)
        return np.asarray(self._shape * self._zoom + self._centre, np.float32)

    def _match(
        self, frame: Pixels, template: Grey, around: NDArray[np.float64], zoom: float
    ) -> tuple[float, NDArray[np.float64], float]:
        """Search for `template` near `around`. Returns the best match's score, centre and zoom."""
        if template.std() < 1:  # a blank patch matches everywhere
            return 0.0, around, zoom
        reach = max(_HEIGHT, round(0.08 * max(frame.shape) * self._scale))
        scores = cv2.matchTemplate(
            self._edges(frame, around, zoom, reach), template, cv2.TM_CCOEFF_NORMED
        )
        # Prefer the nearest of similar matches, since a neighbouring line looks much like this one.
        offsets = np.linspace(-1, 1, len(scores), dtype=np.float32) ** 2
        _, best, _, place = cv2.minMaxLoc(scores - _MOVE_PENALTY * (offsets + offsets[:, None]))
        best -= _MOVE_PENALTY * abs(zoom / self._zoom - 1)
        return best, around + (np.array(place) - reach) * zoom / self._scale, zoom

    def _edges(self, frame: Pixels, centre: NDArray[np.float64], zoom: float, margin: int) -> Grey:
        """Return an edge map around `centre`, scaled so that the text keeps its original size."""
        # Sample at twice the size and then average down, so that thin strokes survive.
        width, height = (2 * (self._size + 2 * margin)).tolist()
        step = zoom / self._scale / 2
        x, y = centre - step * (np.array([width, height]) - 1) / 2 - 0.5
        to_frame = np.array([[step, 0, x], [0, step, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(frame, to_frame, (width, height), None, flags, cv2.BORDER_REPLICATE)
        grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
        half = cv2.resize(grey, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        # Keep only the edges of strokes, of any colour. Light and shade would outweigh them.
        strokes = cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return np.asarray(strokes, np.uint8)
