"""Compare one frame of an output with the same frame of its source, line by line."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.units import Span, bare_span
from glyphgate.observe.observed import FrameText
from glyphgate.read.lines import TextLine
from glyphgate.scoring.common_counts import DOUBTFUL
from glyphgate.scoring.layout import Layout
from glyphgate.scoring.score import SourceWord
from glyphgate.scoring.source.occurrences import blanked
from glyphgate.scoring.source.zones import Size, Zones, centre_of, pieces_of


class Compared(NamedTuple):
    """What has become of some of the source's text."""

    words: list[SourceWord]  # the units that the reader was sure of
    unsure: list[Span]  # the other units, in the source's reading
    unjudged: list[Span]  # what the output has in the place of those, in the output's reading
    leftover: list[Span]  # what else it has there


class Comparison:
    """The readings of a source's frame and an output's, and how their lines correspond.

    Spans refer to `source.text` or `output.text`. If the reader gives no positions, all of the
    source counts as one place. `longer` gives, for lines of the source that an edit makes longer,
    the number of added characters.
    """

    def __init__(
        self,
        source: FrameText,
        output: FrameText,
        sizes: tuple[Size | None, Size | None],
        longer: dict[int, float] | None = None,
    ) -> None:
        self._frame = output
        self.source = Layout([*source.read, *source.unread])
        self.output = Layout(output.read)
        self.zones = None
        lines = (*self.source.lines, *self.output.lines)
        if sizes[0] and sizes[1] and all(len(line.polygon or ()) == 4 for line in lines):
            self.zones = Zones(self.source, sizes[0], self.output, sizes[1])
        # The source's text in each place, and the output's pieces that stand there.
        self._places = line_spans(self.source) if self.zones else [(0, len(self.source.text))]
        self._pieces: list[list[Span]] = [[] for _ in self._places]
        for piece in self.zones.pieces if self.zones else pieces_of(self.output):
            place = self.zones.line_at(piece.centre or 0, longer) if self.zones else 0
            if place is not None:
                self._pieces[place].append(piece.span)

    def places_of(self, spans: Sequence[Span]) -> set[int]:
        """Return the places that some spans of the source lie in."""
        starts = [start for start, _ in self._places]
        return {bisect_right(starts, start) - 1 for start, _ in spans}

    def stands_in(self, spans: Sequence[Span], places: Collection[int]) -> bool:
        """Whether any of some spans of the output stands in one of these places."""
        pieces = (piece for place in places for piece in self._pieces[place])
        return any(start < last and first < end for start, end in pieces for first, last in spans)

    def compare(
        self,
        places: Collection[int] | None = None,
        removed: Sequence[Span] = (),
        added: Sequence[Span] = (),
    ) -> Compared:
        """Compare the text in some places, or in all.

        `removed` are parts of the source, and `added` parts of the output, that are left aside.
        """
        source, output = blanked(self.source.text, removed), blanked(self.output.text, added)
        result = Compared([], [], [], [])
        for place in range(len(self._places)) if places is None else sorted(places):
            self._compare_place(place, source, output, result)
        return result

    def _compare_place(self, place: int, source: str, output: str, result: Compared) -> None:
        start, end = self._places[place]
        pieces = self._pieces[place]
        offset = pieces[0][0] if pieces else 0
        alignment = Alignment(_only(output, pieces), [source[start:end]])
        misplaced = alignment.misplaced()
        paired = alignment.right | alignment.misspelt
        read = [(unit.bare[0] + offset, unit.bare[1] + offset) for unit in alignment.read]
        has_doubts = not self.source.text[start:end].strip()  # its writing cannot be read at all
        for index, unit in enumerate(alignment.asked):
            first, last = bare_span(alignment.target, unit)
            span = start + first, start + last
            counterpart = [read[paired[index]]] if index in paired else []
            if self._is_sure(span, place):
                is_kept = index in alignment.right and paired[index] not in misplaced
                read_as = output[slice(*counterpart[0])] if counterpart else None
                polygon = self.source.polygon(span)
                asked = source[slice(*span)]
                result.words.append(SourceWord(asked, read_as, is_kept, span, polygon))
            else:
                has_doubts = True
                result.unsure.append(span)
                result.unjudged.extend(counterpart)
        extra = [read[index] for index in alignment.extra()]
        result.leftover.extend([*extra, *(read[index] for index in alignment.misspelt.values())])
        if has_doubts:
            centres = ((span, centre_of(self.output.polygon(span))) for span in extra)
            result.unjudged.extend(span for span, at in centres if self._is_within(at, [place]))

    def _is_sure(self, span: Span, place: int) -> bool:
        """Whether the reader was sure of a unit. In a line that it doubts, it is sure of none."""
        line = self.source.lines[place].confidence if self.zones else None
        unit = self.source.confidence(span)
        return all(confidence is None or confidence >= DOUBTFUL for confidence in (line, unit))

    def _is_within(self, point: complex | None, places: Collection[int]) -> bool:
        zones = self.zones
        return bool(zones and point and any(zones.is_within(point, place) for place in places))

    def judged_frame(self, compared: Compared) -> FrameText:
        """Return the output's frame without what stands where the source could not be read."""
        text = blanked(self.output.text, compared.unjudged)
        spans = line_spans(self.output)
        lines = (
            replace(line, text=text[slice(*span)])
            for line, span in zip(self.output.lines, spans, strict=True)
        )
        doubted = self.places_of(compared.unsure)
        doubted |= {n for n, line in enumerate(self.source.lines) if self.zones and line.unread}
        unread = [
            line
            for line in self._frame.unread
            if not self._is_within(centre_of(line.polygon), doubted)
        ]
        judged: tuple[TextLine, ...] = tuple(line for line in lines if line.text.strip())
        return replace(self._frame, lines=judged, unread=tuple(unread))


def line_spans(layout: Layout) -> list[Span]:
    ends = list(accumulate(len(line.text) + 1 for line in layout.lines))
    return [(start, end - 1) for start, end in zip([0, *ends], ends, strict=False)]


def _only(text: str, pieces: Sequence[Span]) -> str:
    """Return the stretch of a text from its first piece to its last, with all else blanked."""
    return "".join(_padded(text, pieces))


def _padded(text: str, pieces: Sequence[Span]) -> Iterator[str]:
    position = pieces[0][0] if pieces else 0
    for start, end in pieces:
        gap = text[position:start]
        yield "\n".ljust(len(gap)) if "\n" in gap else " " * len(gap)
        yield text[start:end]
        position = end


def with_replacements(text: str, replacements: Sequence[tuple[Span, str]]) -> list[str]:
    """Return the lines of a text in which some spans, which do not overlap, are replaced."""
    for (start, end), replacement in sorted(replacements, reverse=True):
        text = text[:start] + replacement + text[end:]
    return [" ".join(line.split()) for line in text.split("\n") if any(map(str.isalnum, line))]
