"""Work out which text a prompt asks for. Where that could be two things, refuse to choose."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.prompts.cues import Cued, cued
from glyphgate.prompts.doubts import is_text
from glyphgate.prompts.errors import AmbiguousError, NoTextError
from glyphgate.prompts.quotes import Quote, find_quotes
from glyphgate.prompts.repeats import without_mentions
from glyphgate.prompts.structured import Field, fields_of
from glyphgate.prompts.syntax import plain_prompt, plain_text
from glyphgate.prompts.unquoted import find_unquoted
from glyphgate.prompts.vocabulary import CARRIERS, WORDS, WRITTEN

_SPEAKS_OF_TEXT = re.compile(rf"{WORDS}|{CARRIERS}|{WRITTEN}", re.IGNORECASE)
_AROUND_A_WHOLE_PROMPT = re.compile(r"\W*(?:\d+[.)]\W*|/imagine prompt:\W*)?(?:--.*)?", re.DOTALL)
_DESCRIBES = re.compile(r"an? (?:\S+ ){2}", re.IGNORECASE)
_BRACKETS = ("《", "【")  # these also mark the titles of works, and headings
_SECTION = re.compile(
    "背景|主[体题]|风格|场景|画面|构图|文[字本案]|内容|标题|描述|要求|提示词|任务|海报|风$"
)
_SHORT_TEXT = 4  # the most words of a prompt that is nothing but its text in quotes
_MOST_UNWRAPPED = 3


class LeftOut(NamedTuple):
    """A quote that is not text to draw, and what it is instead."""

    text: str
    meaning: str


class Target(NamedTuple):
    """The lines that a prompt asks for, and its other quotes."""

    lines: list[str]
    left_out: list[LeftOut]


def find_target(prompt: str) -> Target:
    """Return a prompt's target. Raises `NoTextError` or `AmbiguousError` if it has none."""
    if len(prompt) > limits.TEXT_CHARACTERS:
        raise GlyphgateError(f"prompt: over the limit of {limits.TEXT_CHARACTERS:,} characters")
    items = _in_prompt(prompt, _MOST_UNWRAPPED)
    lines = [plain_text(item.quote) for item in items if item.role != "other"]
    left_out = [LeftOut(item.quote.text, item.meaning) for item in items if item.role == "other"]
    if not any(lines):
        if left_out:
            text, meaning = left_out[0]
            raise NoTextError(f"no target in {prompt!r:.60}, since {text!r:.40} is {meaning}")
        raise NoTextError(f"no text to draw is named in {prompt!r:.60}; put it in quotes")
    return Target(list(filter(None, lines)), left_out)


def _in_prompt(prompt: str, depth: int) -> list[Cued]:
    """Return a prompt's quotes, each of which is either drawn or not."""
    fields = fields_of(prompt)
    if fields is not None:
        return _in_fields(fields)
    prompt = plain_prompt(prompt)
    quotes = [quote for quote in find_quotes(prompt) if quote.text]
    if depth and len(quotes) == 1 and _is_a_prompt(prompt, quotes[0]):
        return _in_quoted_prompt(quotes[0], depth)
    return _in_prose(prompt, quotes)


def _is_a_prompt(prompt: str, quote: Quote) -> bool:
    """Whether a quote holds the whole description, with at most a label and settings around it."""
    if _AROUND_A_WHOLE_PROMPT.fullmatch(prompt[: quote.start] + prompt[quote.end :]):
        return True
    (item,) = cued(prompt, [quote])
    has_no_cue = item.role in ("bare", "either")
    quotes_again = item.role == "likely" and re.search(r"\s['\"‘“]\w", quote.text)
    return bool((has_no_cue or quotes_again) and _DESCRIBES.match(quote.text))


def _in_quoted_prompt(whole: Quote, depth: int) -> list[Cued]:
    """Look inside a prompt that stands in quotes as a whole."""
    inner = _in_prompt(whole.text, depth - 1)
    is_description = _DESCRIBES.match(whole.text) or re.fullmatch(r"[a-z ]+,.*", whole.text)
    if inner and (is_description or _SPEAKS_OF_TEXT.search(whole.text)):
        return inner
    if inner or is_description or len(whole.text.split()) > _SHORT_TEXT:
        raise AmbiguousError(
            f"the whole prompt is in quotes, so {whole.text!r:.60} could be a description or text "
            "to draw"
        )
    return [Cued(whole, "", "", "drawn")]


def _in_prose(prompt: str, quotes: Sequence[Quote]) -> list[Cued]:
    quotes = [quote for quote in quotes if not _is_heading(prompt, quote)]
    quotes = sorted([*quotes, *find_unquoted(prompt, quotes)], key=lambda quote: quote.start)
    items = without_mentions(cued(prompt, quotes))
    if any(item.role == "drawn" and item.quote.mark not in _BRACKETS for item in items):
        items = list(map(_unless_bracketed, items))
    candidates = [item for item in items if item.role != "other"]
    for item in candidates:
        if not is_text(item, candidates, prompt):
            meaning = item.meaning or "a part of the description"
            raise AmbiguousError(f"{item.quote.text!r:.60} could be text to draw, or {meaning}")
    return items


def _unless_bracketed(item: Cued) -> Cued:
    """Leave out brackets without a cue, in a prompt that uses quotation marks for its text."""
    if item.role == "drawn" or item.quote.mark not in _BRACKETS:
        return item
    return item.having("other", item.meaning or "a title or a heading")


def _is_heading(prompt: str, quote: Quote) -> bool:
    """Whether a quote is a heading such as 【背景】, with which Chinese prompts start a section."""
    before = prompt[max(0, quote.start - 10) : quote.start].rstrip(" *")
    starts_a_section = before[-1:] in "\n。；" or prompt.startswith("【")
    has_a_section = prompt[quote.end : quote.end + 1].strip("\n，。的")
    is_introduced = before.endswith(("写着", "写有"))
    if not (quote.mark == "【" and starts_a_section and has_a_section) or is_introduced:
        return False
    if prompt.count("【") == 1 and not _SECTION.search(quote.text):
        raise AmbiguousError(f"{quote.text!r:.60} could be text to draw, or a heading")
    return True


def _in_fields(fields: Sequence[Field]) -> list[Cued]:
    """Return the texts of a JSON prompt. Its descriptions often quote its text fields again."""
    texts: list[Cued] = []
    described: list[Cued] = []
    doubtful: list[Field] = []
    for field in fields:
        quoted = _in_field(field)
        if quoted:
            (described if field.kind == "description" else texts).extend(quoted)
        elif field.kind == "text":
            texts.append(Cued(Quote(field.value, 0, 0, '"'), "", "", "drawn"))
        elif field.kind == "either":
            doubtful.append(field)
    for item in described:
        if item.role != "other" and _is_among(item.quote.text, texts):
            item = item.having("other", "a second mention")
        texts.append(item)
    for field in doubtful:
        if not _is_among(field.value, texts):
            raise AmbiguousError(
                f"the JSON field {field.key!r:.40} could be text to draw, or a description: "
                f"{field.value!r:.60}"
            )
    return texts


def _in_field(field: Field) -> list[Cued]:
    """Return the quotes in a field's value, unless the value is itself the text to draw."""
    value = plain_prompt(field.value)
    if field.kind == "text" and not (_SPEAKS_OF_TEXT.search(value) or value[:1] in "\"'“"):
        return []
    return _in_prose(value, find_quotes(value))


def _is_among(text: str, items: Sequence[Cued]) -> bool:
    drawn = " ".join(item.quote.text for item in items if item.role != "other")
    return f" {' '.join(text.casefold().split())} " in f" {' '.join(drawn.casefold().split())} "
