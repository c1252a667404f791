"""Character-level distances."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from rapidfuzz.distance import Levenshtein

# The scripts that put no spaces between words: Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
_UNSPACED_OR_FULL_WIDTH = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uffef]")


def composed(text: str) -> str:
    """Give composed and decomposed accents, which look the same, one spelling."""
    return normalize("NFC", text)


def plain_spaces(text: str) -> str:
    """No-break spaces come with pasted text, and no picture can tell them from plain ones."""
    return text if text.isascii() else re.sub("[\u00a0\u2007\u202f]", " ", text)


def joined(lines: Sequence[str]) -> str:
    """One string stands as it is; several lines are stripped and joined by spaces."""
    return lines[0] if len(lines) == 1 else " ".join(filter(None, map(str.strip, lines)))


def cer(reading: str, target: str) -> float:
    """Levenshtein distance over the longer length: 0 to 1, lower is better, 0 if both are empty."""
    reading, target = composed(reading), composed(target)
    longer = max(len(reading), len(target))
    # The hint makes long, similar texts cost their distance times their length, not length squared.
    return Levenshtein.distance(reading, target, score_hint=64) / longer if longer else 0.0


def ned(reading: str, target: str) -> float:
    """One minus `cer`: 0 to 1, higher is better, 1 if both are empty."""
    return 1.0 - cer(reading, target)


def unspaced(text: str) -> bool:
    """Whether most of a text is in a script that puts no spaces between words."""
    if text.isascii():
        return False
    return 2 * len(_UNSPACED_OR_FULL_WIDTH.findall(text)) > len("".join(text.split()))


def substring_distance(pattern: str, text: str) -> int:
    """The least Levenshtein distance from `pattern` to any part of `text` (Myers 1999)."""
    if pattern in text:
        return 0
    places: dict[str, int] = {}
    for place, character in enumerate(pattern):
        places[character] = places.get(character, 0) | 1 << place
    every, last = (1 << len(pattern)) - 1, 1 << len(pattern) - 1
    # A column of the table, as the places at which it rises and falls.
    rises, falls = every, 0
    least = distance = len(pattern)
    for character in text:
        equal = places.get(character, 0) | falls
        level = (((equal & rises) + rises) ^ rises) | equal
        grows, shrinks = falls | ~(level | rises), rises & level
        distance += bool(grows & last) - bool(shrinks & last)
        rises, falls = (shrinks << 1 | ~(level | grows << 1)) & every, grows << 1 & level & every
        least = min(least, distance)
    return least
