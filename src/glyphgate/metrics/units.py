"""Cut a text into the units that `spelling` counts.

A unit is a word, one character of a script without spaces, or a sign that changes the meaning.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple
from unicodedata import category, normalize

from glyphgate.metrics.characters import UNSPACED

_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc\u2039\u203a", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | {"\u2044": "/"}  # NFKC writes a fraction such as ½ with this slash
)
_CHARACTER = re.compile(f"[{UNSPACED}]")
# The combining marks of the scripts without spaces. Each belongs to the character before it.
_MARKS = "\u3099\u309a" + "".join(
    character
    for character in _CHARACTER.findall("".join(map(chr, range(0x0E00, 0x1800))))
    if category(character)[0] == "M"
)
_PIECE = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+)[{_MARKS}]*")
_SIGNS = "%#&@\u2030+=<>\u00b1\u00d7\u00f7\u2213\u2217\u221a\u221e\u2248\u2260\u2264\u2265"
_OPERATORS = ("-", "*", "/")  # between two numbers these are signs, and elsewhere they separate
_NUMBER_START = re.compile(r"-?[^\w\s.-]?\.?\d")  # such as 5, -5, .5 or -$5

Span = tuple[int, int]  # the start and the end of a part of a text


class Unit(NamedTuple):
    """One unit of a text."""

    key: str  # what is compared: the unit with its case folded
    cased: str  # the same with its case kept
    before: str  # the spaces, punctuation and symbols between the previous unit and this one
    span: Span  # its place in the original text, with its outer punctuation


class Separator(NamedTuple):
    """A piece between units that only separates them, such as "-" or "|"."""

    text: str
    span: Span
    position: int  # the number of units before it


class CutText(NamedTuple):
    """A text's units, and the separators between them."""

    units: list[Unit]
    separators: list[Separator]


def _plain(text: str) -> str:
    """Remove differences of typography, and those that no picture can show."""
    if text.isascii():
        return text
    return normalize("NFKC", _INVISIBLE.sub("", text)).translate(_PLAIN)


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else normalize("NFKC", text.casefold())


def normalised(text: str) -> str:
    """Remove differences of case and typography, and those that no picture can show."""
    return _folded(_plain(text))


@cache
def is_significant(character: str) -> bool:
    """Whether a character is part of a letter or a number, or is a sign such as $, % or +."""
    kind = category(character)
    return kind[0] in "LNM" or kind == "Sc" or character in _SIGNS


def is_character(unit: str) -> bool:
    """Whether a unit is a character of a script without spaces, and not a word."""
    return bool(_CHARACTER.match(unit))


def units(text: str) -> list[str]:
    """Return the units of a text, with their case folded."""
    return [unit.key for unit in cut_into_units(text).units]


def cut_into_units(text: str) -> CutText:
    """Cut a text into units, and keep what lies between them."""
    pieces = list(_pieces(text))
    cut = CutText([], [])
    before = ""
    previous_end = 0
    for index, (piece, span) in enumerate(pieces):
        gap = text[previous_end : span[0]]
        if gap:
            before += " "
        previous_end = span[1]
        lead, core, trail = _without_outer_punctuation(piece)
        is_bullet = "\n" in gap
        if piece in _OPERATORS and not is_bullet and 0 < index < len(pieces) - 1:
            following, _ = pieces[index + 1]
            if cut.units and _is_between_numbers(cut.units[-1].key + before, following):
                lead, core, trail = "", piece, ""
        if core:
            cut.units.append(Unit(_folded(core), core, before + lead, span))
            before = trail
            if trail in _OPERATORS:
                cut.separators.append(Separator(trail, (span[1] - 1, span[1]), len(cut.units)))
        else:
            before += piece
            cut.separators.append(Separator(piece, span, len(cut.units)))
    return cut


def bare_span(text: str, unit: Unit) -> Span:
    """Return a unit's place in the text that it was cut from, without its outer punctuation."""
    start, end = unit.span
    if text[start:end] == unit.cased:
        return unit.span
    # Normalising may change a character's length, so each is traced back to where it came from.
    forms = [normalize("NFKD", _plain(character)) for character in text[start:end]]
    origins = [start + index for index, form in enumerate(forms) for _ in form]
    wanted = normalize("NFKD", unit.cased)
    offset = "".join(forms).find(wanted)
    if offset < 0:
        return unit.span
    return origins[offset], origins[offset + len(wanted) - 1] + 1


def _pieces(text: str) -> Iterator[tuple[str, Span]]:
    """Yield each word or unspaced character in plain form, with its span in the original text."""
    for match in _PIECE.finditer(text):
        if match[0].isascii():
            yield match[0], match.span()
        else:  # normalising may leave nothing of a piece, or make several of it
            for piece in _PIECE.findall(_plain(match[0])):
                yield piece, match.span()


def _without_outer_punctuation(piece: str) -> tuple[str, str, str]:
    """Split a piece into its leading punctuation, its unit and its trailing punctuation.

    The unit is empty if the piece has no letter, digit or sign.
    """
    if piece.isalnum():
        return "", piece, ""
    if not any(is_significant(c) and category(c)[0] != "M" for c in piece):
        return piece, "", ""
    punctuation = "".join(c for c in set(piece) if category(c)[0] == "P" and c not in _SIGNS)
    start = len(piece) - len(piece.lstrip(punctuation))
    end = len(piece.rstrip(punctuation))
    # A decimal point and a minus belong to their number. The last dot of an ellipsis does not.
    if piece[start].isdigit() and piece[:start].endswith(".") and not piece[:start].endswith(".."):
        start -= 1
    between_dashes = piece[end:].startswith("-")  # as in "-1921-", where they only decorate
    if piece[:start].endswith("-") and _NUMBER_START.match(piece, start) and not between_dashes:
        start -= 1
    return piece[:start], piece[start:end], piece[end:]


def _is_between_numbers(preceding: str, following: str) -> bool:
    last = preceding.rstrip()[-1]
    ends_a_number = last.isdigit() or last in "%\u00b0" or category(last) == "Sc"
    return ends_a_number and bool(_NUMBER_START.match(following))


def blanked(text: str, spans: Iterable[Span]) -> str:
    """Put spaces in place of some parts of a text. Its length and its line breaks stay."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = ("\n" if c == "\n" else " " for c in text[start:end])
    return "".join(characters)
