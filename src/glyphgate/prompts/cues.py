"""Give each quote its role, by the grammar's rules and by how it is joined to its neighbours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from glyphgate.prompts.quotes import Quote
from glyphgate.prompts.rules import CHANGED, COMMAND, DESCRIPTION, NAMING, OLD, RULES, Role
from glyphgate.prompts.vocabulary import any_of

_REACH = 160  # characters on each side of a quote
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?]\s|[。！？]|(?<![:：\n])\n|\\n")
JOINED = re.compile(r"(?:[\s,;、，；/&+*•和与及-]|\d+[.)]|\b(?:and|then|nor)\b|以及)*", re.I)
_ALTERNATIVE = re.compile(r",? ?(?:or|或者?) ?|[|:]", re.I)

_CHANGE = COMMAND + any_of(
    "change replace update rewrite rename swap switch edit modify alter correct fix turn convert"
    " transform translate"
)
_COMMANDS_A_CHANGE = re.compile(rf"{_CHANGE}(?:(?! (?:to|and|with|into|so) )[^,;])*$", re.I)
_INTO = re.compile(
    rf"(?:(?!\band\b)[^,;.]){{0,60}}?(?:\b(?:to|with|into|by|for|so (?:that )?it)\b|{CHANGED}|->|→)"
    + NAMING,
    re.I,
)
_CHANGES_IT = re.compile(
    rf"(?:{_CHANGE} (?:it|that|this) (?:to|with|into)|\bmake it (?:say|read)){NAMING}$", re.I
)
_REPLACED_BY_A_THING = re.compile(rf"{COMMAND}replace{NAMING}$", re.I)
_ARROW = re.compile(r"\s*(?:-{1,2}>|→|=>)\s*")


@dataclass(frozen=True)
class Cued:
    """A quote, the words around it, and the role that they give it."""

    quote: Quote
    before: str
    after: str
    role: Role = "bare"
    meaning: str = ""  # what the quote is, or could be, if it is not text to draw

    def having(self, role: Role, meaning: str = "") -> "Cued":
        return replace(self, role=role, meaning=meaning)


def cued(prompt: str, quotes: Sequence[Quote]) -> list[Cued]:
    """Give each quote its role."""
    starts = [*(quote.start for quote in quotes), len(prompt)]
    ends = [0, *(quote.end for quote in quotes)]
    gaps = [prompt[end:start] for end, start in zip(ends, starts, strict=True)]
    items: list[Cued] = []
    for quote, gap, next_gap in zip(quotes, gaps, gaps[1:], strict=False):
        before = _SENTENCE_END.split(gap[-_REACH:])[-1]
        after = _SENTENCE_END.split(next_gap[:_REACH])[0]
        item = _by_rules(Cued(quote, before, after))
        items.append(_following(items[-1], gap, item) if items else item)
    # A cue after a list holds for all of it, as in: "A" and "B" written on a wall.
    for index in reversed(range(len(items) - 1)):
        following = items[index + 1]
        is_open = items[index].role in ("bare", "likely") and following.role != "bare"
        if is_open and JOINED.fullmatch(gaps[index + 1]):
            items[index] = items[index].having(following.role, following.meaning)
    _mark_edits(items, gaps)
    return items


def _by_rules(item: Cued) -> Cued:
    for rule in RULES:
        if rule.after.match(item.after) and rule.before.search(item.before):
            return item.having(rule.role, rule.meaning)
    return item


def _following(previous: Cued, gap: str, item: Cued) -> Cued:
    """Let a quote take its role from the one before it, if only a conjunction is between them."""
    if _ALTERNATIVE.fullmatch(gap):
        if previous.role == "other":
            return item.having(previous.role, previous.meaning)
        return item.having("either", "an alternative")
    if not JOINED.fullmatch(gap):
        return item
    has_conjunction = re.search(r"[a-z和与及、]", gap)
    is_open = item.role in ("bare", "likely") or (item.meaning == DESCRIPTION and has_conjunction)
    if not is_open or (previous.role == "other" and not has_conjunction):
        return item  # after "not A, B", it is not known whether B is wanted
    if not has_conjunction and re.match(" [a-z]", item.after) and previous.role == "drawn":
        return item  # a comma may start a new phrase, as in: "OPEN", "Tron" colours
    return item.having(previous.role, previous.meaning)


def _mark_edits(items: list[Cued], gaps: Sequence[str]) -> None:
    """Find the pairs of an old text and the new one that is to take its place."""
    after_a_pair = False
    for index, item in enumerate(items):
        is_commanded = _COMMANDS_A_CHANGE.search(item.before) or (item.role, item.meaning) == (
            "other",
            OLD,
        )
        goes_on = after_a_pair and JOINED.fullmatch(gaps[index])
        has_next = index + 1 < len(items)
        if has_next and (is_commanded or goes_on) and _INTO.fullmatch(gaps[index + 1][:_REACH]):
            items[index] = item.having("other", OLD)
            items[index + 1] = items[index + 1].having("drawn")
            after_a_pair = True
        elif index and _CHANGES_IT.search(item.before):
            items[index - 1] = items[index - 1].having("other", OLD)
            items[index] = item.having("drawn")
        elif _REPLACED_BY_A_THING.search(item.before):
            items[index] = item.having("other", OLD)
        elif len(items) == 2 and has_next and _ARROW.fullmatch(gaps[1]):
            items[index] = item.having("either", OLD)
