"""What a protocol is: what to look at in an output, and how to count what was seen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from glyphgate.metrics.common import COMMON, DISTANCES, LEGIBILITY
from glyphgate.metrics.metric import Catalog, Counts, Metric
from glyphgate.observe.observed import Needs, Observed
from glyphgate.sample import Sample
from glyphgate.scoring.expected import Expected
from glyphgate.scoring.official import Official
from glyphgate.scoring.score import LineScore, SourceScore


@dataclass(frozen=True)
class Scored:
    """The result of `Protocol.score` for one sample."""

    counts: Counts  # a numerator and a denominator for each metric; (0, 0) counts nothing
    reading: str | None = None  # the text that was scored, if it is not just the lines joined
    lines: Sequence[LineScore] = ()  # each requested line, frame by frame
    remarks: Sequence[str] = ()  # each becomes one note in the report, with the samples' ids
    # For each sampled frame, the target of the common metrics, if that is not the sample's text.
    expected: Sequence[Expected] = ()
    source: SourceScore | None = None
    left_out: str | None = None  # why the sample cannot count; the verdict gives their number
    # What the sample has that was not judged, such as "small print". The verdict counts these too.
    unjudged: Sequence[str] = ()


class Protocol(ABC):
    """A way to score text. Thresholds, baselines, shards and the page work with any protocol.

    glyphgate adds `spelling`, `extra_text`, `verbatim`, `gibberish`, `legibility` and the distances
    between sets, so a protocol need not count those.
    """

    name: ClassVar[str]
    version: ClassVar[str] = "1"  # raise it when a count can change
    metrics: ClassVar[Sequence[Metric]]  # the first is the primary one
    official: ClassVar[Official | None] = None  # how its published numbers were read

    class Options(BaseModel):
        """Subclass this with the protocol's settings. They enter the signature."""

        model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, options: Options | None = None) -> None:
        self.options = options or self.Options()

    @property
    def primary(self) -> str:
        """The name of the metric that the protocol's authors report first."""
        return self.metrics[0].name

    @cached_property
    def catalog(self) -> Catalog:
        """The protocol's own metrics and those that all protocols have, by name."""
        distances = (metric for pair in DISTANCES.values() for metric in pair)
        essential = (metric for metric in self.metrics if metric.essential)
        ordered = (*essential, *COMMON, *self.metrics, LEGIBILITY, *distances)
        return {metric.name: metric for metric in ordered}

    def needs(self, sample: Sample) -> Needs:
        """Return what must be read in the sample's output, such as which frames and regions."""
        return Needs()

    def check(self, sample: Sample) -> None:  # noqa: B027 - overriding it is optional
        """Raise `GlyphgateError` if a sample cannot be scored. It is called before any work."""

    @abstractmethod
    def score(self, sample: Sample, seen: Observed) -> Scored:
        """Count the metrics of one sample, given what was read in its output.

        The same arguments must always give the same counts.
        """
