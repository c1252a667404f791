"""CVTG-2K (Du et al. 2025): several short texts in one scene, each word sought among those read."""

from difflib import get_close_matches
from math import fsum

from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.metric import Counts, Metric
from glyphgate.observe.observed import Observed
from glyphgate.sample import Sample
from glyphgate.scoring.official import paddle
from glyphgate.scoring.protocol import Protocol, Scored


class Cvtg(Protocol):
    """The authors' word accuracy and NED. Extra text costs nothing in either."""

    name = "cvtg"
    metrics = (
        Metric(name="word_acc_cvtg", tolerance=0.005, zero_beside="extra_text"),
        Metric(name="ned_cvtg", tolerance=0.005, zero_beside="extra_text"),
    )
    official = paddle("2.10.0", "PaddleOCR 2.10.0")

    def score(self, sample: Sample, seen: Observed) -> Scored:
        return Scored(counts(seen.text, sample.text))


def counts(reading: str, target: str) -> Counts:
    """Count one image. Matching does not use up a read word, so it can match every repeat of it."""
    read = set(reading.lower().split()) or {""}
    wanted = target.lower().split()
    similarity = {word: _best_similarity(word, read) for word in set(wanted)}
    return {
        "word_acc_cvtg": (sum(word in read for word in wanted), len(wanted)),
        "ned_cvtg": (fsum(similarity[word] for word in wanted), len(wanted)),
    }


def _best_similarity(word: str, read: set[str]) -> float:
    """Return 1 minus the normalised edit distance from `word` to the closest word that was read.

    The authors choose the closest word by difflib's ratio, and not by the edit distance.
    """
    closest = word if word in read else get_close_matches(word, read, n=1, cutoff=0)[0]
    return 1 - Levenshtein.distance(word, closest) / (max(len(word), len(closest)) + 1e-5)


PROTOCOL = Cvtg
