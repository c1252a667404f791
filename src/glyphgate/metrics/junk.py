"""Find the unasked writing that is no language. It runs after reading, and changes no reading."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from statistics import fmean, mode
from typing import NamedTuple

from glyphgate.metrics import vocabulary, word_lists
from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.characters import script_of_letter
from glyphgate.metrics.units import Span, is_character, normalised

Confidence = Callable[[Span], float | None]  # of the least sure character in a part of the reading

# A reader finds a few letters in many an ornament, and codes and acronyms are no junk. So a
# non-word under 5 letters counts only if the reader is sure of it and it has no digit. If it is in
# capitals, it counts only beside another.
_SHORTEST = 3
_SHORTEST_CERTAIN = 5
_SURE = 0.9
_UNSURE = 0.75  # without a list, a line with a lower mean confidence is taken for pseudo-letters
_MOST_JOINED = 2  # how many neighbours on each side may be parts of one word
_OWN_SCRIPT = ("zh", "ja", "ko", "th")  # these say nothing about a sample's Latin text
# A web or mail address, a handle, or a Roman numeral.
_NO_WORD_IS_DUE = re.compile(
    r"(?:https?://|www\.|@).+|[^@]+@[^@]+\.[a-z]+|.+\.(?:com|net|org|io|ai|co\.[a-z]{2})(?:/.*)?"
    r"|m{0,3}(?:c[md]|d?c{0,3})(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})"
)


class Findings(NamedTuple):
    """The gibberish in a reading."""

    units: set[int]  # indices into the alignment's `read`
    unlisted: set[str]  # the scripts and languages of unasked text that has no word list


class _Word(NamedTuple):
    """A run of letters in a unit that was not asked for."""

    unit: int
    letters: str
    written: str  # its whole unit, as it was read
    confidence: float | None
    doubtful: int | None  # the index of its one letter in doubt, if there is just one

    @property
    def is_noticeable(self) -> bool:
        is_sure = self.confidence is None or self.confidence >= _SURE
        is_plain = is_sure and not any(map(str.isdigit, self.written))
        return len(self.letters) >= (_SHORTEST if is_plain else _SHORTEST_CERTAIN)

    @property
    def may_be_an_acronym(self) -> bool:
        return _SHORTEST <= len(self.letters) < _SHORTEST_CERTAIN and self.written.isupper()


def find_gibberish(
    alignment: Alignment,
    prompt: str = "",
    lang: str | None = None,
    confidence: Confidence = lambda _: None,
    strict: bool = False,
) -> Findings:
    """Judge each read unit that was not asked for. `lang` is the sample's language, if known.

    With `strict`, a lone short word in capitals is not excused as an acronym.
    """
    junk: list[_Word] = []
    unlisted = set()
    code = re.split("[-_]", (lang or "").lower())[0]
    code = "" if code in _OWN_SCRIPT else word_lists.ALIASES.get(code, code)
    for (_, script), words in _unasked_words(alignment, prompt, confidence).items():
        if sum(len(word.letters) for word in words) < _SHORTEST:
            continue
        if script not in word_lists.LANGUAGES:
            unlisted.add(script)
            junk += _if_unsure(words)
        elif code and not _has_a_list(code) and script == _main_script(alignment.target):
            unlisted.add(f"lang {lang}")
            junk += _if_unsure(_non_words(words, script, code, alignment.target))
        else:
            junk += _non_words(words, script, code, alignment.target)
    if not strict and len(junk) == 1 and junk[0].may_be_an_acronym:
        junk = []
    return Findings({word.unit for word in junk}, unlisted)


def _unasked_words(
    alignment: Alignment, prompt: str, confidence: Confidence
) -> dict[tuple[int, str], list[_Word]]:
    """Return the words that neither the target nor the prompt has, by their line and script."""
    groups = defaultdict[tuple[int, str], list[_Word]](list)
    extra = alignment.extra()
    if not extra:
        return groups
    given = _words_in(f"{alignment.target} {prompt}")
    broken_off = alignment.broken_off()
    for index in extra:
        key, _, (start, end) = alignment.read[index]
        if _NO_WORD_IS_DUE.fullmatch(key):
            continue
        for letters in vocabulary.runs_of_letters(key):
            if index in broken_off or not given.isdisjoint([letters, letters.removesuffix("'s")]):
                continue
            least = confidence((start, end))
            doubtful = []
            if least is not None and least < _SURE and len(letters) == end - start:
                each = (confidence((place, place + 1)) or 0 for place in range(start, end))
                doubtful = [place for place, value in enumerate(each) if value < _SURE]
            written = alignment.reading[start:end]
            word = _Word(
                index, letters, written, least, doubtful[0] if len(doubtful) == 1 else None
            )
            groups[alignment.read_lines[index], script_of_letter(letters[0])].append(word)
    return groups


@lru_cache(16)
def _words_in(text: str) -> frozenset[str]:
    """Return a text's words. Those of a script without spaces are its characters."""
    text = normalised(text)
    parts = vocabulary.runs_of_letters(text.replace("'", " "))
    return frozenset((*vocabulary.runs_of_letters(text), *parts, *filter(is_character, text)))


def _has_a_list(language: str) -> bool:
    return any(language in languages.split() for languages in word_lists.LANGUAGES.values())


@lru_cache(16)
def _main_script(text: str) -> str:
    scripts = [script_of_letter(character) for character in text if character.isalpha()]
    return mode(scripts or ["Latin"])


def _if_unsure(words: list[_Word]) -> list[_Word]:
    """Return all the words if the reader doubts them on the whole, and else none."""
    confidences = [word.confidence for word in words if word.confidence is not None]
    return words if confidences and fmean(confidences) < _UNSURE else []


def _non_words(line: list[_Word], script: str, lang: str, target: str) -> list[_Word]:
    """Return the noticeable words of a line that belong to no language that it may be in."""
    suspects = [index for index, word in enumerate(line) if word.is_noticeable]
    if _main_script(target) == "Han":
        suspects = [index for index in suspects if not vocabulary.is_pinyin(line[index].letters)]
    text = " ".join(word.letters for word in line)
    languages = vocabulary.likely_languages(script, lang, text, target)
    while suspects and (language := next(languages, None)):
        suspects = [index for index in suspects if not _may_be_a_word(line, index, language)]
    return [line[index] for index in suspects]


def _may_be_a_word(line: list[_Word], index: int, language: str) -> bool:
    """Whether a word is one, or would be but for the reader's spaces or its one doubtful letter."""
    word = line[index]
    if vocabulary.is_word(word.letters, language):
        return True
    repairs = [
        "".join(part.letters for part in line[start : end + 1])
        for start in range(max(0, index - _MOST_JOINED), index + 1)
        for end in range(index, index + _MOST_JOINED + 1)
    ]
    if word.doubtful is not None:
        repairs += vocabulary.with_one_letter_changed(word.letters, word.doubtful)
    return vocabulary.any_is_common(repairs, language)


def gibberish(reading: str, target: str, prompt: str = "", lang: str | None = None) -> float:
    """Return the percentage of the reading that is unasked and no language. Lower is better.

    Returns 0 if nothing was read.
    """
    alignment = Alignment(reading, [target])
    total = len(alignment.matching.read.units)
    return 100 * len(find_gibberish(alignment, prompt, lang).units) / total if total else 0.0
