"""Observe what is recorded for every output: its size, how much it moves, and a preview picture."""

import cv2
import numpy as np

from glyphgate.cache import Observation
from glyphgate.observe.observer import Observer
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels

# Limits on a preview's longer side. They are large, so that small text can be checked on the page.
_IMAGE_SIDE = 4096
_FRAME_SIDE = 1280

_MOTION_SIDE = 256  # motion is measured on frames of this size
_STRIP_FRAMES = 16  # the most frames that a clip's preview shows
_CHANGED = 10  # a pixel has changed if it differs by more levels, which a codec's noise does not
_FROZEN = 0.001  # a clip is frozen if a smaller share of its pixels has changed in every frame


class Preview(Observation):
    """An output's preview. `blob` is a JPEG of one picture, or of frames side by side."""

    size: tuple[int, int]
    length: int  # in frames
    strip: list[int]  # the numbers of the frames in the JPEG
    motion: float | None
    frozen: bool


class PreviewObserver(Observer[Preview]):
    """Shrinks the sampled frames, and measures how they change."""

    kind = Preview
    key = ("preview", 2)

    def __init__(self) -> None:
        self._pictures: dict[int, Pixels] = {}
        self._differences: list[float] = []
        self._changed_share = 0.0
        self._first: Pixels | None = None

    def see(self, clip: Clip, frame: Frame) -> None:
        if not frame.samples:
            return
        pixels = frame.pixels()
        if self._first is None:
            self._size = pixels.shape[1], pixels.shape[0]
            self._length = len(clip.times)
            self._next_slot = 0
        small = _shrink(pixels, _MOTION_SIDE) if self._length > 1 else pixels
        if self._first is None:
            self._first = small
        else:
            self._differences.append(float(cv2.absdiff(small, self._last).mean()) / 255)
            changed = cv2.absdiff(small, self._first).max(axis=2) > _CHANGED
            self._changed_share = max(self._changed_share, float(changed.mean()))
        self._last: Pixels = small
        # The strip has evenly spaced slots, and each shows the first frame that falls in it.
        slot = round(frame.number * (_STRIP_FRAMES - 1) / max(1, self._length - 1))
        if slot >= self._next_slot:
            side = _FRAME_SIDE if self._length > 1 else _IMAGE_SIDE
            self._pictures[frame.number] = _shrink(pixels, side)
            self._next_slot = slot + 1

    def finish(self) -> Preview:
        strip = cv2.cvtColor(np.hstack(list(self._pictures.values())), cv2.COLOR_RGB2BGR)
        return Preview(
            size=self._size,
            length=self._length,
            strip=list(self._pictures),
            motion=round(float(np.mean(self._differences)), 6) if self._differences else None,
            frozen=bool(self._differences) and self._changed_share < _FROZEN,
            blob=cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes(),
        )


def _shrink(pixels: Pixels, side: int) -> Pixels:
    """Scale a picture down, if necessary, so that neither side is longer than `side`."""
    scale = side / max(pixels.shape[:2])
    if scale >= 1:
        return pixels
    size = [max(1, round(length * scale)) for length in pixels.shape[1::-1]]
    filtering = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=filtering), np.uint8)
