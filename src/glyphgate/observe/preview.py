"""What every output is observed for: its size, how much it moves, and a picture of it."""

import cv2
import numpy as np

from glyphgate.cache import Observation
from glyphgate.observe.observer import Observer
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels

# The longest sides. They are large, so that small text can be checked by eye on the page.
_IMAGE_SIDE = 4096
_FRAME_SIDE = 1280
_MOTION_SIDE = 256
_STRIP = 16
_CHANGED = 10  # grey levels: more than a codec's noise
_FROZEN = 0.001  # of the pixels


class Preview(Observation):
    """Its bytes are a JPEG: one picture, or a strip of frames side by side."""

    size: tuple[int, int]
    length: int
    strip: list[int]  # the frames that it shows
    motion: float | None
    frozen: bool


class PreviewObserver(Observer[Preview]):
    """Shrinks the sampled frames, and measures how they change."""

    kind = Preview
    key = ("preview", 2)

    def __init__(self) -> None:
        self._pictures: dict[int, Pixels] = {}
        self._steps: list[float] = []
        self._changed = 0.0
        self._first: Pixels | None = None

    def see(self, clip: Clip, frame: Frame) -> None:
        if not frame.samples:
            return
        pixels = frame.pixels()
        if self._first is None:
            self._size = pixels.shape[1], pixels.shape[0]
            self._length = len(clip.times)
            self._next = 0
        small = _within(pixels, _MOTION_SIDE) if self._length > 1 else pixels
        if self._first is None:
            self._first = small
        else:
            self._steps.append(float(cv2.absdiff(small, self._last).mean()) / 255)
            changed = cv2.absdiff(small, self._first).max(axis=2) > _CHANGED
            self._changed = max(self._changed, float(changed.mean()))
        self._last: Pixels = small
        if (slot := round(frame.number * (_STRIP - 1) / max(1, self._length - 1))) >= self._next:
            shown = _within(pixels, _FRAME_SIDE if self._length > 1 else _IMAGE_SIDE)
            self._pictures[frame.number], self._next = shown, slot + 1

    def finish(self) -> Preview:
        strip = cv2.cvtColor(np.hstack(list(self._pictures.values())), cv2.COLOR_RGB2BGR)
        return Preview(
            size=self._size,
            length=self._length,
            strip=list(self._pictures),
            motion=round(float(np.mean(self._steps)), 6) if self._steps else None,
            frozen=bool(self._steps) and self._changed < _FROZEN,
            blob=cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes(),
        )


def _within(pixels: Pixels, side: int) -> Pixels:
    if (scale := side / max(pixels.shape[:2])) >= 1:
        return pixels
    size = [max(1, round(length * scale)) for length in pixels.shape[1::-1]]
    filtering = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=filtering), np.uint8)
