"""One sample's result. It is also a line of `samples.jsonl`."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.metrics.catalog import METRICS, Counts

Corners = list[tuple[int, int]]


class UndefinedError(GlyphgateError):
    """The sample gives this metric nothing to count, as with an empty target."""


class FrameReading(BaseModel):
    frame: int
    reading: str
    polygon: Corners | None
    right: bool


class LineScore(BaseModel):
    text: str
    collapse: int | None  # the frame from which text that was right stays wrong
    frames: list[FrameReading]


class Media(BaseModel):
    size: tuple[int, int]
    length: int
    motion: float | None
    frozen: bool
    preview: str = Field(pattern=r"^[0-9a-f]{32}\.jpg$")  # a file in the run folder's `media`
    strip: list[int]  # the frames that it shows, side by side


class Tally(BaseModel):
    """The part of a score that statistics need."""

    id: str
    subset: str | None = None
    cluster: str | None = None
    counts: Counts = {}


class Score(Tally):
    """A sample's metrics are attributes too: `score.cer` is `score.metrics["cer"]`."""

    number: int  # its place in the suite, from 0
    metrics: dict[str, float] = {}
    text: str
    reading: str | None = None
    error: str | None = None
    prompt: str | None = None
    prompt_cut: bool = False
    output: str | None = None
    model: str | None = None  # identifies the generator that made the output
    reference: str | None = None  # the digest of its real image
    media: Media | None = None
    detections: list[tuple[str, Corners]] = []
    lines: list[LineScore] = []
    devices: dict[str, str] = {}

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
            if name in METRICS:
                raise GlyphgateError(
                    f"{name} was not measured for {self.id}; "
                    f"ask for it with metrics = {METRICS[name].family!r} to learn why"
                )
            raise AttributeError(unknown("metric", name, self.metrics))
