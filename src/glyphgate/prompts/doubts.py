"""Decide about a quote whose own cue is weak, from the rest of its prompt."""

import re
from collections.abc import Sequence

from glyphgate.prompts.cues import Cued
from glyphgate.prompts.rules import DESCRIPTION, NAME, SPEECH, SUBJECT
from glyphgate.prompts.vocabulary import CARRIERS, WORDS, any_of

# Things that are made to show a name, and the words for text that leave no doubt.
_SHOWS_A_NAME = re.compile(
    any_of(
        r"signs? signage posters? banners? logos? covers? labels? cards? storefronts? \w*boards?"
        " flyers? text words? letters lettering typography",
        "招牌 海报 封面 标志",
    ),
    re.IGNORECASE,
)
_BUBBLE = re.compile(any_of("bubbles? balloons? comics? subtitles?"), re.IGNORECASE)
_BOOK = re.compile(any_of("cover book"), re.IGNORECASE)
_ANOTHER_THING = re.compile(
    rf"(?:\ban? [^,]* (?:with|has)|{CARRIERS}|{WORDS})[^,]*$|[:：]\s*$", re.IGNORECASE
)
_MANY_QUOTES = {"likely": 3, "bare": 4}  # from which a prompt counts as a layout


def is_text(item: Cued, candidates: Sequence[Cued], prompt: str) -> bool:
    """Whether a quote is surely text to draw. `candidates` are the quotes that may be."""
    if item.role == "drawn":
        return True
    if item.role == "either":
        return _is_settled(item, candidates, prompt)
    text = item.quote.text
    if item.quote.mark in ("《", "【") and item.role == "bare":
        return False
    drawn = [other.quote for other in candidates if other.role == "drawn"]
    if not drawn:
        return item.role == "likely" or not re.fullmatch("[a-z]+(?: [a-z]+)+", text)
    # A prompt that lays out many texts uses its quotes for those, unless their marks differ.
    marks = [quote.mark for quote in drawn if quote.mark]
    if item.role == "bare" and len(marks) > 1 and item.quote.mark not in marks:
        return False
    is_a_sentence = text[-1] in ".!?。！？" or len(text.split()) > 4
    is_a_layout = len(drawn) > 1 or len(candidates) >= _MANY_QUOTES[item.role]
    is_on_another_thing = item.role == "likely" and _ANOTHER_THING.search(item.before)
    is_like_a_text = (
        is_a_sentence or _is_shouted(text) or (is_on_another_thing and not text.islower())
    )
    return bool(is_like_a_text or (is_a_layout and item.quote.start > 0))


def _is_settled(item: Cued, candidates: Sequence[Cued], prompt: str) -> bool:
    """Whether the prompt shows that a name, a description or speech is to be written."""
    text = item.quote.text
    if item.meaning == SPEECH:
        return bool(_BUBBLE.search(prompt))
    if item.meaning not in (NAME, SUBJECT, DESCRIPTION, "the name of a work"):
        return False
    if _is_shouted(text):
        return True
    if item.before.endswith(" by "):  # a book's author
        return bool(_BOOK.search(prompt))
    if len(candidates) > 1 or text.islower():
        return False
    # In 'a logo for a cafe called "Harbour"', the logo can show nothing else.
    is_about_text = item.meaning == DESCRIPTION and _SHOWS_A_NAME.search(prompt)
    return bool(is_about_text or _SHOWS_A_NAME.search(prompt, 0, item.quote.start))


def _is_shouted(text: str) -> bool:
    """Whether a text is in capitals, as signs are and as the names of styles and works are not."""
    return text.isupper() and not re.search(r"\d", text)
