"""Find the text that a prompt puts in quotes."""

import re
from bisect import bisect_left

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.metrics.characters import UNSPACED

# A letter or digit of a script with spaces. A single quote that touches one may be an apostrophe.
_LETTER = f"[^\\W_{UNSPACED}]"
_SINGLE = "'\u2018\u2019"
# A word that begins with an apostrophe, as in rock 'n' roll or the '80s.
_ELIDED = rf"(?:n[{_SINGLE}]? |(?:\d\ds|em|til|tis|cause)\b(?![{_SINGLE}]))"
_OPENING = re.compile(rf"(?<!{_LETTER})[{_SINGLE}](?!\s|{_ELIDED}|s\b )|[\"“”„«»「『＂]")
# For each opening mark, the marks that may close it.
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
    """Return each text that a prompt quotes. Raises if there is none, or a quote is not closed."""
    if len(prompt) > limits.TEXT_CHARACTERS:
        raise GlyphgateError(f"prompt: over the limit of {limits.TEXT_CHARACTERS:,} characters")
    texts: list[str] = []
    position = 0
    straight_quotes = [match.start() for match in re.finditer('"', prompt)]
    last_single_end = max((match.start() for match in _SINGLE_END.finditer(prompt)), default=-1)
    while opening := _OPENING.search(prompt, position):
        mark = opening[0]
        start = opening.end()
        straight_left = len(straight_quotes) - bisect_left(straight_quotes, start - 1)
        follows_digit = start > 1 and prompt[start - 2].isdigit()
        is_inches = mark == '"' and follows_digit and straight_left % 2 == 1
        is_apostrophe = mark in _SINGLE and len(texts) > 0 and last_single_end < start
        if is_inches or is_apostrophe:
            position = start
            continue
        if mark in _SINGLE:
            end = _closing_single_quote(prompt, start)
        else:
            end = _closing_mark(prompt, start, mark)
        if end is None:
            raise GlyphgateError(
                f"a quote is opened and never closed, at {prompt[start - 1 :]!r:.40}"
            )
        texts.append(prompt[start:end].strip())
        position = end + 1
    if not any(texts):
        raise GlyphgateError(f"no text in quotes, and so no target, in {prompt!r:.60}")
    return [text for text in texts if text]


def _closing_mark(prompt: str, start: int, mark: str) -> int | None:
    closing = re.compile(f"[{_CLOSERS[mark]}]").search(prompt, start)
    return closing.start() if closing else None


def _closing_single_quote(prompt: str, start: int) -> int | None:
    """Find the single quote that ends the text at `start`, passing over apostrophes.

    In 'Kids' Menu' the mark after Kids is an apostrophe: it follows an s, and another closing
    mark comes before any opening one. The same goes for a mark after "in", as in 'Rockin' Cafe'.
    """
    candidates = _SINGLE_END.finditer(prompt, start)
    end = next(candidates, None)
    if end is None:
        return None
    for later in candidates:
        between = prompt[end.end() : later.start()]
        before = prompt[max(0, end.start() - 2) : end.start()]
        may_be_apostrophe = before.lower().endswith(("s", "in")) and between.startswith(" ")
        if not may_be_apostrophe or _OPENING.search(between):
            break
        if prompt[later.start() - 1] == "s" and _WORD_FOLLOWS.match(prompt, later.end()):
            raise GlyphgateError(
                f"{prompt[start - 1 : later.end()]!r:.80} could end at either apostrophe; "
                "use double quotes"
            )
        end = later
    return end.start()
