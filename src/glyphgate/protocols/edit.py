"""Text that a model was to replace, erase or add in a picture, while it keeps the rest."""

import re
from collections.abc import Iterable

from glyphgate.errors import GlyphgateError
from glyphgate.metrics.characters import UNSPACED
from glyphgate.metrics.metric import percentage
from glyphgate.metrics.units import Span, normalised, units
from glyphgate.observe.observed import Needs, Observed
from glyphgate.sample import Sample
from glyphgate.scoring.expected import Expected
from glyphgate.scoring.layout import Layout
from glyphgate.scoring.protocol import Protocol, Scored
from glyphgate.scoring.source.changes import changes, newly_drawn
from glyphgate.scoring.source.comparison import Comparison, with_replacements
from glyphgate.scoring.source.kept import (
    DOUBTED_WRITING,
    NO_PLACES,
    NO_TEXT,
    TEXT_KEPT,
    source_score,
    text_kept,
)
from glyphgate.scoring.source.occurrences import Occurrence, occurrences
from glyphgate.scoring.source.pairs import paired_frames

_NO_EDIT = "no old and new, so that no edit was judged"


class Edit(Protocol):
    """Our `edit_done` and `text_kept`."""

    name = "edit"
    metrics = (
        percentage("edit_done", essential=True, unmeasured="no sample has an old or a new"),
        TEXT_KEPT,
    )

    def needs(self, sample: Sample) -> Needs:
        return Needs(with_source=True, closer_look=True)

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
        pair = paired_frames(seen)[0]
        source = Layout(pair.source.read)
        old, new, places = _located(sample.old or "", sample.new or "", source)
        if old:
            edited = {source.line_at(start) for start, _ in _spans(places)}
        else:
            plain = Comparison(pair)
            edited = plain.places_at(_spans(newly_drawn(plain, new, places)[:1]))
        comparison = Comparison(pair, edited, len(new))
        drawn = newly_drawn(comparison, new, places)
        found = changes(comparison, old, places, drawn if new else None)
        done = [change for change in found if change.is_gone and (change.new or not new)]

        # One place is enough. Any other may have been left as it was, but not wrecked.
        removed = [change.old for change in found if change in done or change.is_intact or not done]
        added = _spans([change.new for change in found] if old else drawn[:1])
        compared = comparison.compare(removed=_spans(removed), added=added)
        counts = {"edit_done": (0.0, 0.0), "text_kept": text_kept([compared.words])}
        unjudged = [DOUBTED_WRITING] if comparison.has_unjudged_writing(compared) else []
        if old or new:
            counts["edit_done"] = float(bool(done if old else drawn)), 1
        else:
            unjudged.append(_NO_EDIT)

        replaced = done or [change for change in found if change.is_gone][:1] or found[:1]
        replacements = [(span, "\n") for span in compared.unsure]
        for first, *others in (change.old for change in replaced):
            replacements += [(first, new), *((span, "") for span in others)]
        lines = with_replacements(comparison.source.text, replacements)
        if not old:
            lines = _with_addition(lines, new, comparison.output)
        record = source_score(seen, [comparison], [compared.words])
        if not (old or lines):
            return Scored({}, source=record, left_out=NO_TEXT)
        return Scored(
            counts,
            remarks=[] if comparison.zones else [NO_PLACES],
            expected=[Expected(lines, comparison.judged_frame(compared, added))],
            source=record,
            unjudged=unjudged,
        )


def _located(old: str, new: str, source: Layout) -> tuple[str, str, list[Occurrence]]:
    """Find the old text. If it is a part of a word, as "50" is of "50%", both texts are widened."""
    places = occurrences(source, old, roughly=True) if old else []
    if places or not old:
        return old, new, places
    rest, letter = rf"[^\s{UNSPACED}]*", rf"[^\W{UNSPACED}]"
    pattern = rf"({rest}?)(?<!{letter}){re.escape(normalised(old))}(?!{letter})({rest})"
    words = dict.fromkeys(re.findall(pattern, normalised(source.text)))
    if len(words) == 1:
        ((before, after),) = words
        places = occurrences(source, before + old + after)
        if places:
            new = before + new + after
            return before + old + after, new if units(new) else "", places
    read = f"{' '.join(source.text.split())!r:.200}" if source.text else "no text"
    if normalised(old) in normalised(source.text):
        raise GlyphgateError(
            f"its source has {old!r:.60} only within longer words, in {read}; give whole words as "
            "old and new"
        )
    raise GlyphgateError(f"its source does not show {old!r:.60}; the reader finds {read} there")


def _with_addition(lines: list[str], new: str, output: Layout) -> list[str]:
    """Add new text to the source's lines. It goes within one if the output has it there."""
    for row in output.lines:
        for found in occurrences(Layout([row]), new):
            halves = [row.text[: found[0][0]], row.text[found[-1][1] :]]
            for index, line in enumerate(lines):
                if all(map(units, halves)) and units(" ".join(halves)) == units(line):
                    return [*lines[:index], new.join(halves), *lines[index + 1 :]]
    return [*lines, *new.splitlines()]


def _spans(found: Iterable[Occurrence]) -> list[Span]:
    return [span for occurrence in found for span in occurrence]


PROTOCOL = Edit
