"""Show where a reading differs from its target."""

from itertools import groupby

from rapidfuzz.distance import Levenshtein

from glyphgate.errors import count
from glyphgate.metrics.characters import composed
from glyphgate.scoring.score import LineScore, Score

Span = str | tuple[str, str]  # text that agrees, or what was asked and what was read
_CONTEXT = 20
_LONGEST = 600


def spans(target: str, reading: str) -> list[Span]:
    """Both texts, cut where they begin and cease to agree."""
    target, reading = composed(target), composed(reading)
    found: list[Span] = []
    for tag, a0, a1, b0, b1 in Levenshtein.opcodes(target, reading, score_hint=64).as_list():
        if tag == "equal":
            found.append(target[a0:a1])
        elif found and not isinstance(last := found[-1], str):
            found[-1] = last[0] + target[a0:a1], last[1] + reading[b0:b1]
        else:
            found.append((target[a0:a1], reading[b0:b1]))
    return found


def marked(target: str, reading: str) -> tuple[str, str]:
    """Both texts, with the differing characters in brackets and long agreements shortened."""
    parts = spans(target, reading)
    asked, read = (
        "".join(_short(part) if isinstance(part, str) else f"[{part[side]}]" for part in parts)
        for side in (0, 1)
    )
    return _cut(asked), _cut(read)


def _short(text: str) -> str:
    return text if len(text) <= 3 * _CONTEXT else f"{text[:_CONTEXT]} ... {text[-_CONTEXT:]}"


def _cut(text: str) -> str:
    return printable(text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ...")


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would obey."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def explain(score: Score) -> list[str]:
    """Why a sample scored as it did."""
    lines = [line for scored in score.lines for line in _by_frame(scored)]
    if not score.lines and score.reading is not None:
        asked, read = marked(score.text, score.reading)
        lines = [f"asked: {asked}", f"read:  {read}"]
    if score.unread:
        lines.append(f"also:  {count(len(score.unread), 'piece')} of writing that cannot be read")
    return lines + ([f"file:  {printable(score.output)}"] if score.output else [])


def _by_frame(line: LineScore) -> list[str]:
    wrong = sum(not frame.right for frame in line.frames)
    collapse = "" if line.collapse is None else f", collapses at frame {line.collapse}"
    told = [f"asked: {_cut(line.text)}  (wrong in {wrong} of {len(line.frames)} frames{collapse})"]
    for (reading, right), group in groupby(line.frames, lambda f: (f.reading, f.right)):
        first, *rest = (frame.frame for frame in group)
        if not right:
            frames = f"frames {first}-{rest[-1]}" if rest else f"frame {first}"
            told.append(f"  {frames}: {marked(line.text, reading)[1] if reading else 'no text'}")
    return told[:17]
