"""The aggregate of a run. It is also `report.json`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, InstanceOf

from glyphgate.errors import UnmeasuredError, describe_unknown
from glyphgate.formats.upgrade import RUN_FORMAT
from glyphgate.metrics.metric import Catalog, pool, values
from glyphgate.report.breakdown import Breakdown
from glyphgate.report.skipped import Skipped
from glyphgate.scoring.definition import ScoreDefinition
from glyphgate.scoring.tally import Tally

UNLABELLED = "(no subset)"  # where some samples have a subset, the others count as this one


class Side(BaseModel):
    """The size of one of the two sets that a distance compares."""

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
        """Return a metric's value, or raise an error that says why it was not measured."""
        if name in self.metrics:
            return self.metrics[name]
        fields = vars(self)  # only a whole `Report` has `catalog` and `not_measured`
        if "catalog" in fields and name not in fields["catalog"]:
            raise UnmeasuredError(describe_unknown("metric", name, self.metrics))
        default_reason = "it was not asked for, or nothing here counts towards it"
        why = fields.get("not_measured", {}).get(name, default_reason)
        raise UnmeasuredError(f"{name} was not measured: {why}")

    def __repr__(self) -> str:
        # Without the metrics here, a plain syrupy `snapshot` would pass whatever their values.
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
    flawless: int | None = None  # samples with all lines as written, and no gibberish
    subsets: dict[str, Summary] = {}
    breakdown: Breakdown | None = None
    not_measured: dict[str, str] = {}
    comparable: bool | None = None  # with the benchmark's published numbers
    differences: list[str] = []  # why not
    prompts_cut: int = 0
    uncounted: dict[str, int] = {}  # samples that were read, but count for nothing, by the reason
    unjudged: dict[str, int] = {}  # samples that count, by what they have that was not judged
    notes: list[str] = []
    devices: dict[str, list[str]] = {}
    runtime: str = ""  # the runtime that the reader used
    execution: dict[str, int] = {}  # how its networks ran on a GPU, and for how many samples
    # In the run folder, `samples.jsonl` holds these.
    tallies: list[InstanceOf[Tally]] = Field(default_factory=list, exclude=True)

    # A run fills these in.
    label: str | None = None
    generator: dict[str, str] | None = None
    outputs: dict[str, int] = {}  # how many were `made`, `reused` and `found`
    left_out: dict[str, int] = {}  # samples of the list that an option left out, by that option
    skipped: list[Skipped] = []  # the files of a folder that are no samples
    shard: tuple[int, int] | None = None

    @property
    def measured(self) -> Catalog:
        """The descriptions of the metrics that have a value."""
        return {name: self.catalog[name] for name in self.metrics}

    @property
    def groups(self) -> list[str]:
        """The names of the subsets that `*.METRIC` applies to."""
        return groups_of(tally.subsets for tally in self.tallies)

    def part(self, subset: str | None) -> Summary:
        """Return a subset's summary, or the whole report if `subset` is None."""
        if subset == UNLABELLED and subset not in self.subsets:
            counts = [tally.counts for tally in self.tallies if tally.subset is None]
            return Summary(samples=len(counts), metrics=values(self.measured, pool(counts)))
        return self if subset is None else self.subsets[subset]


def groups_of(memberships: Iterable[Iterable[str | None]]) -> list[str]:
    """Return the sorted names of all subsets, given the subsets of each sample.

    If only some samples have a subset, `UNLABELLED` is added for the others.
    """
    subsets = {label for membership in memberships for label in membership}
    labels = sorted(filter(None, subsets))
    if labels and None in subsets:
        labels.append(UNLABELLED)
    return labels
