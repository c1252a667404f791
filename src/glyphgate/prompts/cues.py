"""The grammar of cues: what the words around a quote say that it is.

Each rule has a pattern for the words before a quote, or after it, or both. The first rule that
fits decides. The words reach as far as the neighbouring quote or the end of the sentence.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from glyphgate.prompts.quotes import Quote
from glyphgate.prompts.vocabulary import (
    CARRIERS,
    DETERMINER,
    FUNCTION_WORD,
    LETTERING,
    SAYS,
    SHOWS,
    WORDS,
    WRITTEN,
    any_of,
)

# "drawn" is text to draw, and "other" is not. "either" could be both. "bare" has no cue at all.
Role = Literal["drawn", "other", "either", "bare"]

_REACH = 160  # characters on each side of a quote
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?]\s|[。！？]|(?<![:：\n])\n")


@dataclass(frozen=True)
class Cued:
    """A quote, the words around it, and the role that they give it."""

    quote: Quote
    before: str
    after: str
    role: Role = "bare"
    meaning: str = ""  # what the quote is, or could be, if it is not text to draw


class _Rule(NamedTuple):
    role: Role
    meaning: str
    before: re.Pattern[str]
    after: re.Pattern[str]


def _rule(role: Role, meaning: str = "", before: str = "", after: str = "") -> _Rule:
    """Make a rule. Its patterns must reach the quote, but for spaces and opening brackets."""
    reaching = rf"(?:{before})[\s*(\[]*$" if before else ""
    return _Rule(role, meaning, re.compile(reaching, re.I), re.compile(rf"[\s*]*(?:{after})", re.I))


_TEXT = f"(?:{SAYS}|{WORDS})"
_ABOUT_TEXT = f"(?:{_TEXT}|{WRITTEN}|{CARRIERS})"
_IS = r"(?: is| are|\s*[:：=]|[是为]：?)"
_CLAUSE = "[^,;，；]*"
_NAMING = rf"(?:\s*(?:{DETERMINER}|{_TEXT}|{CARRIERS}|{SHOWS}|{any_of('any draw use put new')}))*"
_NOT = any_of(
    r"not no never without avoid(?:ing)? omit instead_of rather_than \w+n['’]t remove erase delete",
    "不要[有]?(?:出现)? 不是 而非 没有 去掉 删除 删掉 避免 禁止(?:出现)?",
)
_CHANGE = any_of("(?:chang|replac|updat|rewrit|renam)(?:e|ing) swap edit modify correct turn")
_CHANGED = any_of(
    "(?:is_|be_)?(?:changed|replaced|swapped)_(?:to|with|by|for) becomes"
    " should_(?:now_)?(?:read|say)",
    "[^，]{0,8}(?:改|换|变)[为成]",
)
_INTO = any_of("to with into by for so")
_LIKE = any_of(
    "(?:style|manner|vein|spirit|aesthetics?|mood|atmosphere|look|feel|vibes?|colou?rs|palette)"
    "_(?:of|from) (?:inspired|influenced)_by styled_(?:after|like|as) reminiscent_of similar_to"
    " resembling evoking [aà]_la homage_to (?:as|like)_(?:seen_)?(?:in|from) look(?:s|ing)?_like",
    "模仿 仿照 参考 致敬 灵感来自",
)
_WORK = any_of(
    "films? movies? songs? albums? games? novels? series anime tv_show paintings? artworks? photo"
    " photograph picture image scene",
    "电影 小说 歌曲 游戏 动漫",
)
_SETTING = any_of("style mood aesthetic genre lighting camera lens", "风格 色调 基调 氛围 画风")
_DETAIL = any_of("artist location setting background colou?r", "地点 场景 背景")
_FONT = any_of("font(?:_family|_name)? typeface", "字体")
_STYLE = any_of(
    "styled? inspired themed like esque aesthetics? vibes? look mood atmosphere filter effect",
    "的?(?:风格|画风|氛围|质感|色调) 般 式 風",
)
_SPEAKER = any_of("he she they man woman girl boy child person narrator voice_?over voice")
_SPEAKS = any_of(r"says? saying (?:whisper|shout|ask|sing|yell|think|scream)(?:s|ing) repl\w+")
_FOLLOWED = any_of("followed accompanied guided supported complemented flanked joined")
_NOUN_PHRASE = rf"(?:(?!{FUNCTION_WORD}|{DETERMINER})[\w'-]+ ){{0,3}}"

_RULES = (
    _rule("drawn", before=rf"\bno(?:thing)?\b{_CLAUSE},? (?:except(?: for)?|other than|but)"),
    _rule("other", "not wanted", before=_NOT + _NAMING),
    _rule(
        "other",
        "to be replaced",
        before=rf"{_CHANGE}(?:(?! to | and | with | into )[^,;])*",
        after=rf"(?:(?!\band\b)[^,;])*?{_INTO}",
    ),
    _rule("other", "to be replaced", after=_CHANGED),
    _rule("either", "unwanted", before=r"(?:\bnot|n['’]t|\bnever|\bexcept)(?: \w+){0,5}"),
    _rule("other", "a style", before=rf"{_LIKE}(?: [\w'’-]+(?<!ing)){{0,3}}(?<!says)(?<!reads)"),
    _rule(
        "other", "a translation", before=any_of("meaning means translat(?:es|ed)_(?:to|as)", "意为")
    ),
    _rule("either", "the name of a work", before=rf"{_WORK},? (?:en)?titled"),
    _rule("either", "a heading", before=r"^[\s#-]*", after="[:：]"),
    _rule("either", "markup", before=r"<[^<>]*="),
    _rule("either", "speech", before=rf"{_SPEAKER}(?: \w+ly)? {_SPEAKS}(?: \w+ly)?[,:]?"),
    _rule("drawn", before=rf"{SAYS}[,:：]?"),
    _rule(
        "other",
        "a font",
        after=rf"-?(?:{_FONT}|字体)(?!{_IS})",
        before=r"(?<!text)(?<!word)\s|^|\W",
    ),
    _rule("drawn", before=rf"{WORDS}(?:{_IS}| of| like|,? such as)?"),
    _rule("other", "a style", after=rf"-?{_STYLE}(?! (?:an?|the) )"),
    _rule(
        "other",
        "a font",
        before=rf"(?:\b(?:in|using|use|with)(?: the| a)? |[,;(，] ?|^ ?){_FONT}{_IS}?",
    ),
    _rule("other", "a setting", before=rf"(?:[,;(，] ?|^\W*|\b(?:the|in) ){_SETTING}{_IS}?"),
    _rule(
        "drawn",
        after=rf"(?:, )?(?:is |are )?(?:\w+ly )?(?:{WRITTEN}|visible)"
        r"|[^，,]{0,3}字样|[一二两三四几]?个?大?字(?!体)",
    ),
    _rule("drawn", after=rf"(?!{FUNCTION_WORD}){_NOUN_PHRASE}的?(?:{WORDS}|{CARRIERS})"),
    _rule("drawn", before=rf"{CARRIERS}(?:{_IS}|上有?)?"),
    _rule(
        "drawn",
        after=rf"in (?:an? )?{_NOUN_PHRASE}(?:{LETTERING}|{WORDS})",
        before=r"(?<!of)(?<!by)\s|^",
    ),
    _rule("either", "the name of a work", before=_WORK),
    _rule("either", "a setting", before=rf"{_DETAIL}{_IS}?"),
    _rule("drawn", before=rf"{CARRIERS} (?:named|called)|{_FOLLOWED}(?: \w+){{0,2}} by"),
    _rule("drawn", before="名为", after=rf"的\w{{0,4}}(?:{WORDS}|{CARRIERS})"),
    _rule("either", "a name", before=any_of("named called known_as by", "名为 名叫 叫做")),
    _rule(
        "either",
        "the subject",
        before=any_of("of about for from themed?(?:_is)?", "主题[是为]? 关于"),
    ),
    _rule(
        "either",
        "a description",
        before=rf"{DETERMINER}|\ban? \w+",
        after=rf"(?!{FUNCTION_WORD})(?!\w+(?:ly|ed|ing)\b)[a-z]",
    ),
    _rule("drawn", before=rf"(?:{_ABOUT_TEXT}|{SHOWS}){_CLAUSE}"),
    _rule("drawn", before=rf"(?:{_TEXT}|{WRITTEN}|{LETTERING}){_CLAUSE}[,，]|[:：]"),
    _rule("drawn", after=rf"{_CLAUSE}(?:{_ABOUT_TEXT}|{LETTERING})|(?:on|above|below|at the) "),
    _rule("either", "a description", after="的"),
)
_JOINED = re.compile(r"(?:[\s,;、，；/&+*•和与及-]|\d+[.)]|\b(?:and|then|nor)\b|以及)*", re.I)
_ALTERNATIVE = re.compile(r",? ?(?:or|或者?) ?", re.I)
_REPLACEMENT = re.compile(rf"(?:{_INTO}|{_CHANGED}){_NAMING}[\s:：]*$", re.I)


def cued(prompt: str, quotes: Sequence[Quote]) -> list[Cued]:
    """Give each quote its role."""
    starts = [*(quote.start for quote in quotes), len(prompt)]
    ends = [0, *(quote.end for quote in quotes)]
    gaps = [prompt[end:start] for end, start in zip(ends, starts, strict=True)]
    results: list[Cued] = []
    for quote, gap, next_gap in zip(quotes, gaps, gaps[1:], strict=False):
        before = _SENTENCE_END.split(gap[-_REACH:])[-1]
        after = _SENTENCE_END.split(next_gap[:_REACH])[0]
        result = _by_rules(Cued(quote, before, after))
        results.append(_following(results[-1], gap, result) if results else result)
    # A cue after a list holds for all of it, as in: "A" and "B" written on a wall.
    for index in reversed(range(len(results) - 1)):
        if results[index].role == "bare" and _JOINED.fullmatch(gaps[index + 1]):
            results[index] = _like(results[index + 1], results[index])
    return results


def _by_rules(item: Cued) -> Cued:
    for rule in _RULES:
        if rule.after.match(item.after) and rule.before.search(item.before):
            return replace(item, role=rule.role, meaning=rule.meaning)
    return item


def _following(previous: Cued, gap: str, item: Cued) -> Cued:
    """Let a quote take its role from the one before it, if only a conjunction is between them."""
    if previous.meaning == "to be replaced" and _REPLACEMENT.search(gap[-_REACH:]):
        return replace(item, role="drawn", meaning="")
    if _ALTERNATIVE.fullmatch(gap):
        if previous.role == "other":
            return _like(previous, item)
        return replace(item, role="either", meaning="an alternative")
    if item.meaning == "a description" and previous.role == "drawn" and "," not in gap:
        item = replace(item, role="bare") if _JOINED.fullmatch(gap) else item
    if item.role == "bare" and _JOINED.fullmatch(gap):
        if previous.role == "other" and not re.search(r"[a-z和与及、]", gap):
            return item  # after "not A, B", it is open whether B is wanted
        return _like(previous, item)
    return item


def _like(model: Cued, item: Cued) -> Cued:
    return replace(item, role=model.role, meaning=model.meaning)
