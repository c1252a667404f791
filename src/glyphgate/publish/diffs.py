"""Show where a reading differs from its target."""

from itertools import groupby

from rapidfuzz.distance import Levenshtein

from glyphgate.errors import count
from glyphgate.metrics.characters import composed
from glyphgate.publish import faults
from glyphgate.scoring.score import LineScore, Score

Span = str | tuple[str, str]  # text that agrees, or what was asked and what was read
_CONTEXT = 20
_LONGEST = 600
_MAX_STRETCHES = 16


def spans(target: str, reading: str) -> list[Span]:
    """Split two texts into the spans where they agree and the spans where they differ."""
    target = composed(target)
    reading = composed(reading)
    parts: list[Span] = []
    edits = Levenshtein.opcodes(target, reading, score_hint=64).as_list()
    for tag, target_start, target_end, reading_start, reading_end in edits:
        asked = target[target_start:target_end]
        read = reading[reading_start:reading_end]
        previous = parts[-1] if parts else None
        if tag == "equal":
            parts.append(asked)
        elif isinstance(previous, tuple):  # neighbouring differences are joined
            parts[-1] = (previous[0] + asked, previous[1] + read)
        else:
            parts.append((asked, read))
    return parts


def marked(target: str, reading: str) -> tuple[str, str]:
    """Return both texts, with their differences in brackets and long equal spans shortened."""
    asked = ""
    read = ""
    for part in spans(target, reading):
        if isinstance(part, str):
            asked += _shorten_middle(part)
            read += _shorten_middle(part)
        else:
            asked += f"[{part[0]}]"
            read += f"[{part[1]}]"
    return _shorten_end(asked), _shorten_end(read)


def _shorten_middle(text: str) -> str:
    return text if len(text) <= 3 * _CONTEXT else f"{text[:_CONTEXT]} ... {text[-_CONTEXT:]}"


def _shorten_end(text: str) -> str:
    return printable(text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ...")


def printable(text: str) -> str:
    """Escape line breaks and control characters, so that a user's text is safe for a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def explain(score: Score) -> list[str]:
    """Return lines of text that say why a sample scored as it did."""
    lines = [line for scored in score.lines for line in _explain_by_frame(scored)]
    _, reading, words = faults.worst_frame(score)
    if score.lines:
        unasked = " ".join(word.read or "?" for word in words if word.status == "gibberish")
        if unasked:
            lines.append(f"also:  gibberish {printable(faults.quoted(unasked, _LONGEST))}")
    elif max(len(score.text), len(reading)) > faults.SHORT:
        lines = list(map(printable, faults.describe(score, _MAX_STRETCHES)))
    elif score.reading is not None:
        asked, read = marked(score.text, score.reading)
        lines = [f"asked: {asked}", f"read:  {read}"]
        unread = sum(word.read == "" for word in words)
        if unread:
            lines.append(f"also:  {count(unread, 'piece')} of writing that cannot be read")
    if score.output:
        lines.append(f"file:  {printable(score.output)}")
    return lines


def _explain_by_frame(line: LineScore) -> list[str]:
    """Describe a clip's line of text, and then each stretch of frames in which it is wrong."""
    wrong = sum(not frame.right for frame in line.frames)
    collapse = "" if line.collapse is None else f", collapses at frame {line.collapse}"
    asked = _shorten_end(line.text)
    heading = f"asked: {asked}  (wrong in {wrong} of {len(line.frames)} frames{collapse})"
    stretches = []
    for (reading, right), group in groupby(line.frames, lambda f: (f.reading, f.right)):
        if right:
            continue
        first, *rest = (frame.frame for frame in group)
        frames = f"frames {first}-{rest[-1]}" if rest else f"frame {first}"
        read = marked(line.text, reading)[1] if reading else "no text"
        stretches.append(f"  {frames}: {read}")
    return [heading, *stretches[:_MAX_STRETCHES]]
