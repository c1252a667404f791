"""Make a card of data for each sample. The page's script builds the gallery from these alone."""

import re
from collections.abc import Sequence
from functools import lru_cache

from glyphgate.metrics.matching import marks
from glyphgate.report.breakdown import target_length
from glyphgate.scoring.score import LineScore, Score
from glyphgate.verdict.verdict import Verdict

SampleScores = Sequence[Score | None]  # one sample's score in each run, in the order of the runs
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_cached_marks = lru_cache(256)(marks)


def visible(text: str) -> str:
    """Replace Unicode's direction marks with escapes, so that they cannot reorder nearby text."""
    if text.isascii():
        return text
    return _DIRECTION_MARKS.sub(lambda mark: ascii(mark[0])[1:-1], text)


def reported_run(verdict: Verdict) -> int:
    """Return the index of the run that `verdict.report` describes. It is 0 for a single run."""
    for index, run in enumerate(verdict.runs):
        if run.comparison is verdict.comparisons[0]:
            return index
    return 0


def latest_score(scores: SampleScores) -> Score:
    """Return a sample's score in the last run that has one."""
    return next(score for score in reversed(scores) if score)


def card(scores: SampleScores) -> dict[str, object]:
    """Make a sample's card. Empty fields are left out, since a page holds thousands of cards."""
    latest = latest_score(scores)
    return _without_empty(
        id=latest.id,
        subsets=[label for label in latest.subsets if label],
        text=latest.text,
        prompt=latest.prompt,
        length=target_length(latest.units),
        runs=[_view(score) if score else None for score in scores],
    )


def _view(score: Score) -> dict[str, object]:
    """Return the part of a card that shows one run's output."""
    return _without_empty(
        error=score.error,
        metrics={name: round(value, 5) for name, value in score.metrics.items()},
        output=score.output,
        tile=score.tile,
        media=score.media,
        reading=score.shown,
        marks=score.marks if any(score.marks) else None,
        missed=[group for group, (matched, asked) in score.units.items() if matched < asked],
        misses=[miss[:2] for miss in score.misses],
        boxes=score.detections,
        unread=score.unread,
        doubtful=score.doubtful,
        lines=[_line(line, score) for line in score.lines],
    )


def _line(line: LineScore, score: Score) -> dict[str, object]:
    frames = {frame.frame: frame for frame in line.frames}
    numbers = score.media.strip if score.media else list(frames)
    shown = [frames[number] for number in numbers if number in frames]
    return {
        "text": line.text,
        "collapse": line.collapse,
        "frames": [
            (
                frame.frame,
                frame.right,
                frame.reading,
                _cached_marks(line.text, frame.reading),
                frame.polygon,
            )
            for frame in shown
        ],
    }


def _without_empty(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}
