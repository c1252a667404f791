"""The text that a prompt puts in quotes."""

import re
from bisect import bisect_left

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.metrics.characters import UNSPACED

_LETTER = f"[^\\W_{UNSPACED}]"  # of a script in which an apostrophe may touch it
_SINGLE = "'\u2018\u2019"
# A word that begins with an apostrophe, as in rock 'n' roll or the '80s.
_ELIDED = rf"(?:n[{_SINGLE}]? |(?:\d\ds|em|til|tis|cause)\b(?![{_SINGLE}]))"
_OPENING = re.compile(rf"(?<!{_LETTER})[{_SINGLE}](?!\s|{_ELIDED}|s\b )|[\"“”„«»「『＂]")
_CLOSERS = {
    '"': '"”',
    "“": '”"',
    "”": "”",
    "„": '“”"',
    "«": "»",
    "»": "«",
    "「": "」",
    "『": "』",
    "＂": "＂",
}
_SINGLE_END = re.compile(rf"(?<!\s)(?<! [{_SINGLE}]n)['\u2019](?!{_LETTER})")
_WORD_FOLLOWS = re.compile(rf" {_LETTER}")


def quoted(prompt: str) -> list[str]:
    """Each quoted span is a line. Raises where there is none, or where the quotes do not pair."""
    if len(prompt) > limits.TEXT_CHARACTERS:
        raise GlyphgateError(f"prompt: over the limit of {limits.TEXT_CHARACTERS:,} characters")
    found: list[str] = []
    place = 0
    straight = [match.start() for match in re.finditer('"', prompt)]
    last_single = max((match.start() for match in _SINGLE_END.finditer(prompt)), default=-1)
    while opening := _OPENING.search(prompt, place):
        mark, start = opening[0], opening.end()
        unpaired = (len(straight) - bisect_left(straight, start - 1)) % 2
        if mark == '"' and unpaired and start > 1 and prompt[start - 2].isdigit():
            place = start  # inches
            continue
        if mark in _SINGLE and found and last_single < start:
            place = start  # an apostrophe
            continue
        end = _single_end(prompt, start) if mark in _SINGLE else _end(prompt, start, mark)
        if end is None:
            raise GlyphgateError(
                f"a quote is opened and never closed, at {prompt[start - 1 :]!r:.40}"
            )
        found.append(prompt[start:end].strip())
        place = end + 1
    if not any(found):
        raise GlyphgateError(f"no text in quotes, and so no target, in {prompt!r:.60}")
    return list(filter(None, found))


def _end(prompt: str, start: int, mark: str) -> int | None:
    closing = re.compile(f"[{_CLOSERS[mark]}]").search(prompt, start)
    return closing.start() if closing else None


def _single_end(prompt: str, start: int) -> int | None:
    """In 'Kids' Menu' the first candidate is an apostrophe, as another follows with no opening."""
    ends = _SINGLE_END.finditer(prompt, start)
    end = next(ends, None)
    for later in ends:
        assert end
        between = prompt[end.end() : later.start()]
        before = prompt[max(0, end.start() - 2) : end.start()]
        elided = before.lower().endswith(("s", "in")) and between[:1] == " "
        if not elided or _OPENING.search(between):
            break
        if prompt[later.start() - 1] == "s" and _WORD_FOLLOWS.match(prompt, later.end()):
            raise GlyphgateError(
                f"{prompt[start - 1 : later.end()]!r:.80} could end at either apostrophe; "
                "use double quotes"
            )
        end = later
    return end.start() if end else None
