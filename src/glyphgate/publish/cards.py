"""Make a card of data for each sample. The page's script builds the gallery from these alone."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec

from glyphgate.metrics.diagnosis import confusions
from glyphgate.metrics.metric import Catalog
from glyphgate.observe.observed import FrameText
from glyphgate.publish.overview import badness, describe_confusion
from glyphgate.read.lines import TextLine
from glyphgate.report.breakdown import target_length
from glyphgate.scoring.aligned import align_stored
from glyphgate.scoring.score import Score, SourceScore, is_excerpt
from glyphgate.scoring.word import Corners
from glyphgate.verdict.verdict import Verdict

SampleScores = Sequence[Score | None]  # one sample's score in each run, in the order of the runs
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_NULL = msgspec.Raw(b"null")


class _Fields(msgspec.Struct, gc=False):
    """What the page needs of a word. Its numbers are not parsed, which saves time."""

    status: str
    asked_span: msgspec.Raw = _NULL
    read_span: msgspec.Raw = _NULL
    polygon: msgspec.Raw = _NULL
    misplaced: bool = False
    frame: int | None = None


class _Packed(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """A word as the page has it: a list of these values."""

    status: str
    asked_span: Any
    read_span: Any
    polygon: Any
    misplaced: bool = False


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


def card(scores: SampleScores, catalog: Catalog) -> dict[str, object]:
    """Make a sample's card. Empty fields are left out, since a page holds thousands of cards."""
    latest = latest_score(scores)
    return _without_empty(
        id=latest.id,
        subsets=[label for label in latest.subsets if label],
        text=latest.text,
        prompt=latest.prompt,
        length=target_length(latest.units),
        runs=[_view(score, latest.text, catalog) if score else None for score in scores],
    )


def _view(score: Score, text: str, catalog: Catalog) -> dict[str, object]:
    """Return the part of a card that shows one run's output. `text` is the card's target."""
    swaps = (swap for asked, read, _ in score.misses if read for swap in confusions(asked, read))
    return _without_empty(
        error=score.error,
        text=None if score.text == text else score.text,
        metrics={name: round(value, 5) for name, value in score.metrics.items()},
        badness=[round(value, 5) for value in badness(catalog, score.metrics)],
        output=score.output,
        digest=score.output_digest,
        tile=score.tile,
        media=vars(score.media) if score.media else None,
        missed=[group for group, (matched, asked) in score.units.items() if matched < asked],
        misses=[miss[:2] for miss in score.misses],
        swaps=[describe_confusion(*swap) for swap in dict.fromkeys(swaps)],
        doubtful=score.doubtful,
        collapses=[(line.text, line.collapse) for line in score.lines if line.collapse is not None],
        frames=_frames(score),
        source=_source_view(score.source) if score.source and score.source.media else None,
        note=score.left_out and f"Left out, with {score.left_out}.",
    )


def _source_view(source: SourceScore) -> dict[str, object]:
    """Return the view of a sample's source, in which the words that the output lost are marked."""
    assert source.media
    frames = [
        {
            "number": frame.number,
            "reading": frame.reading,
            "words": [
                _Packed("misspelt" if word.read else "absent", None, word.span, word.polygon)
                for word in frame.lost
            ],
        }
        for frame in source.frames
    ]
    return _without_empty(
        isSource=True, output=source.path, media=vars(source.media), frames=frames
    )


def _vanished(score: Score, frame: int) -> list[tuple[str, Corners]]:
    """Return the lost words that have no outline of their own in a frame, with their old places."""
    source = score.source
    if not (source and source.media and score.media):
        return []
    x_scale, y_scale = (
        new / old for new, old in zip(score.media.size, source.media.size, strict=True)
    )
    return [
        (word.text, [(round(x * x_scale), round(y * y_scale)) for x, y in word.polygon])
        for each in source.frames
        if each.output_frame == frame
        for word in each.lost
        if word.polygon and word.read in (None, word.text)
    ]


def baseline_frames(text: str, reading: str) -> list[dict[str, object]]:
    """Return the `frames` of a view for a reading that a baseline has kept."""
    (aligned,) = align_stored(text, [FrameText(0, (TextLine(reading),))])
    lost_its_end = is_excerpt(reading)
    words = [
        word
        for word in aligned.words(None)
        if word.status != "right" and not (word.status == "absent" and lost_its_end)
    ]
    return [{"number": 0, "reading": reading, "words": _packed(words)}]


def _frames(score: Score) -> list[dict[str, object]]:
    """Describe each frame that the page shows. An image is frame 0."""
    words = score.words.parsed(list[_Fields])
    if not score.media:  # with no picture to zoom into, a right word is plain text
        words = [word for word in words if word.misplaced or word.status != "right"]
    by_frame = {number: list(group) for number, group in groupby(words, attrgetter("frame"))}
    requested = [{frame.frame: frame for frame in line.frames} for line in score.lines]
    frames = []
    for frame, reading in score.frame_readings:
        number = frame or 0
        if score.media and number not in score.media.strip:
            continue
        lines = [line[number] for line in requested if number in line]
        regions = [(line.reading, line.polygon) for line in lines if line.polygon]
        frames.append(
            _without_empty(
                number=number,
                reading=reading,
                words=_packed(by_frame.get(frame, [])),
                regions=regions,
                vanished=_vanished(score, number),
                right=all(line.right for line in lines) if lines else None,  # by the protocol
            )
        )
    return frames


def _packed(words: Sequence[object]) -> list[_Packed]:
    return msgspec.convert(words, list[_Packed], from_attributes=True)


def _without_empty(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}
