"""What a protocol may ask to see of an output, and what it is then shown."""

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

    frames: Sampling | None = None  # which frames of a clip; None refuses clips
    whole: bool = True  # find and read all text
    regions: tuple[Line, ...] = ()  # read one line at each of these positions
    follow: bool = False  # carry the regions along with moving text
    cutoff: float | None = None  # the confidence under which a line is no text; else the reader's
    instruction: Instruction = field(default_factory=Instruction)
    jpeg: bool = False  # read the picture as it is after being saved as a JPEG
    mask: Path | None = None  # a clip whose bright part says where to read each frame
    source: Path | None = None  # the clip that was edited, which is then read in the same way


@dataclass(frozen=True)
class FrameText:
    """The text of one sampled frame."""

    number: int  # in the whole clip, from 0
    lines: tuple[TextLine, ...] | None = None  # in reading order; None if only regions were read
    crops: tuple[TextLine, ...] = ()  # one for each region
    unread: tuple[TextLine, ...] = ()  # writing that was found beside those, and cannot be read

    def above(self, cutoff: float, crop_cutoff: float) -> "FrameText":
        """Without the lines that the reader was too unsure of."""
        lines = self.lines and tuple(one for one in self.lines if one.text and one.reaches(cutoff))
        crops = (
            crop if crop.reaches(crop_cutoff) else TextLine("", crop.polygon) for crop in self.crops
        )
        unread = (line for line in self.beside_crops if line.unread)
        return FrameText(self.number, lines, tuple(crops), tuple(unread))

    @property
    def beside_crops(self) -> list[TextLine]:
        """The lines outside all regions: text inside one is already that region's."""
        outlines = [crop.polygon for crop in self.crops if crop.polygon]
        return [
            line
            for line in self.lines or ()
            if not (line.polygon and any(_within(line.polygon, outer) for outer in outlines))
        ]

    @property
    def read(self) -> list[TextLine]:
        """Everything that was read, each line once."""
        return [line for line in (*self.crops, *self.beside_crops) if line.text]

    @property
    def texts(self) -> list[str]:
        """The same, as strings."""
        return [line.text for line in self.read]


@dataclass(frozen=True)
class Observed:
    """The text of an output: one frame for an image, and each sampled frame for a clip."""

    frames: tuple[FrameText, ...]
    source: tuple[FrameText, ...] | None = None  # the frames of the clip that was edited
    black: bool = False  # whether every pixel is

    def without(self, told: Instruction) -> "Observed":
        """Frames in which the reader only said that there is no text become empty."""
        frames = (
            replace(frame, lines=()) if told.says_nothing(" ".join(frame.texts)) else frame
            for frame in self.frames
        )
        return replace(self, frames=tuple(frames))

    @property
    def lines(self) -> list[str]:
        """The lines of an image, or of a clip's middle frame."""
        return self.frames[len(self.frames) // 2].texts

    @property
    def text(self) -> str:
        """Those lines, joined by spaces."""
        return joined(self.lines)


def _within(polygon: Polygon, outer: Polygon) -> bool:
    axes = zip(zip(*polygon, strict=True), zip(*outer, strict=True), strict=True)
    return all(min(bounds) <= sum(own) / len(own) <= max(bounds) for own, bounds in axes)
