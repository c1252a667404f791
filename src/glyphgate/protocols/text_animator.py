"""Text-Animator (Liu et al. 2024): lines of text in video, each compared whole in every frame."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise
from math import fsum
from typing import Annotated, Literal
from unicodedata import category

from pydantic import AfterValidator

from glyphgate.metrics.characters import composed, ned, plain_spaces
from glyphgate.metrics.metric import Counts, Metric, pool
from glyphgate.observe.observed import FrameText, Needs, Observed
from glyphgate.options.types import CommaSeparated, Sampling
from glyphgate.read.lines import TextLine
from glyphgate.sample import Line, Sample
from glyphgate.scoring.assign import assign
from glyphgate.scoring.protocol import Protocol, Scored
from glyphgate.scoring.score import FrameReading, LineScore

_temporal = partial(Metric, unmeasured="it needs two frames or more")


class TextAnimator(Protocol):
    """The paper's Sen. Acc, NED and similarities, and our measures of stability."""

    name = "text-animator"
    metrics = (
        Metric(name="sen_acc"),
        Metric(name="ned", tolerance=0.005),
        _temporal(name="sen_acc_held", tolerance=0.02),
        _temporal(name="text_stability", tolerance=0.005),
        Metric(name="prompt_sim", low=-1, tolerance=0.003, family="clip", against="prompt"),
        _temporal(name="frame_sim", low=-1, tolerance=0.003, family="clip", against="next frame"),
        _temporal(
            name="frame_sim_dino", low=-1, tolerance=0.003, family="dino", against="next frame"
        ),
    )

    class Options(Protocol.Options):
        """Which frames are read, what a comparison ignores, and whether positions move."""

        frames: Sampling = 16
        fold: Annotated[
            list[Literal["case", "spaces", "punctuation"]],
            CommaSeparated,
            AfterValidator(lambda fold: sorted(set(fold))),
        ] = []
        follow: bool = False

    options: Options

    def needs(self, sample: Sample) -> Needs:
        lines = _requested(sample)
        placed = tuple(line for line in lines if line.positioned)
        return Needs(
            frames=self.options.frames,
            whole=not placed or len(placed) < len(lines),
            regions=placed,
            follow=self.options.follow,
        )

    def score(self, sample: Sample, seen: Observed) -> Scored:
        lines, fold = _requested(sample), self.options.fold
        targets = [folded(line.text, fold) for line in lines]
        by_line = list(zip(*(self._lines(f, lines, targets) for f in seen.frames), strict=True))
        readings = [[folded(found.text, fold) for found in frames] for frames in by_line]
        numbers = [frame.number for frame in seen.frames]
        scored = []
        for line, target, frames, read in zip(lines, targets, by_line, readings, strict=True):
            right = [reading == target for reading in read]
            each = [
                FrameReading.model_validate(
                    {"frame": n, "reading": found.text, "polygon": found.polygon, "right": good}
                )
                for n, found, good in zip(numbers, frames, right, strict=True)
            ]
            scored.append(LineScore.of(line.text, each))
        counts = clip_counts(readings, targets) or {"sen_acc": (0, 0), "ned": (0, 0)}
        return Scored(counts, " ".join(part.text for part in _parts(seen.lines)), scored)

    def _lines(self, frame: FrameText, lines: list[Line], targets: list[str]) -> list[TextLine]:
        """What was read for each requested line: in its crop, or else wherever it fits best."""
        cropped = [line.positioned and bool(frame.crops) for line in lines]
        free = [target for target, has in zip(targets, cropped, strict=True) if not has]
        found = [
            part
            for line in frame.beside_crops
            for part in ([line] if line.polygon else _parts([line.text]))
        ]
        chosen = assign(found, free, partial(folded, fold=self.options.fold)) if free else ()
        placed, assigned = iter(frame.crops), iter(chosen)
        return [next(placed if has else assigned) for has in cropped]


def _parts(texts: Sequence[str]) -> list[TextLine]:
    """Text without a position is one line for each line break."""
    lines = (plain_spaces(part).strip() for text in texts for part in text.splitlines())
    return [TextLine(line) for line in lines if line]


def _requested(sample: Sample) -> list[Line]:
    return [
        part
        for line in sample.lines
        for part in (
            [line]
            if line.positioned
            else [Line(text=text) for text in line.text.splitlines() if text.strip()]
        )
    ]


def folded(text: str, fold: Collection[str] = ()) -> str:
    """A line as it is compared: stripped, and without what `fold` names."""
    text = composed(text)
    if "case" in fold:
        text = text.casefold()
    if "punctuation" in fold:
        text = "".join(c for c in text if not category(c).startswith("P"))
    return "".join(text.split()) if "spaces" in fold else text.strip()


def line_counts(readings: Sequence[str], target: str) -> Counts:
    """Counts for one line, from its reading in each sampled frame. A line weighs 1."""
    right = [reading == target for reading in readings]
    counts: Counts = {
        "sen_acc": (sum(right) / len(right), 1),
        "ned": (fsum(ned(reading, target) for reading in readings) / len(readings), 1),
    }
    if len(readings) > 1:
        steps = [ned(a, b) if a or b else 0.0 for a, b in pairwise(readings)]
        counts["sen_acc_held"] = (int(all(right)), 1)
        counts["text_stability"] = (fsum(steps) / len(steps), 1)
    return counts


def clip_counts(readings: Sequence[Sequence[str]], targets: Sequence[str]) -> Counts:
    """Counts for all the lines of a clip."""
    return pool(map(line_counts, readings, targets))


PROTOCOL = TextAnimator
