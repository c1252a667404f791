"""The aggregate of a run. It is also `report.json`."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.metrics.catalog import METRICS
from glyphgate.scoring.score import Tally


class Side(BaseModel):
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
        if name not in self.metrics:
            reasons = vars(self).get("not_measured", {})
            why = reasons.get(name, "it was not asked for, or nothing here counts towards it")
            raise GlyphgateError(f"{name} was not measured: {why}")
        return self.metrics[name]

    def __repr__(self) -> str:
        # With its metrics, or a plain syrupy `snapshot` of it would pass whatever they were.
        metrics = " ".join(f"{name}={value:.6g}" for name, value in self.metrics.items())
        return f"<report on {self.samples} samples: {metrics}>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...

    else:

        def __getattr__(self, name):
            if name.startswith("_"):
                return super().__getattr__(name)
            if name not in METRICS:
                raise AttributeError(unknown("metric", name, self.metrics))
            return self.value(name)


class Report(Summary):
    format: Literal[1] = 1
    glyphgate: str  # the release that wrote it
    suite: str
    protocol: str
    signature: dict[str, Any]
    complete: bool  # every sample of the suite has a score
    incomplete: str | None = None  # why not
    errors: int = 0
    subsets: dict[str, Summary] = {}
    not_measured: dict[str, str] = {}
    prompts_cut: int = 0
    notes: list[str] = []
    devices: dict[str, list[str]] = {}
    generator: dict[str, str] | None = None
    shard: tuple[int, int] | None = None
    tallies: list[Tally] = []  # in the run folder, `samples.jsonl` holds these

    def part(self, subset: str | None) -> Summary:
        return self if subset is None else self.subsets[subset]
