"""MARIO-Eval (Chen et al. 2023): keywords, matched exactly and in any order."""

from glyphgate.metrics.metric import Counts, Metric
from glyphgate.metrics.words import common
from glyphgate.observe.observed import Observed
from glyphgate.sample import Sample
from glyphgate.scoring.official import Official
from glyphgate.scoring.protocol import Protocol, Scored

_EPSILON = 1e-8  # the authors add this to avoid dividing by zero, so it affects every value


def harmonic(precision: float, recall: float) -> float:
    """Compute `mario_f1` from the mean precision and the mean recall."""
    return 2 * precision * recall / (precision + recall + _EPSILON)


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
    """Count one image. Every sample has the same weight, however many keywords it has."""
    read = sorted(reading.lower().split())
    wanted = sorted(target.lower().split())
    shared = common(read, wanted)
    return {
        "mario_precision": (shared / (len(read) + _EPSILON), 1),
        "mario_recall": (shared / (len(wanted) + _EPSILON), 1),
        "mario_acc": (int("".join(read) == "".join(wanted)), 1),
    }


PROTOCOL = Mario
