"""Read the sampled frames: whole, or at the lines' positions. The reader is told no target."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glyphgate.cache import Observation
from glyphgate.errors import GlyphgateError
from glyphgate.files import content_digest
from glyphgate.networks.batch_queue import Pending, Ready
from glyphgate.observe.follow import Follower
from glyphgate.observe.mask import Mask, Placement, in_frame
from glyphgate.observe.observed import FrameText, Needs, Observed
from glyphgate.observe.observer import Observer
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels, as_jpeg
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.geometry import LEAST_CONFIDENCE, Quad, box_quad, clipped, cut, straightened
from glyphgate.read.lines import Polygon, TextLine
from glyphgate.sample import Line


class Reading(Observation):
    """All that was read, however faint: protocols differ in their cut-off."""

    frames: tuple[FrameText, ...]
    device: str
    execution: str = ""
    black: bool = False


class _QueuedFrame(NamedTuple):
    number: int
    lines: Pending[list[TextLine]] | None
    crops: tuple[TextLine, ...]
    placement: Placement = ((0, 0), (1, 1))


class TextObserver(Observer[Reading]):
    """`size` is the one that the regions' positions refer to, if not the frame's own."""

    kind = Reading

    def __init__(
        self, ocr: CheckedReader, needs: Needs, size: tuple[int, int] | None = None
    ) -> None:
        self._ocr, self._needs, self._size = ocr, needs, size
        self.defers = ocr.defers
        self._followers: dict[int, Follower] = {}
        self._frames: list[_QueuedFrame] = []
        self._previous: tuple[Pixels, list[Polygon | None]] | None = None
        self._mask: Mask | None = None
        self._black = True

    @property
    def key(self) -> object:
        needs = self._needs
        places = [(line.box, line.polygon, line.track) for line in needs.regions]
        crops = [places, self._size, needs.follow] if places else None
        told = self._ocr.instruction_key(needs.instruction)
        how = [needs.whole, crops, told, needs.jpeg, needs.mask and content_digest(needs.mask)]
        return ["reading", self._ocr.signature, self._ocr.backend[:2], how]

    def see(self, clip: Clip, frame: Frame) -> None:
        needs = self._needs
        if needs.mask:
            self._mask = self._mask or Mask(needs.mask)
            self._mask.advance()
        if not (frame.samples or (needs.follow and needs.regions)):
            return
        pixels = frame.pixels()
        quads = [self._position(n, clip, frame, pixels) for n in range(len(needs.regions))]
        if not frame.samples:
            return
        self._black = self._black and not pixels.any()
        if self._mask:
            self._see_within(self._mask, frame, pixels)
            return
        corners = [None if quad is None else _rounded(quad) for quad in quads]
        previous = self._previous
        if previous and previous[1] == corners and np.array_equal(previous[0], pixels):
            seen = self._frames[-1]._replace(number=frame.number)
        else:
            inside = [cut(pixels, quad) for quad in quads if quad is not None]
            read = iter(self._ocr.read_crops(inside) if inside else ())
            crops = (replace(next(read), polygon=at) if at else TextLine("") for at in corners)
            lines = self._whole(pixels) if needs.whole else None
            seen = _QueuedFrame(frame.number, lines, tuple(crops))
        self._previous = pixels, corners
        self._frames += [seen] * frame.samples

    def finish(self) -> Reading:
        frames = (
            FrameText(
                number, tuple(_tidy(one, at) for one in lines.result()) if lines else None, crops
            )
            for number, lines, crops, at in self._frames
        )
        return Reading(
            frames=tuple(frames),
            device=self._ocr.device,
            execution=self._ocr.reader.execution,
            black=self._black,
        )

    def observed(self) -> Observed:
        """The observation as a protocol sees it."""
        own, reading = self._needs.cutoff, self.observation()
        cutoffs = (self._ocr.reader.cutoff, LEAST_CONFIDENCE) if own is None else (own, own)
        frames = tuple(frame.above(*cutoffs) for frame in reading.frames)
        return Observed(frames, black=reading.black)

    def _whole(self, pixels: Pixels) -> Pending[list[TextLine]]:
        needs = self._needs
        return self._ocr.queue(as_jpeg(pixels) if needs.jpeg else pixels, needs.instruction)

    def _see_within(self, mask: Mask, frame: Frame, pixels: Pixels) -> None:
        crop, placement = mask.crop(pixels)
        if crop is None:
            lines: Pending[list[TextLine]] | None = Ready([])
        elif self._previous and np.array_equal(self._previous[0], crop):
            lines = self._frames[-1].lines
        else:
            lines = self._whole(crop)
        self._previous = None if crop is None else (crop, [])
        self._frames += [_QueuedFrame(frame.number, lines, (), placement)] * frame.samples

    def _position(self, index: int, clip: Clip, frame: Frame, pixels: Pixels) -> Quad | None:
        line = self._needs.regions[index]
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
                f"{clip.name}, which is {width} x {height}; for another size, set 'size'"
            )
        if self._needs.follow and not line.track:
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
        f"but {clip.name} has {len(clip.times)} frames"
    )


def _tidy(line: TextLine, placement: Placement) -> TextLine:
    start, text = len(line.text) - len(line.text.lstrip()), line.text.strip()
    return replace(
        line,
        text=text,
        characters=line.characters and tuple(map(float, line.characters[start:][: len(text)])),
        polygon=None if line.polygon is None else _rounded(in_frame(line.polygon, placement)),
        confidence=None if line.confidence is None else float(line.confidence),
    )


def _rounded(points: ArrayLike) -> Polygon:
    return tuple((round(x), round(y)) for x, y in np.asarray(points, float).tolist())
