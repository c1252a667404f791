"""Say what is wrong in a sample's text, as "asked X, read Y". It all comes from the words."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from glyphgate.errors import count
from glyphgate.metrics.units import blanked, cut_into_units
from glyphgate.scoring.score import Score
from glyphgate.scoring.word import Word

SHORT = 60  # a text of this many characters is quoted whole
_QUOTED = 44  # the most characters that are quoted of a longer one
_LONGEST_WITH_CONTEXT = 4  # a stretch of up to this many words is shown with its neighbours


class _Fault(NamedTuple):
    phrase: str
    words: int  # how many faulty words it is about


def worst_frame(score: Score) -> tuple[int | None, str, list[Word]]:
    """Return the number, the reading and the words of the frame with the most faults."""
    if not score.frame_readings:
        return None, "", []
    faults = Counter(word.frame for word in score.words if word.faulty)
    number, reading = max(score.frame_readings, key=lambda frame: faults[frame[0]])
    return number, reading, [word for word in score.words if word.frame == number]


def describe(score: Score, most: int, known: Collection[int] = ()) -> list[str]:
    """Return phrases on up to `most` faults, and one that counts the rest.

    A short text is quoted whole. `known` are the indices of asked words that were wrong before, and
    so come last.
    """
    number, reading, words = worst_frame(score)
    target = _target_in_frame(score.text, words) if number is not None else score.text
    if max(len(target), len(reading)) <= SHORT:
        phrases = [_asked_and_read(target, reading, SHORT)]
    else:
        faults = [*_stretches(score.text, reading, words, known), *_unasked(words)]
        phrases = [fault.phrase for fault in faults[:most]]
        if faults[most:]:
            phrases.append(f"and {count(sum(fault.words for fault in faults[most:]), 'more word')}")
        phrases = phrases or [_first_difference(target, reading)]
    unread = sum(word.read == "" for word in words)
    if unread:
        phrases.append(f"{count(unread, 'piece')} of writing that cannot be read")
    if len(score.frame_readings) > 1:
        phrases[0] = f"in frame {number}, {phrases[0]}"
    return phrases


def _target_in_frame(text: str, words: Sequence[Word]) -> str:
    """Return a clip's target without the words that only its other frames ask for."""
    starts = sorted(word.asked_span[0] for word in words if word.asked_span)
    others = [
        (start, end)
        for start, end in (unit.span for unit in cut_into_units(text).units)
        if bisect_left(starts, start) == bisect_left(starts, end)
    ]
    return " ".join(blanked(text, others).split()) if others else text


def quoted(text: str, width: int) -> str:
    """Put a text on one line and in quotes, and cut it to `width` characters."""
    text = " ".join(text.split())
    if not text:
        return "nothing"
    if len(text) > width:
        text = text[: width - 4].rstrip(" .") + " ..."
    return f'"{text}"'


def _asked_and_read(asked: str, read: str, width: int = _QUOTED) -> str:
    return f"asked {quoted(asked, width)}, read {quoted(read, width)}"


def _stretches(
    text: str, reading: str, words: Sequence[Word], known: Collection[int]
) -> Iterator[_Fault]:
    """Describe each stretch of the target that has faulty words, with new faults first."""
    asked = [word for word in words if word.asked_span]
    # An unasked word within a line is told as a fault of the asked word that was read before it.
    placed = sorted((word.read_span, index) for index, word in enumerate(asked) if word.read_span)
    faulty = {index for index, word in enumerate(asked) if word.faulty}
    for word in words:
        if placed and word.misplaced and word.read_span and not word.asked_span:
            faulty.add(placed[bisect_left(placed, (word.read_span,)) - 1][1])
    stretches: list[list[int]] = []
    for index in sorted(faulty):
        if stretches and index - stretches[-1][-1] <= 2:
            stretches[-1].append(index)
        else:
            stretches.append([index])
    for indices in sorted(stretches, key=lambda indices: all(n in known for n in indices)):
        context = 1 if indices[-1] - indices[0] < _LONGEST_WITH_CONTEXT else 0
        shown = asked[max(0, indices[0] - context) : indices[-1] + 1 + context]
        spans = [word.asked_span for word in shown if word.asked_span]
        wanted = text[spans[0][0] : spans[-1][1]]
        yield _Fault(_asked_and_read(wanted, _read_for(shown, reading, len(wanted))), len(indices))


def _read_for(words: Sequence[Word], reading: str, length: int) -> str:
    """Return what was read in the place of some asked words, which are `length` characters long."""
    in_place = [word.read_span for word in words if word.read_span and not word.misplaced]
    spans = in_place or [word.read_span for word in words if word.read_span]
    if not spans:
        return ""
    start = spans[0][0]
    end = max(stop for _, stop in spans if stop <= start + length + _QUOTED or stop == spans[0][1])
    # A misplaced word at either end has another word in its place.
    if in_place and words[0].misplaced:
        start = max(reading.rfind(gap, 0, max(0, start - 1)) for gap in " \n") + 1
    following = re.compile(r"\S*\s+\S+").match(reading, end)
    if in_place and words[-1].misplaced and following:
        end = following.end()
    return reading[start:end]


def _unasked(words: Sequence[Word]) -> Iterator[_Fault]:
    for status, name in (("gibberish", "gibberish"), ("extra", "unasked")):
        read = [
            word.read
            for word in words
            if word.status == status and word.read and not word.misplaced
        ]
        if read:
            yield _Fault(f"{name} {quoted(' '.join(read), _QUOTED)}", len(read))


def _first_difference(text: str, reading: str) -> str:
    """Quote both texts from just before they differ, as they may in case or punctuation."""
    text, reading = " ".join(text.split()), " ".join(reading.split())
    common = Prefix.similarity(text, reading)
    start = text.rfind(" ", 0, max(0, common - _QUOTED // 4)) + 1 if text != reading else 0
    return _asked_and_read(text[start:], reading[start:])
