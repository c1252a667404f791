"""Read the sampled frames, whole or at given positions. The reader is never told the target."""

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
from glyphgate.read.geometry import (
    LEAST_CONFIDENCE,
    Quad,
    box_quad,
    clipped,
    cut,
    sides,
    straightened,
)
from glyphgate.read.lines import Polygon, TextLine
from glyphgate.sample import Line


class Reading(Observation):
    """Everything that was read, at any confidence, because protocols have different cut-offs."""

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
    """Reads the text of an output, in the way that `needs` asks for.

    `size` is the picture size that the regions' positions refer to. By default it is the frame's.
    """

    kind = Reading

    def __init__(
        self, ocr: CheckedReader, needs: Needs, size: tuple[int, int] | None = None
    ) -> None:
        self._ocr = ocr
        self._needs = needs
        self._size = size
        self.defers = ocr.defers
        self._followers: dict[int, Follower] = {}
        self._frames: list[_QueuedFrame] = []
        # The last pixels and regions that were read. An identical frame is not read again.
        self._previous: tuple[Pixels, list[Polygon | None]] | None = None
        self._mask: Mask | None = None
        self._black = True

    @property
    def key(self) -> object:
        needs = self._needs
        positions = [(line.box, line.polygon, line.track) for line in needs.regions]
        crops = [positions, self._size, needs.follow] if positions else None
        instruction = self._ocr.instruction_key(needs.instruction)
        mask = content_digest(needs.mask) if needs.mask else None
        method = [needs.whole, crops, instruction, needs.jpeg, mask]
        return ["reading", self._ocr.signature, self._ocr.backend[:2], method]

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
            self._read_masked(self._mask, frame, pixels)
        else:
            self._read_frame(frame, pixels, quads)

    def finish(self) -> Reading:
        frames = []
        for queued in self._frames:
            lines = None
            if queued.lines:
                lines = tuple(
                    in_whole_frame(line, queued.placement) for line in queued.lines.result()
                )
            frames.append(FrameText(queued.number, lines, queued.crops))
        return Reading(
            frames=tuple(frames),
            device=self._ocr.device,
            execution=self._ocr.reader.execution,
            black=self._black,
        )

    def observed(self) -> Observed:
        """Return the reading as a protocol sees it, without the lines of low confidence."""
        reading = self.observation()
        if self._needs.cutoff is None:
            cutoff = self._ocr.reader.cutoff
            crop_cutoff = LEAST_CONFIDENCE
        else:
            cutoff = crop_cutoff = self._needs.cutoff
        frames = tuple(frame.above(cutoff, crop_cutoff) for frame in reading.frames)
        return Observed(frames, black=reading.black)

    def _queue_whole(self, pixels: Pixels) -> Pending[list[TextLine]]:
        needs = self._needs
        return self._ocr.queue(as_jpeg(pixels) if needs.jpeg else pixels, needs.instruction)

    def _read_frame(self, frame: Frame, pixels: Pixels, quads: list[Quad | None]) -> None:
        """Read a frame's regions and, if needed, all of it. A region out of the frame is None."""
        polygons = [None if quad is None else _rounded(quad) for quad in quads]
        previous = self._previous
        if previous and previous[1] == polygons and np.array_equal(previous[0], pixels):
            queued = self._frames[-1]._replace(number=frame.number)
        else:
            regions = [cut(pixels, quad) for quad in quads if quad is not None]
            readings = iter(self._ocr.read_crops(regions) if regions else ())
            lines = self._queue_whole(pixels) if self._needs.whole else None
            crops = tuple(
                TextLine("") if quad is None else _placed(next(readings), quad) for quad in quads
            )
            queued = _QueuedFrame(frame.number, lines, crops)
        self._previous = pixels, polygons
        self._frames += [queued] * frame.samples

    def _read_masked(self, mask: Mask, frame: Frame, pixels: Pixels) -> None:
        crop, placement = mask.crop(pixels)
        if crop is None:
            lines: Pending[list[TextLine]] | None = Ready([])
        elif self._previous and np.array_equal(self._previous[0], crop):
            lines = self._frames[-1].lines
        else:
            lines = self._queue_whole(crop)
        self._previous = None if crop is None else (crop, [])
        self._frames += [_QueuedFrame(frame.number, lines, (), placement)] * frame.samples

    def _position(self, index: int, clip: Clip, frame: Frame, pixels: Pixels) -> Quad | None:
        """Return where region `index` is in this frame, or None if followed text has left it."""
        line = self._needs.regions[index]
        height, width = pixels.shape[:2]
        if index in self._followers:
            return clipped(self._followers[index].advance(pixels), width, height)
        scale = np.divide((width, height), self._size or (width, height)).astype(np.float32)
        if line.polygon:
            quad = straightened(np.array(line.polygon) * scale)
        else:
            quad = box_quad(line.box or _tracked_box(line, clip, frame)) * scale
        inside = clipped(quad, width, height)
        if inside is None:
            raise GlyphgateError(
                f"the position of {line.text!r:.60} has no area inside frame {frame.number} of "
                f"{clip.name}, which is {width} x {height}; if the positions refer to another "
                "size, set 'size'"
            )
        if self._needs.follow and not line.track:
            self._followers[index] = Follower(pixels, inside)
        return inside


def _tracked_box(line: Line, clip: Clip, frame: Frame) -> tuple[float, float, float, float]:
    """Return a line's box in a frame. A track has a box for each frame, or each stored picture."""
    track = line.track or ()
    if len(track) == len(clip.times):
        return track[frame.number]
    if len(track) == clip.stored[-1] + 1:
        return track[frame.stored]
    raise GlyphgateError(
        f"the track of {line.text!r:.60} has {len(track)} boxes, "
        f"but {clip.name} has {len(clip.times)} frames"
    )


def _placed(line: TextLine, quad: Quad) -> TextLine:
    """Give the reading of a region its place in the frame. It came in the pixels of the crop."""
    axes = (quad[[1, 3]] - quad[0]) / np.reshape(sides(quad), (2, 1))
    places = line.character_polygons and tuple(
        _rounded(quad[0] + np.array(polygon) @ axes) for polygon in line.character_polygons
    )
    return replace(line, polygon=_rounded(quad), character_polygons=places)


def in_whole_frame(line: TextLine, placement: Placement) -> TextLine:
    """Strip a line's text, move it to the frame's coordinates, and make its numbers plain."""
    text = line.text.strip()
    start = len(line.text) - len(line.text.lstrip())
    kept = slice(start, start + len(text))
    characters = line.characters and tuple(map(float, line.characters[kept]))
    places = line.character_polygons and tuple(
        _rounded(in_frame(polygon, placement)) for polygon in line.character_polygons[kept]
    )
    return replace(
        line,
        text=text,
        characters=characters,
        character_polygons=places,
        polygon=None if line.polygon is None else _rounded(in_frame(line.polygon, placement)),
        confidence=None if line.confidence is None else float(line.confidence),
    )


def _rounded(points: ArrayLike) -> Polygon:
    return tuple((round(x), round(y)) for x, y in np.asarray(points, float).tolist())
