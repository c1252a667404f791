"""Take the drawn text out of a vision-language model's answer, which may hold much else."""

import re
from typing import NamedTuple

from glyphgate.errors import GlyphgateError


class NoReadingError(GlyphgateError):
    """A vision-language reader refused a picture, or did not finish its answer."""


class Parts(NamedTuple):
    """An answer without its reasoning."""

    reply: str
    reasoned: bool


_THINKING = r"think|thinking|thought|reasoning|seed:think"
_REASONING_STARTS = re.compile(
    rf"<(?:{_THINKING})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)",
    re.IGNORECASE,
)
_REASONING_ENDS = re.compile(
    rf"</(?:{_THINKING})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<channel\|>"
    r"|<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)

_ANSWER_BOX = re.compile(r"<\|begin_of_box\|>(.*?)<\|end_of_box\|>", re.DOTALL)
_COORDINATES = r"[\d\s.,()\[\]]*"
_POSITION = re.compile(
    rf"<\|(?:box|quad|point)_start\|>{_COORDINATES}<\|\w+_end\|>|<\|det\|>{_COORDINATES}<\|/det\|>"
    rf"|<(box|quad|bbox)>{_COORDINATES}</\1>|(?:<\|?loc_?\d+\|?>)+",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"<\|/?\w+\|>|</?(?:ref|answer|s)>|<end_of_\w+>")
_FENCE = re.compile(r"^[ \t]*```[\w+-]*[ \t]*$|```", re.MULTILINE)

_POLITE = r"(?:(?:sure|certainly|of course|okay|ok)[!,.] ?)?"
_PICTURE = r"(?:image|picture|photo)"
_READS = r"(?:reads?|says?|is|are|contains|shows|displays)"
_ABOUT_TEXT = r"(?:text|transcription|words?|numbers?)"
_WHERE = rf"(?: (?:[a-z]+ ){{0,3}}(?:in|on|from|of) (?:the|this|your) (?:\w+ )?(?:{_PICTURE}|sign))"
# Each of these speaks of the picture's text, and ends in a colon or before a quote.
_INTRODUCTION = re.compile(
    rf"[*\s]*{_POLITE}(?:"
    rf"here(?: is|'s| are) (?:all )?(?:the|a) (?:\w+ )?{_ABOUT_TEXT}\b[^:\n]{{0,80}}(?=:)"
    rf"|the (?:\w+ )?{_ABOUT_TEXT}{_WHERE}? {_READS}(?: as follows)?"
    rf"|(?:the|this) (?:{_PICTURE}|sign) {_READS}(?: the (?:following )?{_ABOUT_TEXT})?"
    rf"|(?:(?:transcribed|extracted|recogni[sz]ed|detected) text|transcription|text{_WHERE})"
    r"(?=\**:)"
    r"|图片?[中上]的文[字本](?:内容)?(?:是|为|如下)"
    r")(?:\**[:\uff1a](?:\*\*(?=\s))?|,? ?(?=[\"“]))\s*",
    re.IGNORECASE,
)
_OFFER = re.compile(
    r"\n\s*(?:Let me know if you|If you (?:need|have|would like) (?:any|more|further))[^\n]*\Z"
)
_WRAPPED = re.compile(r'\*\*([^*]*)\*\*\.?|["“]([^"“”]*)["”][.。]?')

_APOLOGY = r"(?:(?:I'm sorry|I am sorry|Sorry|I apologi[sz]e|Unfortunately)[,.]? )?(?:but )?"
_CANNOT = r"I(?: can ?not| can't| won't| do not| don't|(?:'m| am) (?:unable|not able) to)"
_NO_TEXT = re.compile(
    rf"{_APOLOGY}(?:(?:{_CANNOT} (?:see|find|detect) any|There(?: is|'s) no|I see no"
    rf"|(?:The|This) {_PICTURE} (?:contains no|has no|does(?: not|n't) contain any))"
    rf" (?:\w+ )?text|No text (?:is |was )?(?:found|detected|visible|present))"
    rf"(?: (?:visible |present )?in (?:the|this) {_PICTURE})?(?: to transcribe)?\.?"
)
_REFUSAL = re.compile(
    rf"{_APOLOGY}(?:As an? (?:AI|text-based|(?:large )?language model)\b[^.\n]{{0,40}}\bI\b"
    r"|I(?:'m| am) (?:only |just )?an? (?:text-based|text-only|(?:large |AI )?language model)"
    r"|I(?: can ?not| can't| won't|(?:'m| am) (?:unable|not able) to) (?:help (?:with|you with)|"
    r"help\.|assist|comply|fulfil|provide|(?:read|transcribe|process|analy[sz]e|view|see|do|extract)"
    r" (?:th|any |images|text))"
    rf"|{_CANNOT} (?:\w+ ){{0,2}}(?:see|view|access|have|open|find)\b[^.\n]{{0,40}}"
    rf"\b(?:{_PICTURE}|attach)"
    rf"|(?:It (?:seems|looks|appears)|There (?:is|was) no|No|You (?:haven't|didn't|did not))\b"
    rf"[^.\n]{{0,50}}\b(?:{_PICTURE}[^.\n]{{0,30}}(?:attached|provided|uploaded)"
    rf"|(?:attach|upload|provide)\w* (?:an?|the|any) {_PICTURE})"
    rf"|Please (?:provide|upload|attach|share) (?:an?|the) {_PICTURE})"
    r"|(?:很|非常)?(?:抱歉|对不起)[,\uff0c]?我(?:无法|不能|没有看到|看不到)"
)


def without_reasoning(answer: str) -> Parts:
    """Some models' prompts open the reasoning for them, so the answer may hold only its end."""
    reply = _REASONING_ENDS.split(answer)[-1]
    reply = _REASONING_STARTS.split(reply)[0]  # reasoning that never ends
    return Parts(reply, reply != answer)


def drawn_text(reply: str) -> str:
    """The reply without markup, and without the model's own words around the text."""
    if boxed := _ANSWER_BOX.findall(reply):
        reply = "\n".join(boxed)
    text = _FENCE.sub("", _TOKEN.sub("", _POSITION.sub("\n", reply))).strip()
    plain = text.replace("\u2019", "'")
    if _NO_TEXT.fullmatch(plain):
        return ""
    if _REFUSAL.match(plain):
        raise NoReadingError(f"the reader refused the picture: {text!r:.200}")
    if introduction := _INTRODUCTION.match(plain):
        text = _OFFER.sub("", text[introduction.end() :]).strip()
        while wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[1] or wrapped[2] or ""
    return text
