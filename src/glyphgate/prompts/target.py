"""Work out which text a prompt asks for. Where that could be two things, refuse to choose."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.prompts.cues import Cued, cued
from glyphgate.prompts.errors import AmbiguousError, NoTextError
from glyphgate.prompts.quotes import Quote, find_quotes
from glyphgate.prompts.repeats import without_mentions
from glyphgate.prompts.structured import Field, fields_of
from glyphgate.prompts.syntax import plain_prompt, plain_text
from glyphgate.prompts.unquoted import find_unquoted
from glyphgate.prompts.vocabulary import CARRIERS, WORDS, WRITTEN

_SPEAKS_OF_TEXT = re.compile(rf"{WORDS}|{CARRIERS}|{WRITTEN}", re.IGNORECASE)
_AROUND_A_WHOLE_PROMPT = re.compile(r"\W*(?:\d+[.)]\W*|/imagine prompt:\W*)?(?:--.*)?", re.DOTALL)
_TAG_ENDS = re.compile(r"(?:^|[,，]) ?$")
_BRACKETS = ("`", "《", "【")  # these also mark code, the titles of works and headings
_SHORT_TEXT = 4  # the most words of a prompt that is nothing but its text in quotes
_MANY_TEXTS = 3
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
        raise NoTextError(f"no text in quotes, and so no target, in {prompt!r:.60}")
    return Target(list(filter(None, lines)), left_out)


def _in_prompt(prompt: str, depth: int) -> list[Cued]:
    """Return a prompt's quotes, each of which is either drawn or not."""
    fields = fields_of(prompt)
    if fields is not None:
        return _in_fields(fields)
    prompt = plain_prompt(prompt)
    quotes = [quote for quote in find_quotes(prompt) if quote.text]
    if depth and len(quotes) == 1 and _is_whole(prompt, quotes[0]):
        return _in_quoted_prompt(quotes[0], depth)
    return _in_prose(prompt, quotes)


def _is_whole(prompt: str, quote: Quote) -> bool:
    return bool(_AROUND_A_WHOLE_PROMPT.fullmatch(prompt[: quote.start] + prompt[quote.end :]))


def _in_quoted_prompt(whole: Quote, depth: int) -> list[Cued]:
    """Look inside a prompt that stands in quotes as a whole."""
    inner = _in_prompt(whole.text, depth - 1)
    is_description = re.match(r"an? ", whole.text, re.IGNORECASE)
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
        if not _is_text(item, candidates, prompt):
            raise AmbiguousError(
                f"{item.quote.text!r:.60} could be text to draw, or "
                f"{item.meaning or 'a part of the description'}"
            )
    return items


def _unless_bracketed(item: Cued) -> Cued:
    """Leave out brackets without a cue, in a prompt that uses quotation marks for its text."""
    if item.role == "drawn" or item.quote.mark not in _BRACKETS:
        return item
    return replace(item, role="other", meaning=item.meaning or "a description")


def _is_heading(prompt: str, quote: Quote) -> bool:
    """Whether a quote is a heading such as 【背景】, with which Chinese prompts start a section."""
    before = prompt[max(0, quote.start - 10) : quote.start].rstrip(" *")
    starts_a_section = before[-1:] in "\n。；"
    return quote.mark == "【" and starts_a_section and quote.end < len(prompt)


def _is_text(item: Cued, candidates: Sequence[Cued], prompt: str) -> bool:
    """Whether a quote is surely text to draw. Without a cue, the rest of the prompt must tell."""
    if item.role == "drawn":
        return True
    if item.role == "bare" and item.quote.mark not in _BRACKETS:
        return _is_like_the_others(item, [one.quote for one in candidates if one.role == "drawn"])
    if len(candidates) > 1 or item.meaning == "unwanted" or item.quote.text.islower():
        return False
    # In 'a logo for a cafe called "Harbour"', the logo can show nothing else.
    return bool(_SPEAKS_OF_TEXT.search(prompt[: item.quote.start] + prompt[item.quote.end :]))


def _is_like_the_others(item: Cued, drawn: Sequence[Quote]) -> bool:
    """Whether a quote without a cue can be taken for one more text, beside those with cues.

    It is often a description if it has other marks than they have, or if it is in lower case, or
    a short tag between commas. A prompt with many texts has few such descriptions.
    """
    if not drawn:
        return True
    marks = [quote.mark for quote in drawn if quote.mark]
    if len(marks) > 1 and item.quote.mark not in marks:
        return False
    if len(drawn) >= _MANY_TEXTS and item.quote.start > 0:
        return True
    text = item.quote.text
    stands_alone = _TAG_ENDS.search(item.before) and _TAG_ENDS.match(item.after.lstrip()[:1])
    is_a_tag = stands_alone and len(text.split()) <= _SHORT_TEXT and text[-1].isalnum()
    return not (is_a_tag or re.fullmatch("[a-z -]+", text))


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
            item = replace(item, role="other", meaning="a second mention")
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
