"""Text-Animator (Liu et al. 2024): lines of text in video, each compared whole in every frame."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import fsum
from typing import Annotated, Literal
from unicodedata import category

from pydantic import AfterValidator

from glyphgate.metrics.characters import composed, ned, plain_spaces
from glyphgate.metrics.matching import match_units
from glyphgate.metrics.metric import Counts, Metric, pool
from glyphgate.observe.observed import FrameText, Needs, Observed
from glyphgate.options.types import CommaSeparated, Sampling
from glyphgate.read.lines import TextLine
from glyphgate.sample import Line, Sample
from glyphgate.scoring.assign import assign
from glyphgate.scoring.expected import Expected
from glyphgate.scoring.protocol import Protocol, Scored
from glyphgate.scoring.score import FrameReading, LineScore
from glyphgate.scoring.timed import Due, due_lines, untimely_lines

_temporal_metric = partial(Metric, unmeasured="it needs two frames or more")


class TextAnimator(Protocol):
    """The paper's Sen. Acc, NED and similarities, and our measures of stability."""

    name = "text-animator"
    metrics = (
        Metric(name="sen_acc"),
        Metric(name="ned", tolerance=0.005),
        _temporal_metric(name="sen_acc_held", tolerance=0.02),
        _temporal_metric(name="text_stability", tolerance=0.005),
        Metric(name="prompt_sim", low=-1, tolerance=0.003, family="clip", against="prompt"),
        _temporal_metric(
            name="frame_sim", low=-1, tolerance=0.003, family="clip", against="next frame"
        ),
        _temporal_metric(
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
        lines = _requested_lines(sample)
        placed = tuple(line for line in lines if line.positioned)
        return Needs(
            frames=self.options.frames,
            whole=not placed or len(placed) < len(lines) or sample.is_timed,
            regions=placed,
            follow=self.options.follow,
            timed=sample.is_timed,
        )

    def score(self, sample: Sample, seen: Observed) -> Scored:
        fold = self.options.fold
        lines = _requested_lines(sample)
        targets = [folded(line.text, fold) for line in lines]
        due: Sequence[Due] = [tuple(range(len(lines)))] * len(seen.frames)
        if sample.is_timed:
            due = due_lines(lines, seen.instants, partial(_faults, lines, seen.frames, fold))
        frames = [
            _for_lines(frame, lines, own) for frame, own in zip(seen.frames, due, strict=True)
        ]

        # Each line's readings, in the frames of its own time.
        by_line: list[list[FrameReading]] = [[] for _ in lines]
        for frame, own in zip(frames, due, strict=True):
            matches = self._match_lines(frame, [lines[n] for n in own], [targets[n] for n in own])
            for n, match in zip(own, matches, strict=True):
                by_line[n].append(
                    _frame_reading(frame, match, folded(match.text, fold) == targets[n])
                )
        readings = [[folded(each.reading, fold) for each in line] for line in by_line]
        counts = clip_counts(readings, targets) or {"sen_acc": (0, 0), "ned": (0, 0)}
        reading = " ".join(line.text for line in _split_lines(frames[len(frames) // 2].texts))
        line_scores = [
            LineScore.of(line.text, own) for line, own in zip(lines, by_line, strict=True)
        ]
        expected = []
        if sample.is_timed:
            for frame, own, others in zip(
                frames, due, untimely_lines(lines, seen.instants), strict=True
            ):
                texts = [lines[n].text for n in own]
                expected.append(Expected(texts, frame, [lines[n].text for n in others]))
        return Scored(counts, reading, line_scores, expected=expected)

    def _match_lines(
        self, frame: FrameText, lines: list[Line], targets: list[str]
    ) -> list[TextLine]:
        """Return what was read in a frame for each requested line.

        A line with a position gets the reading of its crop. Any other line gets the text outside
        the crops that fits it best.
        """
        has_crop = [line.positioned and bool(frame.crops) for line in lines]
        uncropped = [
            target for target, cropped in zip(targets, has_crop, strict=True) if not cropped
        ]
        candidates = []
        for line in frame.beside_crops:
            if line.polygon:
                candidates.append(line)
            else:
                candidates.extend(_split_lines([line.text]))
        fold = partial(folded, fold=self.options.fold)
        assigned = iter(assign(candidates, uncropped, fold) if uncropped else ())
        crops = iter(frame.crops)
        return [next(crops) if cropped else next(assigned) for cropped in has_crop]


def _for_lines(frame: FrameText, lines: Sequence[Line], due: Due) -> FrameText:
    """Keep the crops of the lines that are due. Text at the other positions is found as any is."""
    if not frame.crops or len(due) == len(lines):
        return frame
    positioned = [n for n, line in enumerate(lines) if line.positioned]
    crops = (crop for n, crop in zip(positioned, frame.crops, strict=True) if n in due)
    return replace(frame, crops=tuple(crops))


def _faults(
    lines: Sequence[Line], frames: Sequence[FrameText], fold: Collection[str], index: int, due: Due
) -> int:
    """Count a frame's missed and extra units and its inexact lines, if these lines are due."""
    reading = " ".join(_for_lines(frames[index], lines, due).texts)
    matching = match_units(reading, " ".join(lines[n].text for n in due))
    inexact = sum(folded(lines[n].text, fold) not in folded(reading, fold) for n in due)
    return matching.target.unmatched + matching.read.unmatched + inexact


def _frame_reading(frame: FrameText, line: TextLine, right: bool) -> FrameReading:
    return FrameReading.model_validate(
        {"frame": frame.number, "reading": line.text, "polygon": line.polygon, "right": right}
    )


def _split_lines(texts: Sequence[str]) -> list[TextLine]:
    """Split texts that have no position at their line breaks, and drop the empty lines."""
    lines = (plain_spaces(part).strip() for text in texts for part in text.splitlines())
    return [TextLine(line) for line in lines if line]


def _requested_lines(sample: Sample) -> list[Line]:
    """Return a sample's lines. One that has no position is split at its line breaks."""
    lines = []
    for line in sample.lines:
        if line.positioned:
            lines.append(line)
        else:
            rows = filter(str.strip, line.text.splitlines())
            lines.extend(Line(text=row, during=line.during) for row in rows)
    return lines


def folded(text: str, fold: Collection[str] = ()) -> str:
    """Prepare a line for comparison: strip it, and remove the differences that `fold` names."""
    text = composed(text)
    if "case" in fold:
        text = text.casefold()
    if "punctuation" in fold:
        text = "".join(c for c in text if not category(c).startswith("P"))
    return "".join(text.split()) if "spaces" in fold else text.strip()


def line_counts(readings: Sequence[str], target: str) -> Counts:
    """Count one line, from its reading in each sampled frame. Every line has the same weight."""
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
    """Add up the counts of all the lines of a clip."""
    return pool(map(line_counts, readings, targets))


PROTOCOL = TextAnimator
