"""`Needs` says what a protocol wants read in an output, and `Observed` holds what was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from glyphgate.metrics.characters import joined
from glyphgate.options.types import Sampling
from glyphgate.read.lines import Polygon, TextLine
from glyphgate.read.prompted import Instruction
from glyphgate.sample import Line


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What to look at in one sample's output. By default, all the text of a still image."""

    frames: Sampling | None = None  # which frames of a clip to read; with None, clips are refused
    whole: bool = True  # find and read all text
    regions: tuple[Line, ...] = ()  # read one line at each of these positions
    follow: bool = False  # carry the regions along with moving text
    cutoff: float | None = None  # drop lines of lower confidence; None uses the reader's cut-off
    instruction: Instruction = field(default_factory=Instruction)
    jpeg: bool = False  # read the picture as it is after being saved as a JPEG
    mask: Path | None = None  # a clip whose bright part says where to read each frame
    source: Path | None = None  # the clip that was edited, which is then read in the same way
    with_source: bool = False  # the sample must have a source, which is read in the same way
    closer_look: bool = False  # read a still picture and its source again where they differ
    timed: bool = False  # give each frame its instant; without this, `during` is refused


@dataclass(frozen=True)
class FrameText:
    """The text of one sampled frame."""

    number: int  # in the whole clip, from 0
    lines: tuple[TextLine, ...] | None = None  # in reading order; None if only regions were read
    crops: tuple[TextLine, ...] = ()  # one for each region
    unread: tuple[TextLine, ...] = ()  # writing outside the regions that was found but is illegible

    def above(self, cutoff: float, crop_cutoff: float) -> "FrameText":
        """Drop lines whose confidence is below `cutoff`, and blank crops below `crop_cutoff`."""
        lines = self.lines
        if lines:
            lines = tuple(line for line in lines if line.text and line.reaches(cutoff))
        crops = tuple(
            crop if crop.reaches(crop_cutoff) else TextLine("", crop.polygon) for crop in self.crops
        )
        unread = tuple(line for line in self.beside_crops if line.unread)
        return FrameText(self.number, lines, crops, unread)

    @property
    def beside_crops(self) -> list[TextLine]:
        """The lines outside all regions. Text inside a region is already in that region's crop."""
        outlines = [crop.polygon for crop in self.crops if crop.polygon]
        return [
            line
            for line in self.lines or ()
            if not (line.polygon and any(_centre_within(line.polygon, outer) for outer in outlines))
        ]

    @property
    def read(self) -> list[TextLine]:
        """Everything that was read, each line once."""
        return [line for line in (*self.crops, *self.beside_crops) if line.text]

    @property
    def texts(self) -> list[str]:
        """The text of each line in `read`."""
        return [line.text for line in self.read]


@dataclass(frozen=True)
class Observed:
    """The text of an output: one frame for an image, and each sampled frame for a clip."""

    frames: tuple[FrameText, ...]
    source: tuple[FrameText, ...] | None = None  # those of the source
    black: bool = False  # whether every pixel of the sampled frames is black
    size: tuple[int, int] | None = None  # in pixels; None if the text was read elsewhere
    source_size: tuple[int, int] | None = None
    # For each frame of the source by its number, the height of each line's letters in pixels.
    source_heights: Mapping[int, Sequence[int]] = field(default_factory=dict)
    # For each frame by its number, the outlines of lines whose pixels are as in the source.
    unchanged: Mapping[int, Sequence[Polygon]] = field(default_factory=dict)
    # Likewise, those of the source's lines that are untouched, but read otherwise in the output.
    intact: Mapping[int, Sequence[Polygon]] = field(default_factory=dict)
    erased: Sequence[Polygon] = ()  # those of source lines in whose place there is no writing now
    instants: tuple[float, ...] = ()  # of each frame, as a share of the clip, if `timed` is needed

    def without(self, told: Instruction) -> "Observed":
        """Empty each frame whose whole reading is the instruction's phrase for "no text"."""
        frames = tuple(
            replace(frame, lines=()) if told.says_nothing(" ".join(frame.texts)) else frame
            for frame in self.frames
        )
        return replace(self, frames=frames)

    @property
    def lines(self) -> list[str]:
        """The lines of an image, or of a clip's middle frame."""
        return self.frames[len(self.frames) // 2].texts

    @property
    def text(self) -> str:
        """The `lines`, joined by spaces."""
        return joined(self.lines)


def _centre_within(polygon: Polygon, outer: Polygon) -> bool:
    """Whether the mean of a polygon's corners lies in the bounding box of `outer`."""
    for axis in (0, 1):
        centre = sum(point[axis] for point in polygon) / len(polygon)
        bounds = [point[axis] for point in outer]
        if not min(bounds) <= centre <= max(bounds):
            return False
    return True
