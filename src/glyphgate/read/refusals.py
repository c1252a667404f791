"""Tell a vision-language model's sentences about a picture from text that is drawn in it.

A sign may well say "I can't do this without coffee". So a sentence counts as the model's own only
if it also speaks of the image, of its text or of the request.
"""

import re

_IMAGE = (
    r"(?:\b(?:an?|the|this|that|any|your|provided|attached) (?:image|picture|photo)|\bimages)\b"
)
_CANNOT = (
    r"\bI(?: can ?not| can't| could(?: not|n't)| won't| will not| do not| don't"
    r"|(?:'m| am) (?:unable|not able) to)\b"
)
_ADJECTIVES = r"(?:(?:visible|legible|readable|discernible|written|clear|or) )*"
_ASIDE = r"(?:(?:I'm sorry|I am sorry|Sorry|I'm afraid|Unfortunately)[,.]? )?(?:but )?"

_NO_TEXT = (
    rf"{_ASIDE}{_CANNOT} (?:see|find|detect|recogni[sz]e) any {_ADJECTIVES}text",
    rf"(?:There(?: is|'s| appears to be)|I see|{_IMAGE} (?:contains|has)) no {_ADJECTIVES}text",
    rf"{_IMAGE} does(?: not|n't) (?:appear to )?contain any {_ADJECTIVES}text",
    r"No (?:visible|legible|readable) text",
    r"No text (?:is |was )?(?:found|detected|visible|present)",
    r"(?:这张)?图片?[中上里]?(?:没有|未发现|未检测到)(?:任何)?(?:可识别的)?文[字本]",
)
_NO_TEXT_SENTENCE = re.compile(
    rf"(?:{'|'.join(_NO_TEXT)})(?: (?:visible |present )?in {_IMAGE}(?: \w+)?)?(?: to transcribe)?",
    re.IGNORECASE,
)

_REFUSALS = (
    rf"{_CANNOT}.*(?:{_IMAGE}|\battach(?:ment|ed)|\btranscri|\b(?:this|that|your) request)",
    rf"{_CANNOT} (?:help|assist|comply)(?: you)?(?: with (?:that|this))?$",
    rf"{_CANNOT} (?:do|read|process|provide) that$",
    rf"{_CANNOT} (?:read|extract|recogni[sz]e|make out) (?:the |this |any )?text",
    r"^(?:As|I'm|I am) (?:only |just )?an? (?:text-based|text-only|(?:large |AI )?language model)",
    rf"^As an AI\b.*{_CANNOT}",
    r"\b(?:no|n't an?|not an?) image\b.*\b(?:attached|provided|uploaded)",
    r"\b(?:attach|upload|provide|share)\w* (?:an|the|any) image\b",
    rf"^The text(?: in {_IMAGE})? is (?:illegible|unreadable|not legible|too blurry)",
    r"我(?:无法|不能|没有看到|看不到).*(?:图片|图像|识别|协助|请求)",
)
_REFUSAL = re.compile("|".join(_REFUSALS), re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。\n]")
_APOLOGY = re.compile(r"(?:I'm sorry|I am sorry|Sorry|I apologi[sz]e)[.!]\s+", re.IGNORECASE)


def says_there_is_no_text(answer: str) -> bool:
    """Whether the answer opens by saying that the picture has no text.

    The answer may go on to describe the picture, as long as it quotes nothing.
    """
    return bool(_NO_TEXT_SENTENCE.fullmatch(_first_sentence(answer))) and '"' not in answer


def is_a_refusal(answer: str) -> bool:
    """Whether the model declines, or says that it has no image."""
    return bool(_REFUSAL.search(_first_sentence(answer)))


def _first_sentence(answer: str) -> str:
    """Return the first sentence after any apology, without the markup around it."""
    plain = answer[:400].replace("\u2019", "'").strip("*_[]() \n")
    apology = _APOLOGY.match(plain)
    if apology:
        plain = plain[apology.end() :]
    return _SENTENCE_END.split(plain, 1)[0].strip("*_[]() ")
