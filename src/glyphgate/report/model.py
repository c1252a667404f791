"""The aggregate of a run. It is also `report.json`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, InstanceOf

from glyphgate.errors import UnmeasuredError, unknown
from glyphgate.formats.upgrade import RUN_FORMAT
from glyphgate.metrics.metric import Catalog, pool, values
from glyphgate.report.breakdown import Breakdown
from glyphgate.scoring.definition import ScoreDefinition
from glyphgate.scoring.tally import Tally

UNLABELLED = "(no subset)"  # where some samples have a subset, the others count as this one


class Side(BaseModel):
    """The size of a set behind a distance."""

    clips: int
    frames: int


class Summary(BaseModel):
    """Metrics over some samples. They are attributes too: `summary.word_acc`."""

    samples: int
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]] = {}  # 95%
    sets: dict[str, Side] = {}  # the sizes behind the distances: `generated` and `reference`
    motion: float | None = None

    def value(self, name: str) -> float:
        """A metric, or an error that says why it was not measured."""
        if name in self.metrics:
            return self.metrics[name]
        fields = vars(self)
        if name not in fields.get("catalog", [name]):
            raise UnmeasuredError(unknown("metric", name, self.metrics))
        otherwise = "it was not asked for, or nothing here counts towards it"
        why = fields.get("not_measured", {}).get(name, otherwise)
        raise UnmeasuredError(f"{name} was not measured: {why}")

    def __repr__(self) -> str:
        # With its metrics, or a plain syrupy `snapshot` of it would pass whatever they were.
        metrics = " ".join(f"{name}={value:.6g}" for name, value in self.metrics.items())
        return f"<report on {self.samples} samples: {metrics}>"

    __str__ = __repr__

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...

    else:

        def __getattr__(self, name):
            return super().__getattr__(name) if name.startswith("_") else self.value(name)


class Report(ScoreDefinition, Summary):
    """The metrics over all samples and in each subset, and how they were measured."""

    format: int = RUN_FORMAT
    glyphgate: str  # the release that wrote it
    suite: str
    protocol: str
    complete: bool  # every sample of the suite has a score
    incomplete: str | None = None  # why not
    errors: int = 0
    subsets: dict[str, Summary] = {}
    breakdown: Breakdown | None = None
    not_measured: dict[str, str] = {}
    comparable: bool | None = None  # with the benchmark's published numbers
    differences: list[str] = []  # why not
    prompts_cut: int = 0
    notes: list[str] = []
    devices: dict[str, list[str]] = {}
    runtime: str = ""  # that the reader ran on
    execution: dict[str, int] = {}  # how its networks ran on a GPU, and for how many samples
    # In the run folder, `samples.jsonl` holds these.
    tallies: list[InstanceOf[Tally]] = Field(default_factory=list, exclude=True)

    # A run fills these in.
    label: str | None = None
    generator: dict[str, str] | None = None
    outputs: dict[str, int] = {}  # how many were `made`, `reused` and `found`
    left_out: dict[str, int] = {}  # samples of the list that an option left out, by that option
    shard: tuple[int, int] | None = None

    @property
    def measured(self) -> Catalog:
        """The descriptions of the metrics that have a value."""
        return {name: self.catalog[name] for name in self.metrics}

    @property
    def groups(self) -> list[str]:
        """What `*.METRIC` stands for."""
        return groups_of(tally.subsets for tally in self.tallies)

    def part(self, subset: str | None) -> Summary:
        """A subset's summary; with None, the whole report."""
        if subset == UNLABELLED and subset not in self.subsets:
            own = [tally.counts for tally in self.tallies if tally.subset is None]
            return Summary(samples=len(own), metrics=values(self.measured, pool(own)))
        return self if subset is None else self.subsets[subset]


def groups_of(memberships: Iterable[Iterable[str | None]]) -> list[str]:
    """The labels that cover the samples with none left over; none, if no sample has a subset."""
    subsets = {label for own in memberships for label in own}
    labels = sorted(filter(None, subsets))
    return labels + [UNLABELLED] * bool(labels and None in subsets)
