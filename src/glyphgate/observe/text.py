"""Read the sampled frames: whole, or at the lines' positions. No target is known here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glyphgate.benchmarks.sample import Line
from glyphgate.errors import GlyphgateError
from glyphgate.observe.cache import Observation
from glyphgate.observe.follow import Follower
from glyphgate.observe.geometry import Quad, box_quad, clipped, cut, straightened
from glyphgate.observe.reader import Reader
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels

METHOD = "1"  # of ordering, cropping and following; raise it when a reading can change


class TextWatcher:
    """Observes `frames`: for each, the `detections` and a `crops` entry for each position."""

    def __init__(
        self,
        reader: Reader,
        detect: bool,
        lines: Sequence[Line] = (),
        size: tuple[int, int] | None = None,
        follow: bool = False,
    ) -> None:
        self._reader, self._detect = reader, detect
        self._lines, self._size, self._follow = lines, size, follow
        self._followers: dict[int, Follower] = {}
        self._frames: list[dict[str, Any]] = []
        self._previous: tuple[Pixels, list[Any]] | None = None

    @property
    def key(self) -> object:
        places = [(line.box, line.polygon, line.track) for line in self._lines]
        crops = [places, self._size, self._follow] if places else None
        return ["text", METHOD, self._reader.signature, self._detect, crops]

    def see(self, clip: Clip, frame: Frame) -> None:
        if not (frame.samples or (self._follow and self._lines)):
            return
        pixels = frame.pixels()
        quads = [self._position(n, clip, frame) for n in range(len(self._lines))]
        if not frame.samples:
            return
        corners = [None if quad is None else _rounded(quad) for quad in quads]
        previous = self._previous
        if previous and previous[1] == corners and np.array_equal(previous[0], pixels):
            seen = self._frames[-1]
        else:
            texts = iter(self._reader.read_crops([cut(pixels, q) for q in quads if q is not None]))
            lines = self._reader.read(pixels) if self._detect else []
            seen = {
                "crops": [[next(texts) if where else "", where] for where in corners],
                "detections": [[line.text.strip(), _rounded(line.polygon)] for line in lines],
            }
        self._previous = pixels, corners
        self._frames += [{**seen, "number": frame.number}] * frame.samples

    def finish(self) -> Observation:
        return Observation({"frames": self._frames, "device": self._reader.device})

    def _position(self, index: int, clip: Clip, frame: Frame) -> Quad | None:
        line, pixels = self._lines[index], frame.pixels()
        height, width = pixels.shape[:2]
        if index in self._followers:
            return clipped(self._followers[index].advance(pixels), width, height)
        scale = np.divide((width, height), self._size or (width, height)).astype(np.float32)
        if line.polygon:
            quad = straightened(np.array(line.polygon) * scale)
        else:
            quad = box_quad(line.box or _tracked(line, clip, frame)) * scale
        if (inside := clipped(quad, width, height)) is None:
            raise GlyphgateError(
                f"the position of {line.text!r:.60} has no area inside frame {frame.number} of "
                f"{clip.path}, which is {width} x {height}; for another size, set 'size'"
            )
        if self._follow and not line.track:
            self._followers[index] = Follower(pixels, inside)
        return inside


def _tracked(line: Line, clip: Clip, frame: Frame) -> tuple[float, float, float, float]:
    track = line.track or ()
    if len(track) == len(clip.times):
        return track[frame.number]
    if len(track) == clip.stored[-1] + 1:
        return track[frame.stored]
    raise GlyphgateError(
        f"the track of {line.text!r:.60} has {len(track)} boxes, "
        f"but {clip.path} has {len(clip.times)} frames"
    )


def _rounded(points: Any) -> list[list[int]]:
    return [[round(float(x)), round(float(y))] for x, y in points]
