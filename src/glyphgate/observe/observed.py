"""What a protocol may ask to see of an output, and what it is then shown."""

from dataclasses import dataclass, replace

from glyphgate.fields import Sampling
from glyphgate.metrics.characters import joined
from glyphgate.sample import Line

Polygon = tuple[tuple[float, float], ...]


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What to look at in one sample's output. By default, all the text of a still image."""

    frames: Sampling | None = None  # which frames of a clip; None refuses clips
    whole: bool = True  # find and read all text
    regions: tuple[Line, ...] = ()  # read one line at each of these positions
    follow: bool = False  # carry the regions along with moving text
    cutoff: float | None = None  # the confidence under which a line is no text; else the reader's


@dataclass(frozen=True)
class TextLine:
    """A line that was read. A reader that knows no positions or confidences leaves them out."""

    text: str
    polygon: Polygon | None = None  # four corners, clockwise from the text's top left
    confidence: float | None = None  # 0 to 1

    def reaches(self, cutoff: float) -> bool:
        return self.confidence is None or self.confidence >= cutoff


@dataclass(frozen=True)
class FrameText:
    """The text of one sampled frame."""

    number: int  # in the whole clip, from 0
    lines: tuple[TextLine, ...] | None = None  # in reading order; None if only regions were read
    crops: tuple[TextLine, ...] = ()  # one for each region

    def above(self, cutoff: float, crop_cutoff: float) -> "FrameText":
        """Without the lines that the reader was too unsure of."""
        lines = self.lines and tuple(line for line in self.lines if line.reaches(cutoff))
        crops = (
            crop if crop.reaches(crop_cutoff) else replace(crop, text="") for crop in self.crops
        )
        return FrameText(self.number, lines, tuple(crops))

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
    def texts(self) -> list[str]:
        """Everything that was read, each line once."""
        return [line.text for line in (*self.crops, *self.beside_crops) if line.text]


@dataclass(frozen=True)
class Observed:
    """The text of an output: one frame for an image, and each sampled frame for a clip."""

    frames: tuple[FrameText, ...]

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
