"""Flow-GRPO's OCR reward (Liu et al. 2025).

The reward is 1 if the reading contains the target. Otherwise it falls with their edit distance.
"""

from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.metric import Metric
from glyphgate.observe.observed import Observed
from glyphgate.sample import Sample
from glyphgate.scoring.official import paddle
from glyphgate.scoring.protocol import Protocol, Scored


class FlowGrpo(Protocol):
    """The reward, whose mean papers report as OCR accuracy."""

    name = "flow-grpo"
    metrics = (Metric(name="ocr_reward", tolerance=0.005),)
    official = paddle("2.9.1", "PaddleOCR 2.9.1", angle=False, colours="rgb")

    def score(self, sample: Sample, seen: Observed) -> Scored:
        value = reward(seen.lines, sample.texts)
        return Scored({"ocr_reward": (0, 0) if value is None else (value, 1)})


def reward(reading: Iterable[str], target: Iterable[str]) -> float | None:
    """Return the reward for two lists of lines, or None if the target is empty."""
    read, wanted = _joined(reading), _joined(target)
    if not wanted:
        return None
    distance = 0 if wanted in read else Levenshtein.distance(read, wanted)
    return 1 - min(distance, len(wanted)) / len(wanted)


def _joined(lines: Iterable[str]) -> str:
    """Join lines in lower case, without spaces. The authors keep other white space, as do we."""
    return "".join(part for line in lines for part in line.splitlines()).replace(" ", "").lower()


PROTOCOL = FlowGrpo
