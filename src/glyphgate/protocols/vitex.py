"""The text metrics of ViTeX-Bench (Chen et al. 2026): text edited into a clip, in every frame."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from unicodedata import category, normalize

from glyphgate.errors import GlyphgateError
from glyphgate.metrics.characters import substring_distance
from glyphgate.metrics.metric import Counts, Metric
from glyphgate.observe.observed import Needs, Observed
from glyphgate.sample import Sample
from glyphgate.scoring.official import paddle
from glyphgate.scoring.protocol import Protocol, Scored
from glyphgate.scoring.score import FrameReading, LineScore

# Which frames count depends on the source's reading and on the output's length.
_metric = partial(
    Metric, fixed_denominator=False, unmeasured="no source clip could be read in enough frames"
)


class ViTeX(Protocol):
    """The authors' sequence and character accuracy, and their temporal stability."""

    name = "vitex"
    metrics = (
        _metric(name="seq_acc"),
        _metric(name="char_acc", tolerance=0.005),
        _metric(name="tts"),
    )
    official = paddle("3.*", "PP-OCRv5", "*", ocr_version="PP-OCRv5", angle=True, documents=True)

    def needs(self, sample: Sample) -> Needs:
        source, mask = (sample.extra.get(name) for name in ("original_video", "mask_video"))
        return Needs(
            frames="all",
            cutoff=0.3,
            source=Path(source) if source else None,
            mask=Path(mask) if mask else None,
        )

    def score(self, sample: Sample, seen: Observed) -> Scored:
        frames = [" ".join(frame.texts) for frame in seen.frames]
        counting = [True] * len(frames)
        if seen.source is not None:
            if not isinstance(before := sample.extra.get("source_text"), str):
                raise GlyphgateError("it has a source clip, and so needs a source_text")
            source = [" ".join(frame.texts) for frame in seen.source]
            counting = [found >= 0.5 for found in similarities(source, before)]
        each = [
            FrameReading(frame=frame.number, reading=text, polygon=None, right=found == 1)
            for frame, text, found in zip(
                seen.frames, frames, similarities(frames, sample.text), strict=True
            )
        ]
        line = LineScore.of(sample.text, each)
        return Scored(counts(frames, sample.text, counting), lines=[line])


def counts(frames: Sequence[str], target: str, counting: Sequence[bool]) -> Counts:
    """`counting` says in which frames the source shows its text. The shorter of the two decides."""
    counted = [n for n, counts in enumerate(counting[: len(frames)]) if counts]
    found = similarities([frames[n] for n in counted], target)
    steady = [
        _normalised(frames[a]) == _normalised(frames[b]) for a, b in pairwise(counted) if b == a + 1
    ]
    means: dict[str, Sequence[float]] = {
        "seq_acc": [one == 1 for one in found],
        "char_acc": found,
        "tts": steady,
    }
    return {name: (fmean(own), 1) if own else (0, 0) for name, own in means.items()}


def similarities(readings: Sequence[str], text: str) -> list[float]:
    """Of a text to the part of each reading that is most like it."""
    wanted = _normalised(text)
    distance = cache(lambda reading: substring_distance(wanted, _normalised(reading)))
    return [1 - distance(reading) / max(len(wanted), 1) for reading in readings]


def _normalised(text: str) -> str:
    return "".join(c for c in normalize("NFKC", text).upper() if category(c)[0] in "LN")


PROTOCOL = ViTeX
