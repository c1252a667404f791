"""The text part of OneIG-Bench (Chang et al. 2025): three measures, and their product."""

from functools import partial

from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.metric import Counts, Metric
from glyphgate.metrics.words import common
from glyphgate.observe.observed import Needs, Observed
from glyphgate.sample import Sample
from glyphgate.scoring import qwen
from glyphgate.scoring.protocol import Protocol, Scored

_LIMITS = {"en": 100, "zh": 50}  # of the mean distance
_PARTS = ("oneig_ed", "oneig_cr", "oneig_wac", "oneig_limit")
_BLACK = "A black tile is left out of OneIG's own metrics, as its authors leave it"
_part = partial(Metric, fixed_denominator=False)  # since black tiles do not count


def combined(distance: float, exact: float, items: float, limit: float) -> float:
    """`oneig_score`, from the aggregates."""
    return 1 - min(distance, limit) / limit * (1 - exact) * (1 - items)


class OneIG(Protocol):
    """The authors' score, and the edit distance, completion rate and word accuracy behind it."""

    name = "oneig"
    metrics = (
        _part(name="oneig_score", tolerance=0.005, inputs=_PARTS, derive=combined),
        _part(name="oneig_ed", direction="lower", high=float("inf"), tolerance=0.5),
        _part(name="oneig_cr"),
        _part(name="oneig_wac", tolerance=0.005),
    )
    official = qwen.OFFICIAL
    Options = qwen.LanguageOptions
    options: qwen.LanguageOptions

    def needs(self, sample: Sample) -> Needs:
        long = len(sample.text.split()) > 60
        return Needs(instruction=qwen.instruction(256 if long else 128), jpeg=True)

    def score(self, sample: Sample, seen: Observed) -> Scored:
        if seen.black and sample.tile:
            return Scored(dict.fromkeys(_PARTS, (0, 0)), remarks=[_BLACK])
        return Scored(counts(" ".join(seen.lines), sample.text, self.options.of(sample)))


def counts(reading: str, target: str, lang: str) -> Counts:
    """The limit is a count too, so that a stored run has all that its score is made of."""
    read = _cleaned(reading.replace("addCriterion", "").replace(qwen.NOTHING, ""))
    wanted = _cleaned(target)
    distance = Levenshtein.distance(read, wanted)
    sides = (read, wanted) if qwen.HAN.search(wanted) else (read.split(), wanted.split())
    return {
        "oneig_ed": (distance, 1),
        "oneig_cr": (int(not distance), 1),
        "oneig_wac": (common(*sides), len(sides[1])),
        "oneig_limit": (_LIMITS[lang], 1),
    }


def _cleaned(text: str) -> str:
    kept = qwen.filtered(text)
    return ("" if qwen.HAN.search(kept) else " ").join(kept.split())


PROTOCOL = OneIG
