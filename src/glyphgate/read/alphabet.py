"""Check that a reader can spell a target. If not, a low score says nothing about the picture."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import NamedTuple
from unicodedata import category

from glyphgate.metrics.characters import script_of_letter
from glyphgate.metrics.units import normalised, units

_GREEK_WORD = re.compile("[\u03ac-\u03ce]{2,}")


class MissingCharacters(NamedTuple):
    """The characters of one target that a reader cannot read."""

    characters: str
    scripts: list[str]  # the commonest first
    substantial: bool  # whether they affect more of the target than a stray foreign name would


@cache
def script_of(character: str) -> str:
    """Return the everyday name of a character's script, such as "Han" or "Cyrillic"."""
    if category(character)[0] not in "LM":
        return "currency signs" if category(character) == "Sc" else "symbols"
    if "\u1ea0" <= character <= "\u1ef9" or character in "ơư":
        return "Vietnamese"
    return script_of_letter(character)


def characters_of(scripts: Collection[str]) -> list[str]:
    """Return the letters of these scripts, and all digits and signs.

    This stands in for the alphabet of a reader of which only the scripts are known.
    """
    characters = map(chr, range(0x20, 0xD800))
    return [c for c in characters if category(c)[0] not in "LM" or script_of(c) in scripts]


class Alphabet:
    """A reader's characters, folded as `spelling` folds them."""

    def __init__(self, characters: Collection[str]) -> None:
        self._known = set(normalised(" ".join(characters)))

    def lacks(self, target: str) -> MissingCharacters | None:
        """Return what the reader cannot read of a target, or None if it can read all of it.

        Punctuation is ignored, because a reader takes one dash or dot for another.
        """
        text = normalised(target)
        absent = {c for c in set(text) - self._known if category(c)[0] not in "PZC"}
        # A reader with Greek letters but no accents has them for formulas only. It reads Greek
        # words as Latin.
        misreads_greek = "ά" not in self._known and bool(_GREEK_WORD.search(text))
        if not absent and not misreads_greek:
            return None

        target_units = units(target)
        missing: list[str] = []
        affected_units = 0
        for unit in target_units:
            is_greek_word = misreads_greek and bool(_GREEK_WORD.search(unit))
            lacking = [
                c for c in unit if c in absent or (is_greek_word and script_of(c) == "Greek")
            ]
            if lacking:
                missing += lacking
                affected_units += 1
        if not missing:
            return None
        return MissingCharacters(
            characters="".join(dict.fromkeys(missing)),
            scripts=[script for script, _ in Counter(map(script_of, missing)).most_common()],
            substantial=not _is_stray(affected_units, len(target_units)),
        )


def _is_stray(affected: int, total: int) -> bool:
    """Whether only a few units, or a small share of a long text, are affected, as by a name."""
    return total >= 6 and affected <= max(min(6, total / 3), 0.15 * total)
