"""Decide whether two stretches of text look the same, apart from what OCR cannot judge."""

import re

from glyphgate.metrics.units import is_significant

_STROKES = frozenset("Il|")  # in much type these are one shape
# Punctuation that is part of a number: between two digits, or a minus or a point that opens one.
_IN_A_NUMBER = re.compile(r"(?<=\d)[^\w]+(?=\d)|(?<![\w.])-?[^\w\s.-]?\.?(?=\d)")


def skeleton(key: str, bar: str) -> str:
    """Return a rough form of a unit, for searching: units that look alike have the same one.

    Punctuation is dropped, and "i" becomes "l". `bar` says what a "|" becomes: "l" to take it for
    a letter, or "" to take it for a separator.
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
    # After a small letter, a stroke is expected to be an "l", and after a capital an "I". Two
    # strokes differ if each is what its own text leads one to expect.
    expected = ("", "")
    for x, y in zip(a, b, strict=True):
        if x in _STROKES and y in _STROKES:
            if x != y and (x, y) == expected:
                return False
        elif x.casefold() != y.casefold():
            return False
        else:
            expected = (_stroke_in_the_case_of(x), _stroke_in_the_case_of(y))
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
