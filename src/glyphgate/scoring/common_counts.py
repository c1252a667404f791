"""The counts that every protocol gets beside its own. Each is a mean over the sampled frames."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from statistics import fmean

from glyphgate.metrics.characters import UNSPACED
from glyphgate.metrics.common import EXTRA_TEXT, LEGIBILITY, SPELLING
from glyphgate.metrics.diagnosis import misses, unit_counts
from glyphgate.metrics.metric import Counts
from glyphgate.metrics.units import marks, match_units, units
from glyphgate.observe.observed import FrameText, Observed
from glyphgate.read.lines import TextLine
from glyphgate.sample import Sample
from glyphgate.scoring.score import Score

DOUBTFUL = 0.9  # the confidence under which a character is marked

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


class Matched:
    """A sample's target, held against each distinct reading of its frames."""

    def __init__(self, target: str, readings: list[str]) -> None:
        self.target, self._readings = units(target), Counter(readings)
        self.by_text = {text: match_units(units(text), self.target) for text in self._readings}

    @classmethod
    def of(cls, sample: Sample, seen: Observed) -> "Matched":
        return cls(sample.text, ["\n".join(frame.texts) for frame in seen.frames])

    def diagnose(self, score: Score) -> None:
        """Note what was missed, as a mean over the frames."""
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
        if (shown := score.shown or "").split() == worst.split():
            score.marks = self.by_text[worst].marks(shown, score.text)
        else:  # the protocol shows a reading of its own
            score.marks = marks(score.text, shown)


def common_counts(
    sample: Sample, seen: Observed, legibility: bool, matched: Matched | None = None
) -> Counts:
    """A sample weighs 1 however long its text is."""
    matched = matched or Matched.of(sample, seen)
    target, texts = matched.target, matched.by_text
    frames = [(frame, texts["\n".join(frame.texts)]) for frame in seen.frames]
    counts: Counts = dict.fromkeys(
        [SPELLING.name, EXTRA_TEXT.name, *[LEGIBILITY.name] * legibility], (0, 0)
    )
    if target:
        counts[SPELLING.name] = fmean(matching.spelt() or 0 for _, matching in frames), 1
    if seen.frames[0].lines is not None:
        counts[EXTRA_TEXT.name] = fmean(m.extra(len(frame.unread)) for frame, m in frames), 1
    if legibility and (target or any(texts)):
        counts[LEGIBILITY.name] = fmean(map(_legibility, seen.frames)), 1
    return counts


def _legibility(frame: FrameText) -> float:
    """A word is as legible as its worst letter. Writing that cannot be read, or none, counts 0."""
    words = [worst for line in frame.read for worst in _worst_letters(line)]
    return sum(words) / max(1, len(words) + len(frame.unread))


def _worst_letters(line: TextLine) -> Iterator[float]:
    characters = line.characters or ()
    for word in _WORD.finditer(line.text):
        sure = characters[word.start() : word.end()]
        if not word[0].isalnum():
            sure = tuple(compress(sure, map(str.isalnum, word[0])))
        if sure:
            yield min(sure)


def doubtful(line: TextLine) -> list[int]:
    """The places of the letters and digits that the reader was unsure of."""
    if min(line.characters or [1]) >= DOUBTFUL:
        return []
    sure = enumerate(zip(line.text, line.characters or (), strict=False))
    return [
        n for n, (character, confidence) in sure if confidence < DOUBTFUL and character.isalnum()
    ]
