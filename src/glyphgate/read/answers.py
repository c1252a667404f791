"""Take the drawn text out of a vision-language model's answer, which may hold much else."""

import re
from typing import NamedTuple

from glyphgate.errors import GlyphgateError
from glyphgate.read.refusals import is_a_refusal, says_there_is_no_text


class NoReadingError(GlyphgateError):
    """A vision-language reader refused a picture, or did not finish its answer."""


class FinalAnswer(NamedTuple):
    """An answer without its reasoning."""

    reply: str
    reasoned: bool  # whether there was any reasoning to remove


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

# The markup that models put around the text.
_ANSWER_BOX = re.compile(r"<\|begin_of_box\|>(.*?)<\|end_of_box\|>", re.DOTALL)
_COORDINATES = r"[\d\s.,()\[\]]*"
_POSITION = re.compile(
    rf"<\|(?:box|quad|point)_start\|>{_COORDINATES}<\|\w+_end\|>|<\|det\|>{_COORDINATES}<\|/det\|>"
    rf"|<(box|quad|bbox)>{_COORDINATES}</\1>|(?:<\|?loc_?\d+\|?>)+",
    re.IGNORECASE,
)
_KIND_OF_BLOCK = re.compile(r"<\|ref\|>(?:text|title|sub_title|table|image)<\|/ref\|>")
_TOKEN = re.compile(r"<\|/?\w+\|>|</?(?:ref|answer|s)>|<end_of_\w+>")
_FENCE = re.compile(r"^```[a-z+-]+$(?!\n```)|```", re.MULTILINE)
_BOLD_LINE = re.compile(r"^\*\*([^*\n]+)\*\*\.?$", re.MULTILINE)

# A model's own words before and after the text, such as "The sign reads:".
_PICTURE = r"(?:\w+ )?(?:image|picture|photo|sign)"
_READS = r"(?:reads?|says?|is|are|contains|shows|displays)"
_TEXT = r"(?:(?:visible|exact|full|main|transcribed|extracted|recogni[sz]ed|detected) )?"
_TEXT += r"(?:text|transcription)"
_WHERE = rf" (?:[a-z]+ ){{0,3}}(?:in|on|from|of) (?:the|this|your) {_PICTURE}"
_INTRODUCTIONS = (
    rf"here(?: is|'s) (?:all )?(?:the|a) {_TEXT}\b[^:\n]{{0,80}}(?=:)",
    rf"the (?:{_TEXT}(?:{_WHERE})?|(?:words?|numbers?){_WHERE}) {_READS}(?: as follows)?",
    rf"(?:the|this) {_PICTURE} {_READS}(?: the (?:following )?(?:text|words?|numbers?))?",
    rf"(?:(?!text:){_TEXT}|text{_WHERE})(?=\**:)",
    r"图片?[中上]的文[字本](?:内容)?(?:是|为|如下)",
)
# An introduction ends in a colon, or before a quote.
_INTRODUCTION = re.compile(
    rf"\**(?:(?:sure|certainly|of course|okay)[!,.] ?)?(?:{'|'.join(_INTRODUCTIONS)})"
    r"(?:\**[:\uff1a](?:\*\*(?=\s))?|,? ?(?=[\"“]))\s*",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')
_OFFER = r"(?:Let me know if you|If you (?:need|have|would like) (?:any|more|further))"
_LAST_OFFER = re.compile(rf"\n{_OFFER}[^\n]*\Z")

# A model's guess at what was meant must not be scored, or a misspelt picture would pass.
_GUESS = re.compile(
    r"\b(?:(?:likely|probably|possibly|perhaps|presumably) (?:meant|intended|a typo|misspel)"
    r"|(?:misspelling|misspelled version|typo) (?:of|for)\b"
    r"|(?:appears|seems) to be (?:a )?(?:typo|misspel)"
    r"|(?:correct|intended) (?:spelling|word) (?:is|would|should)|should be spel)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"\([^()\n]*\)|\[[^\[\]\n]*\]|^\**Note\b.*", re.MULTILINE)


def without_reasoning(answer: str) -> FinalAnswer:
    """Remove a model's reasoning from its answer.

    Some models' prompts open the reasoning for them, so the answer may have only the closing tag.
    """
    reply = _REASONING_ENDS.split(answer)[-1]
    reply = _REASONING_STARTS.split(reply)[0]  # reasoning that never ends
    return FinalAnswer(reply, reply != answer)


def drawn_text(reply: str) -> str:
    """Return a reply without markup, and without the model's own words around the text.

    Raises `NoReadingError` if the model refused, or if its words cannot be told from the text.
    """
    text = _without_markup(reply)
    if says_there_is_no_text(text):
        return ""
    if is_a_refusal(text):
        raise NoReadingError(
            f"the reader refused the picture: {text!r:.200}. If the picture really says that, read "
            "it with another --ocr"
        )
    text = _REMARK.sub(lambda remark: "" if _GUESS.search(remark[0]) else remark[0], text).strip()
    if _GUESS.search(text):
        raise _own_words_error(text)
    introduction = _INTRODUCTION.match(text.replace("\u2019", "'"))
    if introduction:
        rest = _LAST_OFFER.sub("", text[introduction.end() :]).strip()
        text = _unquoted(rest, in_a_sentence=not re.search("[:\uff1a]", introduction[0]))
    return _BOLD_LINE.sub(r"\1", text)


def _without_markup(reply: str) -> str:
    boxed = _ANSWER_BOX.findall(reply)
    text = boxed[-1] if boxed else reply
    text = _KIND_OF_BLOCK.sub("", text)
    text = _POSITION.sub("\n", text)
    text = _TOKEN.sub("", text)
    return _FENCE.sub("", text).strip()


def _unquoted(text: str, in_a_sentence: bool) -> str:
    """Take the drawn text out of what follows an introduction.

    If it starts with a quote, any words outside the quotes are the model's own.
    """
    if not _QUOTED.match(text.lstrip("*")):
        return text
    quotes = _QUOTED.findall(text)
    own_words = set(re.findall(r"\w+", _QUOTED.sub("", text))) - {"and", "和"}
    # A sentence may go on to describe its one quote. A second quote could be a guess at the first.
    if own_words and not (in_a_sentence and len(quotes) == 1):
        raise _own_words_error(text)
    return "\n".join(quotes)


def _own_words_error(text: str) -> NoReadingError:
    return NoReadingError(
        f"the reader mixed words of its own with the text: {text!r:.200}; choose another model, or "
        "tell it not to with --ocr-options instruction=..."
    )
