"""The counts that are added to every protocol's own. Each is a mean over the sampled frames."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from statistics import fmean
from unicodedata import category

from glyphgate.metrics.characters import UNSPACED
from glyphgate.metrics.common import COMMON, EXTRA_TEXT, GIBBERISH, LEGIBILITY, SPELLING, VERBATIM
from glyphgate.metrics.metric import Counts
from glyphgate.observe.observed import FrameText
from glyphgate.read.lines import TextLine
from glyphgate.scoring.aligned import AlignedFrame

DOUBTFUL = 0.9  # a character with less confidence than this is marked as doubtful

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def common_counts(frames: Sequence[AlignedFrame], legibility: bool) -> Counts:
    """Count the metrics that every protocol has. `legibility` is counted only if it is asked for.

    Every sample has a weight of 1, however long its text is.
    """
    counts: Counts = {metric.name: (0, 0) for metric in COMMON}
    with_target = [frame for frame in frames if frame.alignment.asked]
    if with_target:
        counts[SPELLING.name] = fmean(frame.spelling() for frame in with_target), 1
        as_written = (frame.verbatim() for frame in frames)
        counts[VERBATIM.name] = fmean(share for share in as_written if share is not None), 1
    if frames[0].frame.lines is not None:
        counts[EXTRA_TEXT.name] = fmean(frame.extra_text() for frame in frames), 1
        counts[GIBBERISH.name] = fmean(frame.gibberish() for frame in frames), 1
    if legibility:
        with_text = [frame for frame in frames if frame.alignment.asked or frame.alignment.reading]
        if with_text:
            counted = with_text if with_target else frames
            counts[LEGIBILITY.name] = fmean(_legibility(frame.frame) for frame in counted), 1
        else:
            counts[LEGIBILITY.name] = 0, 0
    return counts


def _legibility(frame: FrameText) -> float:
    """Average the confidence of each word's worst letter.

    Writing that cannot be read counts as 0, and so does a frame without any writing.
    """
    words = [worst for line in frame.read for worst in _worst_letters(line)]
    return sum(words) / max(1, len(words) + len(frame.unread))


def _worst_letters(line: TextLine) -> Iterator[float]:
    """Yield, for each word, the lowest confidence in it. Punctuation is left out."""
    characters = line.characters or ()
    for word in _WORD.finditer(line.text):
        confidences = characters[word.start() : word.end()]
        if not word[0].isalnum():
            # A malformed letter is often read as a symbol, so symbols within a word count.
            has_letter = any(map(str.isalnum, word[0]))
            counted = (has_letter and category(c)[0] != "P" for c in word[0])
            confidences = tuple(compress(confidences, counted))
        if confidences:
            yield min(confidences)


def doubtful(line: TextLine) -> list[int]:
    """Return the indices of the letters and digits that the reader was unsure of."""
    if not line.characters or min(line.characters) >= DOUBTFUL:
        return []
    return [
        index
        for index, (character, confidence) in enumerate(
            zip(line.text, line.characters, strict=False)
        )
        if confidence < DOUBTFUL and character.isalnum()
    ]
