"""Tell a text that is to be drawn a second time from a second mention of it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from glyphgate.prompts.cues import Cued
from glyphgate.prompts.vocabulary import CARRIERS, SAYS, WORDS, any_of

# "The word", "its letters", or a quote that is its sentence's subject.
_REFERS_BACK = re.compile(
    rf"(?:^|[,;(]|\b(?:and|while|with|of|in|that|sure|ensure|make|spell|keep|under|below|above) )"
    rf"\W*(?:(?:the|this|its) (?:(?!other|second|same)\w+ ){{0,2}}?)?(?:{WORDS})?\W*$",
    re.IGNORECASE,
)
_IN_A_LIST = re.compile(r"[\s,、，]*(?:and|和)?\s*")
_SOMETHING_NEW = re.compile(
    any_of(
        "an? another other second third also again too left right top bottom back",
        "另 也 又 再 同样 左 右 顶部 底部 [上下]方",
    ),
    re.IGNORECASE,
)
_SPELT_OUT = re.compile(r"\w(?:[ ,.-]+\w)+\.?")
_LEAD = re.compile(r"\b(?:an?|the)\b(?!.*\b(?:an?|the)\b).*", re.IGNORECASE | re.DOTALL)
_CARRIER = re.compile(CARRIERS, re.IGNORECASE)
_INTRODUCED = re.compile(rf"{SAYS}\W*$", re.IGNORECASE)


def without_mentions(items: Sequence[Cued]) -> list[Cued]:
    """Change the role of each quote that only speaks of a text which an earlier quote asked for."""
    results: list[Cued] = []
    drawn: dict[str, Cued] = {}  # by their letters
    for item in items:
        letters = _letters(item.quote.text)
        if item.role != "other":
            item = _as_repeat(item, drawn[letters]) if letters in drawn else _as_part(item, drawn)
        if item.role in ("drawn", "bare"):
            drawn.setdefault(letters, item)
        results.append(item)
    return results


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text


def _mention(item: Cued) -> Cued:
    return replace(item, role="other", meaning="a second mention")


def _as_repeat(item: Cued, first: Cued) -> Cued:
    """Decide about a quote with the same letters as the earlier one, `first`."""
    if item.before and _IN_A_LIST.fullmatch(item.before):
        return item
    is_spelt_out = item.quote.text != first.quote.text and _SPELT_OUT.fullmatch(item.quote.text)
    if is_spelt_out or item.role != "drawn" or _refers_back(item):
        return _mention(item)
    lead = _lead(item)
    if lead == _lead(first) and not re.search(r"\band\b", item.before):
        return _mention(item)  # the whole description is repeated
    if _SOMETHING_NEW.search(item.before):
        return item
    if _carriers(item) <= _carriers(first):
        return _mention(item)
    return replace(item, role="either", meaning="a second mention")


def _as_part(item: Cued, drawn: dict[str, Cued]) -> Cued:
    """Decide about a quote that may pick out a word or a letter, as in: The "O" is a doughnut."""
    if not re.search(r"\b(?:the|this|its)\b", item.before[-30:], re.IGNORECASE):
        return item
    text = item.quote.text
    whole_word = re.compile(rf"(?<![A-Za-z]){re.escape(text)}(?![A-Za-z])")
    for earlier in drawn.values():
        is_letter = len(text) == 1 and text.casefold() in earlier.quote.text.casefold()
        if (is_letter or whole_word.search(earlier.quote.text)) and _refers_back(item):
            return _mention(item)
    return item


def _refers_back(item: Cued) -> bool:
    if _INTRODUCED.search(item.before) or not _REFERS_BACK.search(item.before):
        return False
    # In 'a door with the word "OPEN"', the door is new, although the word has "the" before it.
    clause = re.split(r"[,;]", item.before)[-1]
    return not re.search(r"\b(?:an?|another)\b", clause, re.IGNORECASE)


def _lead(item: Cued) -> str:
    """Return the words before a quote, from the last article on."""
    lead = _LEAD.search(item.before)
    return (lead[0] if lead else item.before).casefold().strip()


def _carriers(item: Cued) -> set[str]:
    return set(_CARRIER.findall(item.before.casefold()))
