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
        source = sample.extra.get("original_video")
        mask = sample.extra.get("mask_video")
        return Needs(
            frames="all",
            cutoff=0.3,
            source=Path(source) if source else None,
            mask=Path(mask) if mask else None,
        )

    def score(self, sample: Sample, seen: Observed) -> Scored:
        readings = [" ".join(frame.texts) for frame in seen.frames]
        counting = [True] * len(readings)
        if seen.source is not None:
            source_text = sample.extra.get("source_text")
            if not isinstance(source_text, str):
                raise GlyphgateError("it has a source clip, and so needs a source_text")
            source = [" ".join(frame.texts) for frame in seen.source]
            counting = [similarity >= 0.5 for similarity in similarities(source, source_text)]
        scores = similarities(readings, sample.text)
        frame_readings = [
            FrameReading(frame=frame.number, reading=reading, polygon=None, right=score == 1)
            for frame, reading, score in zip(seen.frames, readings, scores, strict=True)
        ]
        line = LineScore.of(sample.text, frame_readings)
        return Scored(counts(readings, sample.text, counting), lines=[line])


def counts(frames: Sequence[str], target: str, counting: Sequence[bool]) -> Counts:
    """Count one clip, from the reading of each frame.

    A frame counts only if `counting` is true for it, which means that the source clip shows its
    text there. If the two sequences differ in length, the longer one is cut.
    """
    counted = [number for number, shown in enumerate(counting[: len(frames)]) if shown]
    scores = similarities([frames[number] for number in counted], target)
    steady = [
        _normalised(frames[a]) == _normalised(frames[b]) for a, b in pairwise(counted) if b == a + 1
    ]
    per_frame: dict[str, Sequence[float]] = {
        "seq_acc": [score == 1 for score in scores],
        "char_acc": scores,
        "tts": steady,
    }
    return {name: (fmean(values), 1) if values else (0, 0) for name, values in per_frame.items()}


def similarities(readings: Sequence[str], text: str) -> list[float]:
    """Return, for each reading, the similarity (0 to 1) of its closest substring to `text`."""
    wanted = _normalised(text)
    distance = cache(lambda reading: substring_distance(wanted, _normalised(reading)))
    return [1 - distance(reading) / max(len(wanted), 1) for reading in readings]


def _normalised(text: str) -> str:
    return "".join(c for c in normalize("NFKC", text).upper() if category(c)[0] in "LN")


PROTOCOL = ViTeX
