"""Text that a model was to replace, erase or add in a picture, while it keeps the rest."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from glyphgate.errors import GlyphgateError
from glyphgate.metrics.matching import spelling
from glyphgate.metrics.metric import percentage
from glyphgate.metrics.units import Span, units
from glyphgate.observe.observed import Needs, Observed
from glyphgate.sample import Sample
from glyphgate.scoring.expected import Expected
from glyphgate.scoring.layout import Layout
from glyphgate.scoring.protocol import Protocol, Scored
from glyphgate.scoring.source.comparison import Comparison, line_spans, with_replacements
from glyphgate.scoring.source.kept import (
    NO_PLACES,
    TEXT_KEPT,
    paired_frames,
    source_score,
    text_kept,
)
from glyphgate.scoring.source.occurrences import Occurrence, occurrences

_NO_EDIT = "No old or new is given, so only the text that is kept is scored"
_STILL_THERE = 70  # a word of this similarity to an old one, from 0 to 100, is a remnant of it
_FARTHEST = 2.0  # the gap between the old text and the new, in heights of the old


class _Change(NamedTuple):
    """What has happened at one place of the old text."""

    old: Occurrence
    new: Occurrence  # the new text that stands there, if any does
    is_gone: bool


class Edit(Protocol):
    """Our `edit_done` and `text_kept`."""

    name = "edit"
    metrics = (
        percentage("edit_done", essential=True, unmeasured="no sample has an old or a new"),
        TEXT_KEPT,
    )

    def needs(self, sample: Sample) -> Needs:
        return Needs(with_source=True)

    def check(self, sample: Sample) -> None:
        old, new = sample.old, sample.new
        if (old and new is None) or (new and old is None):
            raise GlyphgateError('give both old and new; an old of "" adds, and a new of "" erases')
        for text in filter(None, (old, new)):
            if not units(text):
                raise GlyphgateError(f"{text!r:.60} has no letter, digit or sign to look for")
        if old and new and "".join(units(old)) == "".join(units(new)):
            raise GlyphgateError(
                f"{old!r:.60} and {new!r:.60} differ only in case, spacing or punctuation, which "
                "are not judged"
            )

    def score(self, sample: Sample, seen: Observed) -> Scored:
        old, new = sample.old or "", sample.new or ""
        pairs = paired_frames(seen)
        source = Layout(pairs[0][0].read)
        places = _places_of(old, source)
        growth = dict.fromkeys(_lines_of(source, places), float(len(new)))
        comparison = Comparison(*pairs[0], (seen.source_size, seen.size), growth)
        drawn = _newly_drawn(comparison, new, places)
        changes = _changes(comparison, old, places, drawn)
        done = [change for change in changes if change.is_gone and (change.new or not new)]

        added = [change.new for change in changes] if old else drawn[:1]
        compared = comparison.compare(removed=_spans(places), added=_spans(added))
        counts = {"edit_done": (0.0, 0.0), "text_kept": text_kept([compared.words])}
        remarks = [] if comparison.zones else [NO_PLACES]
        if old or new:
            counts["edit_done"] = float(bool(done if old else drawn)), 1
        else:
            remarks.append(_NO_EDIT)

        # One place is enough, so the old text is still expected wherever the model has left it.
        replaced = done or [change for change in changes if change.is_gone][:1] or changes[:1]
        replacements = [(span, "\n") for span in compared.unsure]
        for first, *others in (change.old for change in replaced):
            replacements += [(first, new), *((span, "") for span in others)]
        lines = with_replacements(comparison.source.text, replacements)
        if not old:
            lines += new.splitlines()
        record = source_score(seen, [comparison], [compared.words])
        if not (old or lines):
            return Scored({}, source=record, left_out="no text in the source")
        expected = Expected(lines, comparison.judged_frame(compared))
        return Scored(counts, remarks=remarks, expected=[expected], source=record)


def _places_of(old: str, source: Layout) -> list[Occurrence]:
    places = occurrences(source, old, roughly=True) if old else []
    if old and not places:
        read = f"{' '.join(source.text.split())!r:.200}" if source.text else "no text"
        raise GlyphgateError(f"its source does not show {old!r:.60}; the reader finds {read} there")
    return places


def _spans(found: Sequence[Occurrence]) -> list[Span]:
    return [span for occurrence in found for span in occurrence]


def _lines_of(layout: Layout, found: Sequence[Occurrence]) -> list[int]:
    starts = [start for start, _ in _spans(found)]
    lines = enumerate(line_spans(layout))
    return [line for line, (first, last) in lines if any(first <= at < last for at in starts)]


def _newly_drawn(comparison: Comparison, new: str, old: Sequence[Occurrence]) -> list[Occurrence]:
    """Find the new text in the output, except where the source had it already."""
    if not new:
        return []
    drawn = occurrences(comparison.output, new)
    for earlier in occurrences(comparison.source, new):
        if set(earlier) & set(_spans(old)):
            continue
        places = comparison.places_of(earlier)
        there = [one for one in drawn if comparison.stands_in(one, places)]
        if there:
            drawn.remove(min(there, key=lambda one: _gap(comparison, earlier, one)))
        elif drawn and not old and len(drawn) == 1:
            drawn.clear()  # it may only have moved
    return drawn


def _changes(
    comparison: Comparison, old: str, places: Sequence[Occurrence], drawn: list[Occurrence]
) -> list[_Change]:
    """Look at each place of the old text. One drawing of the new text serves only one of them."""
    free = list(drawn)
    changes = []
    for place in places:
        lines = comparison.places_of(place)
        near = [one for one in free if comparison.stands_in(one, lines)]
        near = [one for one in near if _gap(comparison, place, one) <= _FARTHEST]
        new = min(near, key=lambda one: _gap(comparison, place, one), default=[])
        if new:
            free.remove(new)
        leftover = comparison.compare(lines, removed=place, added=new).leftover
        rest = " ".join(comparison.output.text[slice(*span)] for span in sorted(leftover))
        changes.append(_Change(place, new, is_gone=not _has_remnant(rest, old)))
    return changes


def _has_remnant(reading: str, old: str) -> bool:
    pairs = ((read, asked) for read in units(reading) for asked in units(old))
    is_alike = any(fuzz.ratio(read, asked) >= _STILL_THERE for read, asked in pairs)
    return is_alike or bool(spelling(reading, old))


def _gap(comparison: Comparison, in_source: Occurrence, in_output: Occurrence) -> float:
    """Return the distance between the boxes of two texts, in heights of the source's letters."""
    zones = comparison.zones
    if not zones:
        return 0
    outlines = [comparison.source.polygon(span) or [] for span in in_source]
    before = np.array([complex(*corner) for outline in outlines for corner in outline])
    corners = (corner for span in in_output for corner in comparison.output.polygon(span) or ())
    after = np.array([zones.in_source(complex(*corner)) for corner in corners])
    gaps = [
        max(0, first.min() - second.max(), second.min() - first.max())
        for first, second in ((before.real, after.real), (before.imag, after.imag))
    ]
    height = abs(complex(*outlines[0][-1]) - complex(*outlines[0][0]))
    return hypot(*gaps) / max(1, height)


PROTOCOL = Edit
