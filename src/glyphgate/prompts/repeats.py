"""Tell a text that is to be drawn a second time from a second mention of it."""

import re
from collections.abc import Iterable, Sequence

from glyphgate.prompts.cues import JOINED, Cued
from glyphgate.prompts.vocabulary import CARRIERS, SAYS, SHOWS, WORDS, any_of

_MENTION = "a second mention"
_FEW = 3
_PLAIN_WORDS = any_of("texts? words? letters? phrase", "字")
# What gives a text a place of its own: a thing that bears it, or a part of a layout.
_OWN_PLACE = re.compile(
    rf"{CARRIERS}|{SAYS}|(?!{_PLAIN_WORDS}){WORDS}|\ban? (?:\w+ ){{1,3}}(?:with|{SHOWS})", re.I
)
_ON_SOMETHING = re.compile(r"\b(?:on|onto) (?:an?|another)\b", re.I)
_SOMETHING_NEW = re.compile(
    any_of(
        "an? another other second third also again too left right top bottom back",
        "另 也 又 再 同样 左 右 顶部 底部 [上下]方",
    ),
    re.I,
)
_SPELT_OUT = re.compile(r"\w(?:[ ,.-]+\w)+\.?")
_LEAD = re.compile(r"\b(?:an?|the)\b(?!.*\b(?:an?|the)\b).*", re.I | re.DOTALL)
_CARRIER = re.compile(CARRIERS, re.I)


def without_mentions(items: Sequence[Cued]) -> list[Cued]:
    """Change the role of each quote that only speaks of a text which an earlier quote asked for."""
    results: list[Cued] = []
    drawn: dict[str, Cued] = {}  # by their letters
    for item in items:
        letters = "".join(filter(str.isalnum, item.quote.text.casefold())) or item.quote.text
        if item.role != "other" and not _goes_on_a_list(item, results):
            if letters in drawn:
                item = _as_repeat(item, drawn[letters])
            elif _is_a_part(item, drawn.values()) and not _OWN_PLACE.search(_clause(item)):
                # In a long layout, a word of the title is often a label of its own too.
                is_plain = len(items) <= _FEW or re.search(_PLAIN_WORDS, _clause(item), re.I)
                item = _mention(item) if is_plain else item
        if item.role not in ("other", "either"):
            drawn.setdefault(letters, item)
        results.append(item)
    return results


def _goes_on_a_list(item: Cued, earlier: Sequence[Cued]) -> bool:
    is_joined = item.before.strip() and JOINED.fullmatch(item.before)
    is_spoken_of = re.match(rf"\s*(?:{_PLAIN_WORDS}|.个字|is\b)", item.after, re.I)
    return bool(is_joined and not is_spoken_of and earlier and earlier[-1].role != "other")


def _mention(item: Cued) -> Cued:
    """In 'The word "Sale" is printed on a tag', the tag may or may not be the same one."""
    return item.having("either" if _ON_SOMETHING.search(item.after) else "other", _MENTION)


def _as_repeat(item: Cued, first: Cued) -> Cued:
    """Decide about a quote with the same letters as the earlier one, `first`."""
    is_spelt_out = item.quote.text != first.quote.text and _SPELT_OUT.fullmatch(item.quote.text)
    if is_spelt_out or not _OWN_PLACE.search(_clause(item)):
        return _mention(item)
    if _lead(item) == _lead(first) and not re.search(r"\band\b", item.before):
        return item.having("other", _MENTION)  # the whole description is repeated
    if _SOMETHING_NEW.search(item.before):
        return item
    return item.having("other" if _carriers(item) <= _carriers(first) else "either", _MENTION)


def _is_a_part(item: Cued, drawn: Iterable[Cued]) -> bool:
    """Whether a quote is a word or a letter of an earlier text, as in: The "O" is a doughnut."""
    text = item.quote.text
    texts = [earlier.quote.text for earlier in drawn if text in earlier.quote.text]
    if not texts or (len(text) == 1 and text.isalpha()):
        return bool(texts)
    whole_word = re.compile(rf"(?<![A-Za-z\d]){re.escape(text)}(?![A-Za-z\d])")
    return any(map(whole_word.search, texts))


def _clause(item: Cued) -> str:
    return re.split(r"[,;，；]", item.before.rstrip(" ,，"))[-1]


def _lead(item: Cued) -> str:
    """Return the words before a quote, from the last article on."""
    lead = _LEAD.search(item.before)
    return (lead[0] if lead else item.before).casefold().strip()


def _carriers(item: Cued) -> set[str]:
    return set(_CARRIER.findall(item.before.casefold()))
