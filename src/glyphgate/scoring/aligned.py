"""Align each sampled frame with the target, and make the records of its words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from glyphgate.metrics.alignment import Alignment, marks
from glyphgate.metrics.diagnosis import unit_counts
from glyphgate.metrics.junk import Findings, find_gibberish
from glyphgate.metrics.units import bare_span, units
from glyphgate.observe.observed import FrameText
from glyphgate.sample import Sample
from glyphgate.scoring.expected import Expected, Places, WholeTarget
from glyphgate.scoring.layout import Layout, corners
from glyphgate.scoring.score import Score
from glyphgate.scoring.word import Word, Words, WordStatus

_SAME = Places()


class AlignedFrame:
    """One frame's reading, aligned with the target. Its shares run from 0 to 1.

    Without the `sample`, which has the target's lines and its language, no word is judged to be
    misplaced or gibberish. `places` is given if the frame's target is a part of a longer one,
    whose `untimely` lines must not show in this frame.
    """

    def __init__(
        self,
        frame: FrameText,
        alignment: Alignment,
        sample: Sample | None,
        places: Places = _SAME,
        untimely: Sequence[str] = (),
    ) -> None:
        self.places = places
        self.frame = frame
        self.alignment = alignment
        self._layout = Layout(frame.read)
        self._judges_order = sample is not None
        self._untimely = _shown(alignment, untimely)
        self.junk = Findings(set(), set())
        if sample:
            confidence = self._layout.confidence
            self.junk = find_gibberish(alignment, sample.prompt or "", sample.lang, confidence)

    def spelling(self) -> float:
        return self.alignment.matching.spelt() or 0

    def extra_text(self) -> float:
        return self.alignment.matching.extra(len(self.frame.unread))

    def verbatim(self) -> float | None:
        """A line that shows outside its time counts as one more that is not as written."""
        share = self.alignment.verbatim(self._layout.wraps)
        if not self._untimely:
            return share
        lines = len(set(self.alignment.asked_lines))
        return (share or 0) * lines / (lines + len(self._untimely))

    def gibberish(self) -> float:
        """Each piece of writing that cannot be read counts as one unit of gibberish."""
        unread = len(self.frame.unread)
        total = len(self.alignment.matching.read.units) + unread
        return (len(self.junk.units) + unread) / total if total else 0.0

    def words(self, number: int | None) -> Iterator[Word]:
        """Yield the asked units in the target's order, and then the others in reading order."""
        alignment = self.alignment
        for index, unit in enumerate(alignment.asked):
            if index in alignment.right:
                word = self._read_word(alignment.right[index], "right", number)
            elif index in alignment.misspelt:
                word = self._read_word(alignment.misspelt[index], "misspelt", number)
            else:
                word = Word(None, None, "absent", None, None, number)
            start, end = bare_span(alignment.target, unit)
            word.asked_span = self.places.moved((start, end))
            word.asked = alignment.target[start:end]
            yield word
        for index in alignment.extra():
            yield self._read_word(
                index, "gibberish" if index in self.junk.units else "extra", number
            )
        for line in self.frame.unread:
            polygon = corners(line.polygon) if line.polygon else None
            yield Word(None, "", "gibberish", polygon, None, number)

    @cached_property
    def _misplaced(self) -> set[int]:
        if not self._judges_order:
            return set()
        return self.alignment.misplaced(self._layout.wraps).union(*self._untimely)

    def _read_word(self, index: int, status: WordStatus, number: int | None) -> Word:
        layout = self._layout
        start, end = span = self.alignment.read[index].bare
        polygon, confidence = layout.polygon(span), layout.confidence(span)
        read, misplaced = layout.text[start:end], index in self._misplaced
        return Word(None, read, status, polygon, confidence, number, misplaced, read_span=span)


def _shown(alignment: Alignment, lines: Sequence[str]) -> list[list[int]]:
    """Return the read units of each of some lines that the extra text of a reading has whole."""
    spare = alignment.extra() if lines else []
    shown = []
    for line in lines if spare else ():
        wanted, keys = units(line), [alignment.read[index].key for index in spare]
        starts = (n for n in range(len(keys)) if wanted and keys[n : n + len(wanted)] == wanted)
        start = next(starts, None)
        if start is not None:
            shown.append(spare[start : start + len(wanted)])
            del spare[start : start + len(wanted)]
    return shown


def align_sample(sample: Sample, frames: Sequence[FrameText]) -> list[AlignedFrame]:
    """Align each of an output's sampled frames with its target."""
    return _align(sample.texts, frames, sample)


def align_expected(sample: Sample, frames: Sequence[Expected]) -> tuple[str, list[AlignedFrame]]:
    """Align frames that each have a target of their own. Also returns all the targets as one."""
    whole = WholeTarget(frames)
    # A line that shows outside its time is extra text, but its words are no gibberish.
    sample = sample.model_copy(update={"prompt": f"{sample.prompt or ''} {whole.text}"})
    align = cache(Alignment)
    return whole.text, [
        AlignedFrame(
            each.frame,
            align("\n".join(each.frame.texts), each.stripped),
            sample,
            whole.places_of(each.stripped),
            each.untimely,
        )
        for each in frames
    ]


def align_stored(text: str, frames: Sequence[FrameText]) -> list[AlignedFrame]:
    """Align stored readings, for which only the text of the target is known."""
    return _align([text], frames, None)


def _align(
    target_lines: Sequence[str], frames: Sequence[FrameText], sample: Sample | None
) -> list[AlignedFrame]:
    readings = ["\n".join(frame.texts) for frame in frames]
    alignments = {reading: Alignment(reading, target_lines) for reading in set(readings)}
    return [
        AlignedFrame(frame, alignments[reading], sample)
        for frame, reading in zip(frames, readings, strict=True)
    ]


def record_words(score: Score, frames: Sequence[AlignedFrame], is_clip: bool) -> None:
    """Give a score its words. A frame that was sampled several times is recorded once."""
    distinct = {aligned.frame.number if is_clip else None: aligned for aligned in frames}
    score.words = Words.of([word for number, one in distinct.items() for word in one.words(number)])
    score.frame_readings = [(number, one.alignment.reading) for number, one in distinct.items()]


def record_misses(score: Score, frames: Sequence[AlignedFrame]) -> None:
    """Record in the score which units were missed, as a mean over the frames."""
    times = Counter(aligned.alignment for aligned in frames)
    shares = {alignment: number / len(frames) for alignment, number in times.items()}
    missed: dict[tuple[str, str], float] = {}
    for alignment, share in shares.items():
        for miss in alignment.misses():
            missed[miss] = missed.get(miss, 0) + share
    score.units = unit_counts([(alignment.matching, share) for alignment, share in shares.items()])
    score.misses = [(*miss, round(share, 6)) for miss, share in missed.items()]
    worst = max(shares, key=lambda alignment: alignment.matching.target.unmatched)
    score.worst = worst.reading if len(frames) > 1 else None
    shown = score.shown or ""
    if shown.replace("\n", " ") == worst.reading.replace("\n", " "):
        places = next(aligned.places for aligned in frames if aligned.alignment is worst)
        missed_spans, wrong_spans = worst.marks()
        score.marks = list(map(places.moved, missed_spans)), wrong_spans
    else:  # the protocol shows a reading of its own
        score.marks = marks(score.text, shown)
