"""MARIO-Eval (Chen et al. 2023): keywords, matched exactly and in any order."""

from glyphgate.metrics.metric import Counts, Metric
from glyphgate.metrics.words import common
from glyphgate.observe.observed import Observed
from glyphgate.sample import Sample
from glyphgate.scoring.official import Official
from glyphgate.scoring.protocol import Protocol, Scored

_TINY = 1e-8  # the authors' guard against dividing by zero, which stays in every value


def harmonic(precision: float, recall: float) -> float:
    """`mario_f1`, from the two means."""
    return 2 * precision * recall / (precision + recall + _TINY)


class Mario(Protocol):
    """The authors' F-measure, precision, recall and accuracy."""

    name = "mario"
    metrics = (
        Metric(
            name="mario_f1",
            tolerance=0.005,
            inputs=("mario_precision", "mario_recall"),
            derive=harmonic,
        ),
        Metric(name="mario_precision", tolerance=0.005),
        Metric(name="mario_recall", tolerance=0.005),
        Metric(name="mario_acc"),
    )
    official = Official(reader="a cloud OCR or MaskTextSpotterV3")

    def score(self, sample: Sample, seen: Observed) -> Scored:
        return Scored(counts(seen.text, sample.text))


def counts(reading: str, target: str) -> Counts:
    """Each sample weighs 1."""
    read, wanted = (sorted(text.lower().split()) for text in (reading, target))
    shared = common(read, wanted)
    return {
        "mario_precision": (shared / (len(read) + _TINY), 1),
        "mario_recall": (shared / (len(wanted) + _TINY), 1),
        "mario_acc": (int("".join(read) == "".join(wanted)), 1),
    }


PROTOCOL = Mario
