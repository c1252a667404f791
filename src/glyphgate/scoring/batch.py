"""Score several samples at once. Runs and `Evaluator` both batch in this way."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from glyphgate.networks.batch_queue import Pending, Ready
from glyphgate.sample import Sample
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Inputs, Measurement, Scorer

Result = TypeVar("Result")


class Failure(NamedTuple):
    """Why a sample has no score."""

    error: str


class Attempt(Protocol):
    """Runs one step of a sample's scoring. On an error it may return a `Failure`, or raise."""

    def __call__(self, sample: Sample, work: Callable[[], Result], /) -> Result | Failure: ...


def score_batch(
    scorer: Scorer,
    plan: Plan,
    samples: Sequence[Sample],
    obtain: Callable[[Sample], Inputs],
    attempt: Attempt,
) -> Iterator[Measurement]:
    """Yield a measurement for each sample, in order. A failed sample's score holds its error.

    All samples are started before any is finished. So their frames share the batches of a network,
    and their requests to a server are in flight together.
    """

    def start(sample: Sample) -> Pending[Measurement]:
        return scorer.start(plan, sample, obtain(sample))

    started = [attempt(sample, partial(start, sample)) for sample in samples]
    for sample, pending in zip(samples, started, strict=True):
        if isinstance(pending, Ready):
            yield pending.result()
        elif isinstance(pending, Failure):
            yield failed(sample, pending.error)
        else:
            outcome = attempt(sample, pending.result)
            yield failed(sample, outcome.error) if isinstance(outcome, Failure) else outcome


def failed(sample: Sample, error: str) -> Measurement:
    """Return the measurement of a sample that could not be scored."""
    return Measurement(Score.of(sample).model_copy(update={"error": error}), {})
