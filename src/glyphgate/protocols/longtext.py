"""LongText-Bench (Geng et al. 2025): the share of a long text's words or characters that appear."""

from glyphgate.metrics.metric import Counts, Metric
from glyphgate.metrics.words import common
from glyphgate.observe.observed import Needs, Observed
from glyphgate.sample import Sample
from glyphgate.scoring import qwen
from glyphgate.scoring.protocol import Protocol, Scored


class LongText(Protocol):
    """The authors' text score. Order and extra text cost nothing."""

    name = "longtext"
    metrics = (Metric(name="text_score", tolerance=0.005),)
    official = qwen.OFFICIAL
    Options = qwen.LanguageOptions
    options: qwen.LanguageOptions

    def needs(self, sample: Sample) -> Needs:
        return Needs(instruction=qwen.instruction(1024))

    def score(self, sample: Sample, seen: Observed) -> Scored:
        return Scored(counts(" ".join(seen.lines), sample.text, self.options.of(sample)))


def counts(reading: str, target: str, lang: str) -> Counts:
    """Count one image.

    The reader sometimes emits a stray `addCriterion`. It is kept, as in the published numbers.
    """
    read = _words_or_characters(reading.replace(qwen.NOTHING, ""), lang)
    wanted = _words_or_characters(target, lang)
    return {"text_score": (common(read, wanted), len(wanted))}


def _words_or_characters(text: str, lang: str) -> list[str]:
    kept = qwen.filtered(text)
    return kept.lower().split() if lang == "en" else list("".join(kept.split()))


PROTOCOL = LongText
