"""The grammar of cues: what the words around a quote say that it is.

Each rule has a pattern for the words before a quote, or after it, or both. The first rule that
fits decides. The words reach as far as the neighbouring quote or the end of the sentence.
"""

import re
from typing import Literal, NamedTuple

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

# "drawn" is text to draw, and "other" is not. "either" could be both. A "likely" quote has a cue
# that is weak or further away, and a "bare" one has none.
Role = Literal["drawn", "other", "either", "likely", "bare"]

# What a quote is, or could be, if it is not text to draw.
UNWANTED = "unwanted text"
OLD = "text to be replaced"
DESCRIPTION = "a description"
NAME = "a name"
SUBJECT = "what the picture is about"
SPEECH = "speech"


class Rule(NamedTuple):
    role: Role
    meaning: str
    before: re.Pattern[str]
    after: re.Pattern[str]


def _rule(role: Role, meaning: str = "", before: str = "", after: str = "") -> Rule:
    """Make a rule. Its patterns must reach the quote, but for spaces and opening brackets."""
    reaching = rf"(?:{before})[\s*(\[]*$" if before else ""
    return Rule(role, meaning, re.compile(reaching, re.I), re.compile(rf"[\s*]*(?:{after})", re.I))


_TEXT = f"(?:{SAYS}|{WORDS})"
_ABOUT_TEXT = f"(?:{_TEXT}|{WRITTEN}|{CARRIERS})"
_IS = r"(?: is| are|\s*[:：=]|[是为]：?)"
_CLAUSE = "[^,;，；]*"
_NOUN_PHRASE = rf"(?:(?!{FUNCTION_WORD}|{DETERMINER})[\w'-]+ ){{0,3}}"
_FILLER = any_of(
    "any other extra additional usual old new draw use put render like such_as misspellings? with"
)
# The words that may stand between a cue and its quote, as in: do not write the word "...".
NAMING = rf"(?:[\s:：]*(?:{DETERMINER}|{_TEXT}|{CARRIERS}|{SHOWS}|{_FILLER}))*[\s:：]*"
# The start of a command. Elsewhere "change" and "turn" are nouns, as in "a right turn sign".
COMMAND = r"(?:^\W*|[,;:] *|\b(?:and|then|please|now|to|you|just) )"

_NOT = any_of(
    r"not no never neither without avoid(?:ing)? omit exclude leave_out free_of \w+n['’]t"
    " instead_of rather_than as_opposed_to in_place_of replacing",
    "(?:不要|不能|请勿|禁止)有?(?:出现)? 不是 而非 没有 去掉 删除 删掉 避免",
)
_REMOVE = any_of("remove erase delete get_rid_of")
_KEEP = any_of("forget omit remove erase delete change alter only")
_OLD = any_of(
    "(?:old|original|current|existing)_(?:text|words?) currently_(?:says|reads) where_it_says"
)
CHANGED = any_of(
    "(?:is_|be_)?(?:changed|replaced|swapped)_(?:to|with|by|for) should_(?:now_)?(?:read|say)",
    "[^，]{0,8}(?:改|换|变)[为成]",
)
_LIKE = any_of(
    "(?:style|manner|vein|spirit|aesthetics?|mood|atmosphere|look|feel|vibes?|colou?rs|palette)"
    "_(?:of|from) (?:inspired|influenced)_by styled_(?:after|like|as) reminiscent_of similar_to"
    " resembling evoking [aà]_la homage_to (?:as|like)_(?:seen_)?(?:in|from) look(?:s|ing)?_like"
    " based_on parody_of",
    "模仿 仿照 参考 致敬 灵感来自",
)
_WORK = any_of(
    "films? movies? songs? albums? games? novels? series anime tv_show paintings? artworks? photo"
    " photograph picture image scene",
    "电影 小说 歌曲 游戏 动漫",
)
_OF_A_WORK = rf"(?: (?:{DETERMINER}|{_WORK}|[\w.]+['’]s|(?-i:[A-Z])\w+|\d{{4}}s?|classic|old))*"
_SETTING = any_of("style mood aesthetic genre lighting lens", "风格 色调 基调 氛围 画风")
_DETAIL = any_of(
    "artist location setting background colou?r camera scene subject composition description"
    " prompt",
    "地点 场景 背景",
)
_FONT = any_of("font(?:_family|_name)? typeface", "字体")
_STYLE = any_of(
    "style inspired themed esque aesthetics? vibes? look mood atmosphere lighting cinematography"
    " (?:colou?r_)?(?:scheme|palette)",
    "的?(?:风格|画风|氛围|质感|色调) 般 式 風",
)
_PERSON = any_of(
    "he she they m[ae]n wom[ae]n girls? boys? child(?:ren)? kids? person people students? narrator"
    " voice_?over voice"
)
_SPEAKS = any_of(r"says? saying (?:whisper|shout|ask|sing|yell|think|scream)(?:s|ing) repl\w+")
_FOLLOWED = any_of("followed accompanied guided supported complemented flanked joined")
_NAMES_ITS_OWNER = any_of("logo storefront signboard wordmark invitation business_card")
_PLACE = any_of(
    "(?:on|at|in|near|across|along)_the_(?:top|bottom|left|right|cent(?:er|re)|middle|side|front)"
    " on_(?:it|an?|the|its|his|her|top) above below beneath underneath"
)

RULES = (
    # Text that is not wanted
    _rule("drawn", before=rf"\bno(?:thing)?\b{_CLAUSE},? (?:except(?: for)?|other than|but)"),
    _rule("drawn", before=rf"(?:\bnot|n['’]t|\bnever) {_KEEP}{NAMING}"),
    _rule("bare", before=r"[a-z] (?-i:No)\.?"),
    _rule("other", UNWANTED, before=_NOT + NAMING),
    _rule("other", UNWANTED, before=rf"{COMMAND}{_REMOVE}(?: the \w+)?{NAMING}"),
    _rule(
        "other",
        UNWANTED,
        after=r"(?:must|should|is|does|shall)(?: not|n['’]t| never)"
        r" (?:be )?(?:appear|visible|shown|drawn|present)",
    ),
    _rule("other", OLD, before=_OLD + NAMING),
    _rule("other", OLD, after=CHANGED),
    _rule("either", OLD, before=any_of("substitute") + NAMING),
    _rule(
        "either",
        UNWANTED,
        before=rf"(?:\bnot|n['’]t|\bnever|\bexcept)(?: (?!{CARRIERS})\w+){{0,4}}",
    ),
    # Styles, fonts, works and speech
    _rule("other", "a style", before=_LIKE + _OF_A_WORK),
    _rule(
        "other",
        "a translation",
        before=any_of("meaning means translat(?:es|ed)_(?:to|as)", "意为"),
        after=r"(?! ?in\b)",
    ),
    _rule("either", "the name of a work", before=rf"{_WORK},? (?:en)?titled"),
    _rule("either", "the name of a work", before=rf"{_PERSON}(?: is| are)? read(?:s|ing)"),
    _rule("either", "a heading", before=r"^[\s#-]*", after="[:：]"),
    _rule("either", "markup", before=r"<[^<>]*="),
    _rule("either", SPEECH, before=rf"{_PERSON}(?: \w+ly)? {_SPEAKS}(?: \w+ly)?[,:]?"),
    _rule("either", "a translation", before=any_of("meaning means")),
    _rule("drawn", before=rf"{SAYS}[,:：]?"),
    _rule("drawn", before=rf"{WORDS}(?:{_IS}| of| like|,? such as)?"),
    _rule(
        "other",
        "a font",
        before=r"\b(?:in|using|use|with)(?: an?| the)?|^|[,，用]",
        after=rf"-?(?:\w+ )?{_FONT}(?! (?:size|colou?r|design))",
    ),
    _rule("other", "a style", after=rf"-like\b|-?{_STYLE}(?! (?:an?|the) )"),
    _rule(
        "other",
        "a font",
        before=rf"(?:\b(?:in|using|use|with)(?: the| a)? |(?:[,;(，]|^) ?(?:{WORDS} )?)"
        rf"{_FONT}{_IS}?",
    ),
    _rule("other", "a font", before=rf"{_FONT}(?: is| should be|采用|使用|选用)"),
    _rule("either", "a font", before=rf"{_FONT} \(?(?:like|such as|e\.g\.,?)"),
    _rule("other", "a setting", before=rf"(?:[,;(，] ?|^\W*|\b(?:the|in) ){_SETTING}{_IS}?"),
    _rule("other", "a setting", before=rf"(?:[,;(]|^) ?\w+ {_SETTING}{_IS}"),
    _rule(
        "either",
        "a font or a style",
        before=r"^,? ?(?:\w+ )?(?:in|using)|使用|采用|\b(?:shot|trending) (?:on|with)",
    ),
    # Text to draw, by the words next to it
    _rule(
        "drawn",
        after=rf"(?:, (?!glow))?(?:is |are )?(?:\w+ly )?(?:{WRITTEN}|visible)"
        r"|[^，,]{0,3}字样|[一二两三四几]?个?大?字(?!体)",
    ),
    _rule(
        "either",
        DESCRIPTION,
        before=DETERMINER,
        after=rf"{_NOUN_PHRASE}{CARRIERS} (?:that |with the )?{_TEXT}",
    ),
    _rule("drawn", after=rf"(?!{FUNCTION_WORD}){_NOUN_PHRASE}的?(?:{WORDS}|{CARRIERS})"),
    _rule("drawn", before=rf"{CARRIERS}(?:{_IS}|上有?| named| called| (?:\w+ )?with)?"),
    _rule("drawn", before=rf"{_NAMES_ITS_OWNER} (?:for|of)|{_FOLLOWED}(?: \w+){{0,2}} by"),
    _rule("drawn", before="名为", after=rf"的\w{{0,4}}(?:{WORDS}|{CARRIERS})"),
    _rule(
        "drawn",
        before=r"(?<!of)(?<!by)\s|^",
        after=rf"in (?:an? )?{_NOUN_PHRASE}(?:{LETTERING}|{WORDS})",
    ),
    # Names and descriptions
    _rule("either", "the name of a work", before=rf"{_WORK}|\w['’]s|\b(?:playing|watching)"),
    _rule("either", "a setting", before=rf"{_DETAIL}{_IS}?"),
    _rule("either", NAME, before=any_of("named called known_as by", "名为 名叫 叫做")),
    _rule(
        "either", SUBJECT, before=any_of("of about for from themed?(?:_is)?", "主题[是为]? 关于")
    ),
    _rule(
        "either",
        SUBJECT,
        before=r"^(?:the)?",
        after=r"(?:stand|sitt|hold|wear|walk|rid|fly|runn)ing\b",
    ),
    _rule(
        "either",
        DESCRIPTION,
        before=rf"{DETERMINER}|\ban? \w+",
        after=rf"(?!{FUNCTION_WORD})(?!\w+(?:ly|ed|ing)\b)[a-z]",
    ),
    # Weaker cues
    _rule("drawn", before=rf"{SHOWS}(?: \w+ly)?[:：]?"),
    _rule("drawn", before=rf"{WRITTEN} with"),
    _rule("drawn", before=r"^(?! with $).*", after=_PLACE),
    _rule("likely", before=rf"(?:{_ABOUT_TEXT}|{SHOWS}|\b(?:with|has)\b|旁边){_CLAUSE}"),
    _rule("likely", before=rf"(?:{_TEXT}|{WRITTEN}|{LETTERING}){_CLAUSE}[,，]|[:：]"),
    _rule("likely", after=rf"{_CLAUSE}(?:{_ABOUT_TEXT}|{LETTERING})"),
    _rule("either", DESCRIPTION, after="的"),
)
