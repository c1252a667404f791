"""TextAtlasEval (Wang et al. 2025): dense text in images, read whole and matched by words."""

from dataclasses import replace

from pydantic import Field

from glyphgate.metrics.characters import cer, plain_spaces, unspaced
from glyphgate.metrics.metric import Counts, Metric, percentage
from glyphgate.metrics.words import exact_matches, match_words
from glyphgate.observe.observed import Observed
from glyphgate.sample import Sample
from glyphgate.scoring.official import paddle
from glyphgate.scoring.protocol import Protocol, Scored

_UNSPACED_REMARK = "Word metrics mean little for text without spaces, so go by spelling"
_READER = paddle("2.9.1", "PaddleOCR 2.9.1")


class TextAtlas(Protocol):
    """The authors' word accuracy, F1, CER and CLIP score."""

    name = "textatlas"
    metrics = (
        percentage("word_acc"),
        percentage("word_precision", fixed_denominator=False, zero_beside="word_acc"),
        percentage("word_f1", fixed_denominator=False),
        percentage("word_acc_exact"),
        percentage("word_acc_mean"),
        percentage("word_f1_mean"),
        Metric(name="cer", direction="lower", tolerance=0.005),
        Metric(name="clip_score", low=-1, tolerance=0.003, family="clip", against="prompt"),
    )

    official = replace(
        _READER,
        settings={**_READER.settings, "clip_truncation": "paper", "fid_variant": "torchvision"},
        signature={
            "text": {**_READER.signature["text"], "word_similarity": "80"},
            "clip": {"model": "ViT-B-32-quickgelu", "text": "prompt", "truncation": "paper"},
            "fid": {"model": "inception-torchvision"},
        },
    )

    class Options(Protocol.Options):
        """`word_similarity` is the indel ratio, times 100, from which two words match."""

        word_similarity: int = Field(80, ge=1, le=100)

    options: Options

    def score(self, sample: Sample, seen: Observed) -> Scored:
        counts = text_counts(plain_spaces(seen.text), sample.text, self.options.word_similarity)
        remarks = [_UNSPACED_REMARK] if unspaced(sample.text) else []
        return Scored(counts, remarks=remarks)


def text_counts(reading: str, target: str, similarity: int = 80) -> Counts:
    """Count the word metrics and the CER of one image."""
    words = match_words(reading, target, similarity)
    total_words = words.read + words.target
    nothing = (0, 0)
    return {
        "word_acc": (words.matched, words.target),
        "word_precision": (words.matched, words.read),
        # The harmonic mean of the two above, written as one ratio.
        "word_f1": (2 * words.matched, total_words),
        "word_acc_exact": (exact_matches(reading, target), words.target),
        "word_acc_mean": (words.matched / words.target, 1) if words.target else nothing,
        "word_f1_mean": (2 * words.matched / total_words, 1) if words.target else nothing,
        "cer": (cer(reading, target), 1) if target else nothing,
    }


PROTOCOL = TextAtlas
