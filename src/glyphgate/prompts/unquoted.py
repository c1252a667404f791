"""Find text that a prompt gives without quotes, as in: a neon sign reading OPEN on a wall."""

import re
from collections.abc import Iterator, Sequence

from glyphgate.metrics.characters import UNSPACED
from glyphgate.prompts.errors import AmbiguousError
from glyphgate.prompts.quotes import Quote
from glyphgate.prompts.vocabulary import CARRIERS, FUNCTION_WORD, LETTERING, WORDS, WRITTEN, any_of

_QUOTED = "\0"  # stands in for each character of a quote
_VERB = any_of("reads reading says saying spell(?:s|ing)(?:_out)?")
_CUE = re.compile(
    rf"(?:(?P<verb>{_VERB}|(?:that|which|to) (?:read|say)\b)"
    rf"|{any_of('label(?:l)?ed marked titled captioned text words? letters phrase slogan')})"
    r":? +",
    re.IGNORECASE,
)
_CHINESE = re.compile(r"(?:写着|写有|印着|印有)[:：]?")
_CHINESE_TEXT = re.compile(rf"[:：]([{UNSPACED}\w]+)(?:[。！\n]|$)")
_BEARS_TEXT = re.compile(rf"(?:{CARRIERS}|{WORDS}|\b(?:that|which))(?: \w+ly)? ?$", re.IGNORECASE)
_CLAUSE = re.compile(r"(?:[^,;.!?()\n\0]|[,.](?=\w))*[!?]*")
_WHERE = any_of("in on at above below over under across against behind beside near with")
# Words with which a sentence goes on after its text: where that is, or how it looks.
_GOES_ON = re.compile(
    rf"{_WHERE} (?:an?|the|it|its|\w+ (?:\w+ )?(?:{WORDS}|{LETTERING}))\b"
    rf"|in \w+(?:$| (?:on|neon|and)\b)|at (?:night|dusk|dawn)|{WRITTEN}|(?:made|hanging|mounted) "
)
# Capitals that stress an instruction, and that are no text.
_STRESSED = re.compile(
    any_of("EXACTLY ONLY MUST SHOULD NOT ALL AT IN BIG BOLD LARGE CLEARLY CENTE?RED? [23]D")
)
_VAGUE = re.compile(
    any_of(r"an? the it its his her their my what how so \w*thing some \w+ly nonsense gibberish")
)
# After a greeting, a comma may lead to whom it is for, as in: HELLO, world.
_GREETING = re.compile(
    any_of(
        r"hello hi hey welcome happy merry thanks? good (?:good)?bye farewell congrat\w+ love"
        " sorry"
    ),
    re.IGNORECASE,
)
_PEOPLE = any_of(
    r"world m[ou]m(?:my)? dad(?:dy)? grand(?:[mp]a|dad) son sis bro friends? every(?:one|body) all"
    " you kids folks guys team boss baby darling honey buddy stranger neighbou?rs? my our dear"
)
_ADDRESSEE = re.compile(rf", *(?:{_PEOPLE}|[A-Z][a-z]+)")
_WEIGHT = re.compile(r":[0-2]?\.\d+$")
_MOST_WORDS = 4  # of a text that only its place in the sentence sets off


def find_unquoted(prompt: str, quotes: Sequence[Quote]) -> list[Quote]:
    """Return the texts that follow a plain cue. Raises if it is not clear where one of them ends.

    A cue belongs to the next quote instead, if there is one in its clause.
    """
    masked = list(prompt)
    for quote in quotes:
        masked[quote.start : quote.end] = _QUOTED * (quote.end - quote.start)
    text = "".join(masked)
    found = [*_after_english_cues(text, bool(quotes)), *_after_chinese_cues(text, bool(quotes))]
    return [Quote(prompt[start:end], start, end, "") for start, end in found]


def _after_english_cues(prompt: str, has_quotes: bool) -> Iterator[tuple[int, int]]:
    end = 0
    for cue in _CUE.finditer(prompt):
        start = cue.end()
        if start <= end:
            continue
        clause = _CLAUSE.match(prompt, start, start + 400)
        assert clause
        words = _WEIGHT.sub("", clause[0]).split()
        rest = prompt[clause.end() : clause.end() + 100]
        before = prompt[max(0, cue.start() - 100) : cue.start()]
        if not words or _CUE.match(clause[0]):
            continue
        is_plain = bool(cue["verb"] and _BEARS_TEXT.search(before))
        if has_quotes and not (is_plain and _QUOTED not in re.split(r"[.!?]\s", rest)[0]):
            continue
        if not cue["verb"] and _STRESSED.match(words[0]):
            continue
        if _is_capitals(words[0]) and (is_plain or not cue["verb"]):
            length = _length_in_capitals(words, rest)
        elif is_plain or (
            words[0][0].isupper() and cue[0].lower().strip() != "text" and not cue["verb"]
        ):
            length = _length_in_other_case(words, rest)
        elif cue[0].lower() == "word " and re.search(r"(?:^|with )the $", before, re.IGNORECASE):
            length = 1 if len(words) == 1 or _GOES_ON.match(" ".join(words[1:])) else 0
        else:
            continue
        may_go_on = length == len(words) and _GREETING.search(clause[0]) and _ADDRESSEE.match(rest)
        if not length or may_go_on or prompt.isupper():
            raise AmbiguousError(
                f"it is not clear where the text in {prompt[cue.start() :]!r:.60} ends; "
                "put it in quotes".replace("\\x00", "")
            )
        last_word = list(re.finditer(r"\S+", _WEIGHT.sub("", clause[0])))[length - 1]
        end = start + last_word.end()
        yield start, end


def _is_capitals(word: str) -> bool:
    return word.isupper() or (word[0].isdigit() and word == word.upper())


def _length_in_capitals(words: list[str], rest: str) -> int:
    """Count the words of a text in capitals. 0 means that it has no clear end."""
    length = 0
    while length < len(words) and (_is_capitals(words[length]) or words[length] in "&-"):
        length += 1
    others = words[length:]
    if not others:
        following = rest.lstrip(",;.!?) ").split()[:1]
        goes_on = following and (_is_capitals(following[0]) or words[-1][-1] in "!?")
        return 0 if goes_on else length
    has_more = any(word.isupper() and len(word) > 1 and word.isalpha() for word in others)
    is_a_word_of_a_sentence = length == 1 and (len(words[0]) == 1 or not words[0].isupper())
    if has_more or is_a_word_of_a_sentence:
        return 0
    return length if _GOES_ON.match(" ".join(others)) else 0


def _length_in_other_case(words: list[str], rest: str) -> int:
    """Count the words of a text that is not in capitals. 0 means that it has no clear end."""
    capitalised = 0
    while capitalised < len(words) and words[capitalised][0].isupper():
        capitalised += 1
    if capitalised > 1:  # a name, such as Harbour Cafe
        if capitalised == len(words):
            return 0 if re.match(r"[,;] *[A-Z\d]", rest) else capitalised
        others = words[capitalised:]
        if _GOES_ON.match(" ".join(others)) and not any(word[0].isupper() for word in others):
            return capitalised
    text = " ".join(words)
    ends_the_prompt = not rest.strip(". \n")
    if not ends_the_prompt or len(words) > _MOST_WORDS or _VAGUE.search(text):
        return 0
    return (
        0
        if any(re.match(rf"{FUNCTION_WORD}|\w+(?:ing|ed)$", word) for word in words[1:])
        else len(words)
    )


def _after_chinese_cues(prompt: str, has_quotes: bool) -> Iterator[tuple[int, int]]:
    """Chinese has no capitals, so only a colon and the sentence's end set a text off."""
    for cue in _CHINESE.finditer(prompt):
        text = _CHINESE_TEXT.match(prompt, cue.end() - 1)
        if text:
            yield text.span(1)
        elif not has_quotes:
            raise AmbiguousError(
                f"it is not clear where the text in {prompt[cue.start() :]!r:.40} ends; "
                "put it in quotes"
            )
