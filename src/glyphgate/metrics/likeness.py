"""Decide whether two stretches of text look the same, apart from what OCR cannot judge."""

import re

from glyphgate.metrics.units import is_significant

_STROKES = frozenset("Il|")  # in much type these are one shape
# Punctuation that is part of a number: between two digits, or a minus or a point that opens one.
_IN_A_NUMBER = re.compile(r"(?<=\d)[^\w]+(?=\d)|(?<![\w.])-?[^\w\s.-]?\.?(?=\d)")


def skeleton(key: str, bar: str) -> str:
    """Return what all the units that could look like this one have in common.

    `bar` is what a "|" stands for: "l" where it is a letter, or "" where it only separates.
    """
    key = key.replace("i", "l").replace("|", bar)
    return key if key.isalnum() else "".join(filter(is_significant, key))


def look_alike(a: str, b: str) -> bool:
    """Whether two texts are equal, case aside, if "I", "l" and "|" are taken for one another.

    The "l" of a word in small letters is not taken for the "I" of a word in capitals, so "mall"
    is not "MAIL".
    """
    if a.casefold() == b.casefold():
        return True
    a, b = _one_letter_per_character(a), _one_letter_per_character(b)
    if len(a) != len(b):
        return False
    # These are the strokes that would be true letters, going by the case of the letter before.
    true_letters = ("", "")
    for x, y in zip(a, b, strict=True):
        if x in _STROKES and y in _STROKES:
            if x != y and (x, y) == true_letters:
                return False
        elif x.casefold() != y.casefold():
            return False
        else:
            true_letters = (_stroke_in_the_case_of(x), _stroke_in_the_case_of(y))
    return True


def differ_only_in_spacing(a: str, b: str, bar: str) -> bool:
    """Whether two runs of units say the same. See `skeleton` for `bar`.

    Punctuation may differ too, unless it is part of a number.
    """
    if look_alike("".join(a.split()), "".join(b.split())):
        return True
    return look_alike(_meaning(a, bar), _meaning(b, bar))


def _meaning(text: str, bar: str) -> str:
    """Keep only the letters, the digits, the signs, and the punctuation within numbers."""
    in_numbers = {n for match in _IN_A_NUMBER.finditer(text) for n in range(*match.span())}
    return "".join(
        character
        for index, character in enumerate(text)
        if is_significant(character)
        or (character == "|" and bar)
        or (index in in_numbers and not character.isspace())
    )


def _stroke_in_the_case_of(letter: str) -> str:
    if letter.isupper():
        return "I"
    return "l" if letter.islower() else ""


def _one_letter_per_character(text: str) -> str:
    """Spell out the characters that fold to several letters, as the German sharp s does."""
    if text.isascii():
        return text
    return "".join(c if len(c.casefold()) == 1 else c.casefold() for c in text)
