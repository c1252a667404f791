"""Find the quotes in a prompt, and tell quotation marks from apostrophes and inches."""

import re
from typing import NamedTuple

from glyphgate import limits
from glyphgate.metrics.characters import UNSPACED
from glyphgate.prompts.errors import AmbiguousError

# A letter or digit of a script with spaces. A single quote that touches one may be an apostrophe.
LETTER = f"[^\\W_{UNSPACED}]"
_SINGLE = "'\u2018\u2019"
# For each other opening mark, the marks that may close it.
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
    "`": "`",
    "《": "》",
    "【": "】",
}
_OPENING = re.compile(
    rf"(?<!{LETTER})(?<!\\)[{_SINGLE}](?!\s|s\b |(?<=[a-z] .)[NR][{_SINGLE}] [A-Z])"
    rf"|(?<!{LETTER})`"
    rf"|(?<![\d½¼¾])[\"”]|[\"”](?![\s,.;:)xX×-]|$)"  # a mark right after a number stands for inches
    r"|[“„«»「『＂《【]"
)
# What follows the apostrophe that begins a word, as in rock 'n' roll or the '80s.
_ELIDED = re.compile(rf"n[{_SINGLE}]? |(?:\d\ds?|em|til|tis|[Tt]was|cause|bout)\b(?![{_SINGLE}])")
_SINGLE_END = re.compile(rf"(?<!\s)(?<! [{_SINGLE}]n)['\u2019](?!{LETTER})")
_WORD_FOLLOWS = re.compile(rf" {LETTER}")
_DOUBLE = re.compile(r'(?<!\\)["“”]')


class Quote(NamedTuple):
    """A quoted text. `start` and `end` are its place in the prompt, with its marks."""

    text: str
    start: int
    end: int
    mark: str  # the opening mark, or "" for text that the prompt gives without quotes


def find_quotes(prompt: str) -> list[Quote]:
    """Return the outermost quotes of a prompt. Raises if it is not clear where one ends."""
    quotes: list[Quote] = []
    position = 0
    may_nest = True
    while opening := _OPENING.search(prompt, position):
        mark = opening[0]
        position = opening.end()
        if mark not in _SINGLE:
            end = _nested_end(prompt, position) if may_nest and mark in '"“' else None
            if end is None:
                may_nest = may_nest and mark not in '"“'  # the search would fail again, as slowly
                end = _closing_mark(prompt, position, mark)
        elif _ELIDED.match(prompt, position) and not _closes_soon(prompt, position):
            continue
        else:
            end = _closing_single_quote(prompt, position)
            if end is None and quotes:
                position = _after_apostrophes(prompt, position)
                continue
        if end is None:
            raise AmbiguousError(
                f"a quote is opened and never closed, at {prompt[opening.start() :]!r:.40}"
            )
        quotes.append(Quote(prompt[position:end].strip(), opening.start(), end + 1, mark))
        position = end + 1
        if len(quotes) > limits.LINES:
            raise AmbiguousError(f"prompt: over the limit of {limits.LINES:,} quotes")
    return quotes


def _after_apostrophes(prompt: str, start: int) -> int:
    """Return the place of the next opening mark of another kind, once no single quote can close."""
    marks = (mark for mark in _OPENING.finditer(prompt, start) if mark[0] not in _SINGLE)
    return next((mark.start() for mark in marks), len(prompt))


def _closing_mark(prompt: str, start: int, mark: str) -> int | None:
    closing = re.compile(rf"(?<!\\)[{_CLOSERS[mark]}]").search(prompt, start)
    return closing.start() if closing else None


def _nested_end(prompt: str, start: int) -> int | None:
    """Find the end of a double quote that may hold others, as in "A sign "OPEN" at night"."""
    depth = 1
    for mark in _DOUBLE.finditer(prompt, start):
        before = prompt[mark.start() - 1]
        after = prompt[mark.end() : mark.end() + 1]
        opens = mark[0] == "“" or (mark[0] == '"' and before == " " and after.isalnum())
        depth += 1 if opens else -1
        if depth == 0:
            return mark.start()
    return None


def _closes_soon(prompt: str, start: int) -> bool:
    """Whether a mark that could stand for dropped letters opens a quote, as in '80s Night'."""
    rest = prompt[start : start + 200]
    end = _SINGLE_END.search(rest)
    if not end or rest.startswith("n") or _OPENING.search(rest, 0, end.start()):
        return False
    last_word = rest[: end.start()].rpartition(" ")[2]
    if not _may_be_apostrophe(rest, end.start()) and not last_word.isdigit():
        return True
    if last_word.lower().endswith("in"):
        return False
    if re.search(r"\b(?:an?|the) $", prompt[max(0, start - 6) : start - 1], re.IGNORECASE):
        raise AmbiguousError(
            f"the marks in {prompt[start - 1 : start + end.end()]!r:.80} could be quotes or "
            "apostrophes; use double quotes"
        )
    return True


def _may_be_apostrophe(prompt: str, place: int) -> bool:
    """Whether the mark at `place` could end a word such as "kids'" or "smilin'"."""
    ending = prompt[max(0, place - 2) : place].lower()
    return ending.endswith(("s", "in")) and prompt[place + 1 : place + 2] == " "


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
        if not _may_be_apostrophe(prompt, end.start()):
            break
        if _OPENING.search(prompt[end.end() : later.start()]):
            break
        if _may_be_apostrophe(prompt, later.start()) and _WORD_FOLLOWS.match(prompt, later.end()):
            raise AmbiguousError(
                f"{prompt[start - 1 : later.end()]!r:.80} could end at either apostrophe; "
                "use double quotes"
            )
        end = later
    for inner in _OPENING.finditer(prompt, start, end.start()):
        if inner[0] in _SINGLE and not _ELIDED.match(prompt, inner.end()):
            raise AmbiguousError(
                f"the single quotes in {prompt[start - 1 : end.end()]!r:.80} do not pair up; "
                "use double quotes"
            )
    return end.start()
