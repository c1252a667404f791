"""The counts that are added to every protocol's own. Each is a mean over the sampled frames."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from statistics import fmean
from unicodedata import category

from glyphgate.metrics.characters import UNSPACED
from glyphgate.metrics.common import EXTRA_TEXT, LEGIBILITY, SPELLING
from glyphgate.metrics.diagnosis import misses, unit_counts
from glyphgate.metrics.matching import marks, match_units
from glyphgate.metrics.metric import Counts
from glyphgate.observe.observed import FrameText, Observed
from glyphgate.read.lines import TextLine
from glyphgate.sample import Sample
from glyphgate.scoring.score import Score

DOUBTFUL = 0.9  # a character with less confidence than this is marked as doubtful

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


class TargetMatches:
    """A sample's target, matched with each distinct reading of its frames."""

    def __init__(self, target: str, readings: list[str]) -> None:
        self._readings = Counter(readings)
        self.by_text = {text: match_units(text, target) for text in self._readings}
        self.has_target = any(matching.target.units for matching in self.by_text.values())

    @classmethod
    def of(cls, sample: Sample, seen: Observed) -> "TargetMatches":
        return cls(sample.text, ["\n".join(frame.texts) for frame in seen.frames])

    def diagnose(self, score: Score) -> None:
        """Record in the score which units were missed, as a mean over the frames."""
        total = self._readings.total()
        shares = [(self.by_text[text], times / total) for text, times in self._readings.items()]
        missed: dict[tuple[str, str], float] = {}
        for matching, share in shares:
            for miss in misses(matching):
                missed[miss] = missed.get(miss, 0) + share
        score.units = unit_counts(shares)
        score.misses = [(*miss, round(share, 6)) for miss, share in missed.items()]
        worst = max(self.by_text, key=lambda text: self.by_text[text].target.unmatched)
        score.worst = worst if total > 1 else None
        shown = score.shown or ""
        if shown.replace("\n", " ") == worst.replace("\n", " "):
            score.marks = self.by_text[worst].marks()
        else:  # the protocol shows a reading of its own
            score.marks = marks(score.text, shown)


def common_counts(
    sample: Sample, seen: Observed, legibility: bool, matched: TargetMatches | None = None
) -> Counts:
    """Count `spelling`, `extra_text` and, if it is asked for, `legibility`.

    Every sample has a weight of 1, however long its text is.
    """
    matched = matched or TargetMatches.of(sample, seen)
    frames = [(frame, matched.by_text["\n".join(frame.texts)]) for frame in seen.frames]
    counts: Counts = {SPELLING.name: (0, 0), EXTRA_TEXT.name: (0, 0)}
    if matched.has_target:
        counts[SPELLING.name] = fmean(matching.spelt() or 0 for _, matching in frames), 1
    if seen.frames[0].lines is not None:
        extra_text = fmean(matching.extra(len(frame.unread)) for frame, matching in frames)
        counts[EXTRA_TEXT.name] = extra_text, 1
    if legibility:
        if matched.has_target or any(matched.by_text):
            counts[LEGIBILITY.name] = fmean(map(_legibility, seen.frames)), 1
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
