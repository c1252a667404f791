"""Decide whether letters are a word, and which language a text is in."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from string import ascii_lowercase
from unicodedata import category

from glyphgate.metrics.units import normalised
from glyphgate.metrics.word_lists import LANGUAGES, all_words, is_common

_COMMON = 3.0  # this and the next two are on the Zipf scale
_RAREST_TRUSTED = 2.5
_FAR_COMMONER = 2.0
# A reader drops narrow spaces. Letters are taken for words run together if, with 9 - Zipf as the
# cost of a word, they cost no more than this for each letter. Junk costs about 2.
_COST_PER_LETTER = 1.25
_LONGEST_PART = 20
_LONGEST_RUN = 60  # letters; more than this without a space are no words
_SHORTEST_TELLING = 3  # letters in a word; nearly any two letters are a word in some language
_MOST_TELLING = 12  # words, from the start of a text
_SHORTEST_FOREIGN = 6  # letters in a text; fewer are in some language by chance

_ENDING = re.compile("(?:ings?|ed|est|ers?|ly|s)$")
_PINYIN = re.compile(
    r"(?:(?:[zcs]h?|[bpmfdtnlgkhjqxryw])"
    r"(?:[iu]?a(?:ng?|[io])?|i?ong|e(?:ng?|i)?|i(?:ng?|[eu])?|u[ieon]?|ou?)|er)+"
)


def runs_of_letters(text: str) -> list[str]:
    """Split a text at all but letters, their accents and the apostrophes between them."""
    if text.isalpha():
        return [text]
    kept = "".join(c if c == "'" or category(c)[0] in "LM" else " " for c in text)
    return list(filter(None, (run.strip("'") for run in kept.split())))


def likely_languages(script: str, lang: str, *texts: str) -> Iterator[str]:
    """Yield the script's commonest language, `lang`, and the language that each text is in.

    Finding a text's language opens many lists, so it is put off until it is needed.
    """
    languages = LANGUAGES[script].split()
    yield languages[0]
    if lang in languages:
        yield lang
    for text in texts:
        language = _language_of(text, script)
        if language:
            yield language


@lru_cache(256)
def _language_of(text: str, script: str) -> str | None:
    """Return the language whose common words make up most of a text, if there is one."""
    runs = runs_of_letters(normalised(text).replace("'", " "))
    words = [run for run in runs if len(run) >= _SHORTEST_TELLING][:_MOST_TELLING]
    if sum(map(len, words)) < _SHORTEST_FOREIGN and text.isascii():
        return None
    # Long words are the quickest to rule out, and a language is given up once it cannot win.
    words.sort(key=len, reverse=True)
    best, fewest_unknown = None, (len(words) + 1) // 2
    for language in LANGUAGES[script].split():
        unknown = (word for word in words if not is_common(word, language))
        number = len(list(islice(unknown, fewest_unknown)))
        if number < fewest_unknown:
            best, fewest_unknown = language, number
    return best


@lru_cache(2**14)
def is_word(letters: str, language: str) -> bool:
    """Whether small letters are a word of the language, or several that are run together."""
    letters = _as_listed(letters, language)
    # The lists come from real text, so their rare end holds most short strings, but few long ones.
    least = 2.5 if len(letters) <= 4 else 2.0 if len(letters) <= 6 else 1.0
    zipf = float(all_words(language).zipf([letters])[0])
    if zipf >= least:
        return not _is_a_listed_typo(letters, zipf, language)
    if "'" in letters:
        parts = letters.split("'")
        return all(len(part) < _SHORTEST_TELLING or is_word(part, language) for part in parts)
    return len(letters) <= _LONGEST_RUN and _are_words_run_together(letters, language)


def _as_listed(letters: str, language: str) -> str:
    """Spell a word as the lists do: without the vowel marks of Arabic and Hebrew, for example."""
    if language in ("ar", "fa", "ur", "he"):
        return "".join(c for c in letters if category(c) != "Mn" and c != "\u0640")
    if language == "ro":
        return letters.translate(str.maketrans("\u015f\u0163", "\u0219\u021b"))
    return letters.replace("i\u0307", "i")  # what folding makes of a Turkish capital I with a dot


def _is_a_listed_typo(letters: str, zipf: float, language: str) -> bool:
    """Whether a rare and long word is one slip away from a far commoner one, as "delicous" is.

    A change in the first letter or the last two makes a real word more often, and does not count.
    """
    if zipf >= _RAREST_TRUSTED or not 7 <= len(letters) <= _LONGEST_PART:
        return False
    stem = _ENDING.sub("", letters)
    if stem != letters and all_words(language).zipf([stem, f"{stem}e"]).max() > zipf:
        return False  # it is a form of another word
    others = []
    for index in range(1, len(letters) - 1):
        head, tail = letters[:index], letters[index:]
        others += [head + letter + tail for letter in ascii_lowercase]
        others.append(head + tail[1] + tail[0] + tail[2:])
        if len(tail) > 2:
            others += with_one_letter_changed(letters, index)
    return bool(all_words(language).zipf(others).max() >= max(_COMMON, zipf + _FAR_COMMONER))


def _are_words_run_together(letters: str, language: str) -> bool:
    spans = [
        (start, end)
        for end in range(1, len(letters) + 1)
        for start in range(max(0, end - _LONGEST_PART), end)
    ]
    frequencies = all_words(language).zipf([letters[start:end] for start, end in spans]).tolist()
    costs = [0.0] + [float("inf")] * len(letters)  # of the cheapest way to spell each prefix
    for (start, end), zipf in zip(spans, frequencies, strict=True):
        if zipf >= 2.5:
            costs[end] = min(costs[end], costs[start] + 9 - zipf)
    return costs[-1] <= _COST_PER_LETTER * len(letters)


def any_is_common(candidates: list[str], language: str) -> bool:
    """Whether any of the strings is a common word of the language."""
    return bool((all_words(language).zipf(candidates) >= _COMMON).any())


def with_one_letter_changed(letters: str, index: int) -> list[str]:
    """Return the strings that have another Latin letter at an index, or none."""
    return [letters[:index] + other + letters[index + 1 :] for other in ("", *ascii_lowercase)]


def is_pinyin(letters: str) -> bool:
    """Whether small letters are Chinese syllables in Latin script, without tones."""
    return len(letters) <= _LONGEST_RUN and bool(_PINYIN.fullmatch(letters))
