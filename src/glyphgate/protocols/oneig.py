"""The text part of OneIG-Bench (Chang et al. 2025): three measures, and their product."""

from functools import partial

from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.metric import Counts, Metric
from glyphgate.metrics.words import common
from glyphgate.observe.observed import Needs, Observed
from glyphgate.sample import Sample
from glyphgate.scoring import qwen
from glyphgate.scoring.protocol import Protocol, Scored

_LIMITS = {"en": 100, "zh": 50}  # the score caps the mean edit distance at this value
_PARTS = ("oneig_ed", "oneig_cr", "oneig_wac", "oneig_limit")
_BLACK_TILE_REMARK = "A black tile is left out of OneIG's own metrics, as its authors leave it"
_metric = partial(Metric, fixed_denominator=False)  # not fixed, as black tiles are left out


def combined(distance: float, completion_rate: float, word_accuracy: float, limit: float) -> float:
    """Compute `oneig_score` from the pooled edit distance, completion rate and word accuracy."""
    return 1 - min(distance, limit) / limit * (1 - completion_rate) * (1 - word_accuracy)


class OneIG(Protocol):
    """The authors' score, and the edit distance, completion rate and word accuracy behind it."""

    name = "oneig"
    metrics = (
        _metric(name="oneig_score", tolerance=0.005, inputs=_PARTS, derive=combined),
        _metric(name="oneig_ed", direction="lower", high=float("inf"), tolerance=0.5),
        _metric(name="oneig_cr"),
        _metric(name="oneig_wac", tolerance=0.005),
    )
    official = qwen.OFFICIAL
    Options = qwen.LanguageOptions
    options: qwen.LanguageOptions

    def needs(self, sample: Sample) -> Needs:
        long = len(sample.text.split()) > 60
        return Needs(instruction=qwen.instruction(256 if long else 128), jpeg=True)

    def score(self, sample: Sample, seen: Observed) -> Scored:
        if seen.black and sample.tile:
            return Scored(dict.fromkeys(_PARTS, (0, 0)), remarks=[_BLACK_TILE_REMARK])
        return Scored(counts(" ".join(seen.lines), sample.text, self.options.of(sample)))


def counts(reading: str, target: str, lang: str) -> Counts:
    """Count one image. The limit is stored as a count too, so a stored run can give its score."""
    read = _cleaned(reading.replace("addCriterion", "").replace(qwen.NOTHING, ""))
    wanted = _cleaned(target)
    distance = Levenshtein.distance(read, wanted)
    if qwen.HAN.search(wanted):
        read_units, wanted_units = list(read), list(wanted)
    else:
        read_units, wanted_units = read.split(), wanted.split()
    return {
        "oneig_ed": (distance, 1),
        "oneig_cr": (int(distance == 0), 1),
        "oneig_wac": (common(read_units, wanted_units), len(wanted_units)),
        "oneig_limit": (_LIMITS[lang], 1),
    }


def _cleaned(text: str) -> str:
    kept = qwen.filtered(text)
    separator = "" if qwen.HAN.search(kept) else " "
    return separator.join(kept.split())


PROTOCOL = OneIG
