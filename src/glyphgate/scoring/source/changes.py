"""Find what an edit has done at each place of the text that it was to replace."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from glyphgate.metrics.matching import spelling
from glyphgate.metrics.units import Span, units
from glyphgate.read.lines import Polygon
from glyphgate.scoring.common_counts import DOUBTFUL
from glyphgate.scoring.layout import Layout
from glyphgate.scoring.source.comparison import Compared, Comparison, overlap
from glyphgate.scoring.source.occurrences import Occurrence, occurrences

_STILL_THERE = 70  # a word of this similarity to an old one, from 0 to 100, is a remnant of it
_FARTHEST = 2.0  # the gap between the old text and the new, in heights of the old


class Change(NamedTuple):
    """What has happened at one place of the old text."""

    old: Occurrence
    new: Occurrence  # the new text that stands there, if any does
    is_gone: bool  # whether nothing is left of the old text
    is_intact: bool  # whether all of it is


def newly_drawn(comparison: Comparison, new: str, old: Sequence[Occurrence]) -> list[Occurrence]:
    """Find the new text in the output, except where the source had it already."""
    drawn = occurrences(comparison.output, new) if new else []
    replaced = [span for place in old for span in place]
    for earlier in occurrences(comparison.source, new) if drawn else ():
        staying = [span for span in earlier if not any(overlap(span, each) for each in replaced)]
        places = comparison.places_of(earlier)
        there = [one for one in drawn if comparison.places_at(one) & places]
        if len(staying) < len(earlier):
            # It takes in the old text, as "OPEN DAILY" does "OPEN". Its other words must stay too.
            for one in there:
                if not comparison.compare(places, replaced, one).right.keys() >= set(staying):
                    drawn.remove(one)
        elif there:
            drawn.remove(min(there, key=lambda one: _gap_to(comparison, earlier, one)))
        elif not old and len(drawn) == 1:
            drawn.clear()  # it may only have moved
    return drawn


def changes(
    comparison: Comparison,
    old: str,
    places: Sequence[Occurrence],
    drawn: Sequence[Occurrence] | None,
) -> list[Change]:
    """Look at each place of the old text. One drawing of the new text serves only one of them.

    `drawn` is None for an erasure, which may leave no writing at all where the old text stood.
    """
    free = list(drawn or ())
    result = []
    for place in places:
        lines = comparison.places_of(place)
        near = [
            one
            for one in free
            if comparison.places_at(one) & lines
            and _gap_to(comparison, place, one) <= _FARTHEST
            and _is_in_slot(comparison, comparison.compare(lines, place, one), place, one[0])
        ]
        new = min(near, key=lambda one: _gap_to(comparison, place, one), default=[])
        if new:
            free.remove(new)
        rest = comparison.compare(lines, removed=place, added=new)
        text = comparison.output.text
        leftover = " ".join(text[slice(*span)] for span in sorted([*rest.extra, *rest.misspelt]))
        in_its_place = [
            text[slice(*span)]
            for span in rest.extra
            if not (_gap_to(comparison, place, [span]) or _is_a_shape(comparison.output, span))
            and _is_in_slot(comparison, rest, place, span)
        ]
        if drawn is None:
            remains = bool(in_its_place) or _has_a_smear(comparison, rest, place)
        else:
            remains = any(_is_a_fragment(word, old) for word in in_its_place)
        is_gone = not (remains or _has_remnant(leftover, old))
        result.append(Change(place, new, is_gone, spelling(leftover, old) == 100))
    return result


def _is_in_slot(comparison: Comparison, rest: Compared, old: Occurrence, found: Span) -> bool:
    """Whether the old text's neighbours, where they share a row with a find, keep their sides."""
    source, output = comparison.source, comparison.output
    rows = {source.line_at(start) for start, _ in old}
    return all(
        (before < old[0]) == (after < found)
        for before, after in rest.right.items()
        if source.line_at(before[0]) in rows
        and output.line_at(after[0]) == output.line_at(found[0])
    )


def _is_a_shape(output: Layout, span: Span) -> bool:
    """Whether a word is a lone, doubtful character. An empty sign is often read as one."""
    line = output.lines[output.line_at(span[0])]
    return len(line.text.strip()) == 1 and not line.reaches(DOUBTFUL)


def _has_remnant(reading: str, old: str) -> bool:
    pairs = ((read, asked) for read in units(reading) for asked in units(old))
    is_alike = any(fuzz.ratio(read, asked) >= _STILL_THERE for read, asked in pairs)
    return is_alike or bool(spelling(reading, old))


def _is_a_fragment(word: str, old: str) -> bool:
    letters = "".join(units(word))
    return len(letters) > 1 and fuzz.partial_ratio(letters, "".join(units(old))) >= _STILL_THERE


def _has_a_smear(comparison: Comparison, rest: Compared, old: Occurrence) -> bool:
    """Whether the output has writing that cannot be read where the old text stood."""
    smears = [line.polygon for line in comparison.judged_frame(rest).unread if line.polygon]
    return any(not _gap(comparison, old, smear) for smear in smears)


def _gap_to(comparison: Comparison, in_source: Occurrence, in_output: Occurrence) -> float:
    corners = [corner for span in in_output for corner in comparison.output.polygon(span) or ()]
    return _gap(comparison, in_source, tuple(corners))


def _gap(comparison: Comparison, in_source: Occurrence, in_output: Polygon) -> float:
    """Return the distance between the boxes of two texts, in heights of the source's letters."""
    zones = comparison.zones
    if not zones:
        return 0
    outlines = [comparison.source.polygon(span) or [] for span in in_source]
    before = np.array([complex(*corner) for outline in outlines for corner in outline])
    after = np.array([zones.in_source(complex(*corner)) for corner in in_output])
    gaps = [
        max(0, first.min() - second.max(), second.min() - first.max())
        for first, second in ((before.real, after.real), (before.imag, after.imag))
    ]
    height = abs(complex(*outlines[0][-1]) - complex(*outlines[0][0]))
    return hypot(*gaps) / max(1, height)
