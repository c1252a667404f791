"""Find the places at which a reading has a given text."""

from unicodedata import combining, normalize

from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.units import Span, blanked
from glyphgate.scoring.common_counts import DOUBTFUL
from glyphgate.scoring.layout import Layout

Occurrence = list[Span]  # the place of each of its units

_MOST = 100


def occurrences(layout: Layout, text: str, roughly: bool = False) -> list[Occurrence]:
    """Find each place where a text stands with its lines as written. No two places share a unit.

    With `roughly`, a unit may differ in its accents, or in letters that the reader was unsure of.
    That is tried only if the text stands nowhere exactly.
    """
    found = _all(layout, text, roughly=False)
    return _all(layout, text, roughly=True) if roughly and not found else found


def _all(layout: Layout, text: str, roughly: bool) -> list[Occurrence]:
    reading = layout.text
    found: list[Occurrence] = []
    while len(found) < _MOST:
        alignment = Alignment(reading, [text])
        if roughly:
            alignment.right |= {
                asked: read
                for asked, read in alignment.misspelt.items()
                if _may_be(layout, alignment, asked, read)
            }
        if alignment.verbatim(layout.wraps) != 1:
            break
        found.append([alignment.read[index].bare for index in sorted(alignment.right.values())])
        reading = blanked(reading, found[-1])
    return sorted(found)


def _may_be(layout: Layout, alignment: Alignment, asked: int, read: int) -> bool:
    unit = alignment.read[read]
    confidence = layout.confidence(unit.bare)
    if confidence is not None and confidence < DOUBTFUL:
        return True
    return _without_accents(unit.key) == _without_accents(alignment.asked[asked].key)


def _without_accents(text: str) -> str:
    return "".join(character for character in normalize("NFD", text) if not combining(character))
