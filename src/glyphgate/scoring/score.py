"""One sample's score. It is also a line of `samples.jsonl`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel, Field

from glyphgate.errors import GlyphgateError, UnmeasuredError, describe_unknown
from glyphgate.metrics.alignment import Marks
from glyphgate.metrics.diagnosis import Units
from glyphgate.metrics.metric import Counts
from glyphgate.metrics.units import Span
from glyphgate.sample import Sample, Tile
from glyphgate.scoring.tally import Tally
from glyphgate.scoring.word import Corners, Words

_EXCERPT = 300  # characters of a reading that a baseline keeps
# No other JSON has such spacing, so this is never a key of a nested object, or a reordered one.
_WORDS_KEY = b',  "words":'


class UndefinedError(GlyphgateError):
    """The sample gives this metric nothing to count, as with an empty target."""


class FrameReading(BaseModel):
    """A requested line, as it was read in one frame."""

    frame: int
    reading: str
    polygon: Corners | None
    right: bool


class LineScore(BaseModel):
    """A requested line, frame by frame."""

    text: str
    collapse: int | None  # the frame from which text that was right stays wrong
    frames: list[FrameReading]

    @classmethod
    def of(cls, text: str, frames: list[FrameReading]) -> Self:
        """Build a line's score, and work out from its frames where it collapses."""
        index = collapse([frame.right for frame in frames])
        collapse_frame = None if index is None else frames[index].frame
        return cls(text=text, collapse=collapse_frame, frames=frames)


def collapse(right: Sequence[bool]) -> int | None:
    """Return the index from which text that was right stays wrong, or None if there is none."""
    if right[-1] or not any(right):
        return None
    return max(index for index, is_right in enumerate(right) if is_right) + 1


def is_excerpt(reading: str) -> bool:
    """Whether a reading in a baseline is only the start of what was read."""
    return len(reading) > _EXCERPT


class Media(BaseModel):
    """An output's size, length, motion and preview."""

    size: tuple[int, int]
    length: int
    motion: float | None
    frozen: bool
    preview: str = Field(pattern=r"^[0-9a-f]{32}\.jpg$")  # a file in the run folder's `media`
    strip: list[int]  # the frames that the preview shows side by side


@dataclass(frozen=True)
class SourceWord:
    """A unit of the source, and what has become of it."""

    text: str
    read: str | None  # what the output has in its place
    kept: bool
    span: Span  # its place in the source's reading
    polygon: Corners | None  # in the source's pixels


class SourceFrame(BaseModel):
    """What was read in one frame of the source."""

    number: int
    output_frame: int  # the number of the frame that it was compared with
    reading: str
    lost: list[SourceWord]


class SourceScore(BaseModel):
    """The source of a sample, and the text that its output has lost."""

    frames: list[SourceFrame]
    heights: Units  # (kept, all) by the height of the words
    path: str | None = None
    media: Media | None = None


class Score(BaseModel):
    """What was read in one sample's output, and how it counts.

    Its metrics are attributes too: `score.cer` is `score.metrics["cer"]`.
    """

    id: str
    subset: str | None = None
    other_subsets: tuple[str, ...] = ()
    cluster: str | None = None
    digest: str | None = None  # of the sample, if it is known
    output_digest: str | None = None  # of the output that was scored, if it is known
    counts: Counts = Field(default_factory=dict)
    units: Units = Field(default_factory=dict)
    number: int = 0  # the sample's index in the suite, from 0
    metrics: dict[str, float] = Field(default_factory=dict)
    text: str
    reading: str | None = None
    worst: str | None = None  # a clip's reading in the frame that misses most
    # Frame by frame: the asked units in the target's order, and then the other read ones.
    words: Words = Field(default_factory=Words)
    # The number of each sampled frame, as in `words`, and its reading with a row for each line.
    frame_readings: list[tuple[int | None, str]] = Field(default_factory=list)
    misses: list[tuple[str, str, float]] = Field(default_factory=list)  # asked, read, how often
    # The stretches of `text`, and of the `shown` reading, that cost points.
    marks: Marks = Field(default_factory=lambda: ([], []))
    error: str | None = None
    remarks: list[str] = Field(default_factory=list)
    prompt: str | None = None
    prompt_cut: bool = False
    output: str | None = None
    tile: Tile | None = None  # the part of that file that was scored, if the file is a grid
    reference: str | None = None  # the digest of its real image
    media: Media | None = None
    source: SourceScore | None = None
    left_out: str | None = None  # why the sample counts towards no metric of text
    unjudged: list[str] = Field(default_factory=list)  # what else it has that counts for nothing
    detections: list[tuple[str, Corners]] = Field(default_factory=list)
    # Lines that were read, each with the indices of the characters that the reader was unsure of.
    doubtful: list[tuple[str, list[int]]] = Field(default_factory=list)
    lines: list[LineScore] = Field(default_factory=list)
    devices: dict[str, str] = Field(default_factory=dict)
    execution: str | None = None  # how the reader's networks ran on a GPU

    # A run fills these in: how the output was obtained, and what generated it.
    obtained: Literal["made", "reused", "found", "refused"] | None = None
    model: str | None = None  # identifies the generator
    epoch: str | None = None  # identifies the run, if nothing identifies the generator
    # Identifies the source files that the generator loaded.
    sources: str | None = Field(None, pattern="^[0-9a-f]{16}$")

    @classmethod
    def of(cls, sample: Sample) -> Self:
        """Return a score for the sample, with nothing counted yet."""
        return cls(
            id=sample.id,
            subset=sample.subset,
            other_subsets=sample.other_subsets,
            cluster=sample.cluster,
            digest=sample.digest,
            text=sample.text,
            prompt=sample.prompt,
            tile=sample.tile,
        )

    @classmethod
    def from_json(cls, line: bytes) -> Self:
        """Parse what `to_json` has written, or any other JSON of a score."""
        start = line.find(_WORDS_KEY)
        if start < 0 or not line[-4:].rstrip().endswith(b"]}"):
            return cls.model_validate_json(line)
        score = cls.model_validate_json(line[:start] + b"}")
        score.words = Words(line[start + len(_WORDS_KEY) : line.rindex(b"}")])
        return score

    def to_json(self) -> bytes:
        """Return the score as one line of JSON. Its words come last, and are not parsed."""
        fields = self.__pydantic_serializer__.to_json(self, exclude={"words"})
        return b"".join([fields[:-1], _WORDS_KEY, self.words.json, b"}"])

    def tally(self) -> Tally:
        """Return the part of the score that reports and baselines keep."""
        kept = {name: getattr(self, name) for name in Tally.__slots__}
        reading = self.shown
        if reading and len(reading) > _EXCERPT:
            reading = f"{reading[:_EXCERPT]} ..."
        kept["reading"] = reading
        return Tally(**kept)

    @property
    def subsets(self) -> tuple[str | None, ...]:
        """All the subsets that the sample belongs to. The first is `subset`, which may be None."""
        return self.subset, *self.other_subsets

    @property
    def previews(self) -> list[str]:
        """The names of the pictures that the report page shows for the sample."""
        media = (self.media, self.source.media if self.source else None)
        return [each.preview for each in media if each]

    @property
    def shown(self) -> str | None:
        """The reading to show for the sample. For a clip, it is that of the worst frame."""
        return self.reading if self.worst is None else self.worst.replace("\n", " ")

    def __repr__(self) -> str:
        return f"<score of {self.id}>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...

    else:

        def __getattr__(self, name):
            if name.startswith("_"):
                return super().__getattr__(name)
            if name in self.metrics:
                return self.metrics[name]
            if name in self.counts:
                raise UndefinedError(f"{self.id} has nothing to count for {name}")
            raise UnmeasuredError(
                f"{name} was not measured for {self.id}: "
                f"{describe_unknown('metric', name, self.metrics)}"
            )
