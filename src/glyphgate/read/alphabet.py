"""Whether a reader could spell a target at all. If it could not, no score would be the model's."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import NamedTuple
from unicodedata import category, name

from glyphgate.metrics.units import normalised, units

_GREEK_WORD = re.compile("[\u03ac-\u03ce]{2,}")


class MissingCharacters(NamedTuple):
    """What a reader lacks for one target."""

    characters: str
    scripts: list[str]  # the commonest first
    substantial: bool


@cache
def script_of(character: str) -> str:
    """As people name it."""
    if category(character)[0] not in "LM":
        return "currency signs" if category(character) == "Sc" else "symbols"
    if "\u1ea0" <= character <= "\u1ef9" or character in "ơư":
        return "Vietnamese"
    first = name(character, "unnamed").split()[0].split("-")[0]
    return {"CJK": "Han", "HIRAGANA": "Kana", "KATAKANA": "Kana"}.get(first, first.capitalize())


def characters_of(scripts: Collection[str]) -> list[str]:
    """For a reader of which only the scripts are known: their letters, and all digits and signs."""
    every = map(chr, range(0x20, 0xD800))
    return [c for c in every if category(c)[0] not in "LM" or script_of(c) in scripts]


class Alphabet:
    """A reader's characters, folded as `spelling` folds them."""

    def __init__(self, characters: Collection[str]) -> None:
        self._known = set(normalised(" ".join(characters)))

    def lacks(self, target: str) -> MissingCharacters | None:
        """Punctuation is no obstacle: a reader takes one dash or dot for another."""
        text = normalised(target)
        absent = {c for c in set(text) - self._known if category(c)[0] not in "PZC"}
        # One that has Greek letters but no accents has them for formulas, and reads words as Latin.
        greek = _GREEK_WORD.findall(text) if "ά" not in self._known else []
        if not absent and not greek:
            return None
        own = units(target)
        each = [
            [
                c
                for c in unit
                if c in absent or (greek and script_of(c) == "Greek" and _GREEK_WORD.search(unit))
            ]
            for unit in own
        ]
        if not (beyond := sum(map(bool, each))):
            return None
        letters = [character for lacking in each for character in lacking]
        scripts = [script for script, _ in Counter(map(script_of, letters)).most_common()]
        return MissingCharacters(
            "".join(dict.fromkeys(letters)), scripts, not _stray(beyond, len(own))
        )


def _stray(beyond: int, total: int) -> bool:
    """A foreign name in a sentence is stray: a few units, or a small share of a long text."""
    return total >= 6 and beyond <= max(min(6, total / 3), 0.15 * total)
