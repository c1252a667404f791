"""Character-level distances."""

import re
from collections.abc import Sequence
from unicodedata import name, normalize

from rapidfuzz.distance import Levenshtein

# The scripts that put no spaces between words: Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
_UNSPACED_OR_FULL_WIDTH = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uffef]")
_SCRIPTS = {"CJK": "Han", "IDEOGRAPHIC": "Han", "HIRAGANA": "Kana", "KATAKANA": "Kana"}


def composed(text: str) -> str:
    """Normalise to NFC, so that composed and decomposed accents, which look alike, are equal."""
    return normalize("NFC", text)


def plain_spaces(text: str) -> str:
    """Replace no-break spaces, which come with pasted text and look the same as plain spaces."""
    return text if text.isascii() else re.sub("[\u00a0\u2007\u202f]", " ", text)


def joined(lines: Sequence[str]) -> str:
    """Strip the lines and join them with spaces. A single line is returned unchanged."""
    return lines[0] if len(lines) == 1 else " ".join(filter(None, map(str.strip, lines)))


def cer(reading: str, target: str) -> float:
    """Return the character error rate: the Levenshtein distance divided by the longer length.

    It runs from 0 to 1, and lower is better. It is 0 if both texts are empty.
    """
    reading, target = composed(reading), composed(target)
    longer = max(len(reading), len(target))
    # With the hint, similar texts take time in proportion to distance x length, not length squared.
    return Levenshtein.distance(reading, target, score_hint=64) / longer if longer else 0.0


def ned(reading: str, target: str) -> float:
    """Return 1 - `cer`, from 0 to 1. Higher is better, and it is 1 if both texts are empty."""
    return 1.0 - cer(reading, target)


def unspaced(text: str) -> bool:
    """Whether most of a text is in a script that puts no spaces between words."""
    if text.isascii():
        return False
    return 2 * len(_UNSPACED_OR_FULL_WIDTH.findall(text)) > len("".join(text.split()))


def substring_distance(pattern: str, text: str) -> int:
    """Return the least Levenshtein distance from `pattern` to any substring of `text`.

    This is the bit-parallel algorithm of Myers (1999). Each integer holds one bit for each
    character of the pattern.
    """
    if pattern in text:
        return 0
    positions: dict[str, int] = {}
    for index, character in enumerate(pattern):
        positions[character] = positions.get(character, 0) | (1 << index)
    all_bits = (1 << len(pattern)) - 1
    last_bit = 1 << (len(pattern) - 1)
    # A column of the distance table is stored as the rows where it rises or falls by 1.
    rises = all_bits
    falls = 0
    least = distance = len(pattern)
    for character in text:
        equal = positions.get(character, 0) | falls
        # These are the rows whose value equals that of the cell diagonally before.
        level = (((equal & rises) + rises) ^ rises) | equal
        # These are the rows whose value is 1 more, or 1 less, than in the previous column.
        grows = falls | ~(level | rises)
        shrinks = rises & level
        if grows & last_bit:
            distance += 1
        if shrinks & last_bit:
            distance -= 1
        rises = ((shrinks << 1) | ~(level | (grows << 1))) & all_bits
        falls = (grows << 1) & level & all_bits
        least = min(least, distance)
    return least


def script_of_letter(letter: str) -> str:
    """Return the everyday name of a letter's script, such as "Han" or "Cyrillic"."""
    first = name(letter, "other").replace("-", " ").split()[0]
    return _SCRIPTS.get(first, first.capitalize())
