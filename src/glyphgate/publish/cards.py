"""What the page's script is told of each sample. It builds the gallery from that alone."""

import re
from collections.abc import Sequence
from functools import lru_cache

from glyphgate.metrics.units import marks
from glyphgate.report.breakdown import target_length
from glyphgate.scoring.score import LineScore, Score
from glyphgate.verdict.verdict import Verdict

Across = Sequence[Score | None]  # one sample's score in each run, in the order of the runs
_STEERING = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Marks that would reorder what stands around them are shown, and not obeyed."""
    return text if text.isascii() else _STEERING.sub(lambda mark: ascii(mark[0])[1:-1], text)


def focus_of(verdict: Verdict) -> int:
    """The place among the runs of the one that the verdict's report is of."""
    own = (n for n, run in enumerate(verdict.runs) if run.comparison is verdict.comparisons[0])
    return next(own, 0)


def card(scores: Across) -> dict[str, object]:
    """Empty fields are left out, since a page holds thousands."""
    first = next(filter(None, reversed(scores)))
    return _filled(
        id=first.id,
        subsets=[label for label in first.subsets if label],
        text=first.text,
        prompt=first.prompt,
        length=target_length(first.units),
        runs=[score and _view(score) for score in scores],
    )


def _view(score: Score) -> dict[str, object]:
    return _filled(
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
    shown = [frames[n] for n in (score.media.strip if score.media else frames) if n in frames]
    return {
        "text": line.text,
        "collapse": line.collapse,
        "frames": [
            (
                frame.frame,
                frame.right,
                frame.reading,
                _marks(line.text, frame.reading),
                frame.polygon,
            )
            for frame in shown
        ],
    }


_marks = lru_cache(256)(marks)


def _filled(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}
