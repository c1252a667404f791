"""Compare one frame of an output with the same frame of its source, line by line."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.units import Span, bare_span, blanked, units
from glyphgate.observe.observed import FrameText
from glyphgate.read.lines import TextLine
from glyphgate.scoring.common_counts import DOUBTFUL
from glyphgate.scoring.layout import Layout
from glyphgate.scoring.score import SourceWord
from glyphgate.scoring.source.intact import output_lines
from glyphgate.scoring.source.pairs import FramePair
from glyphgate.scoring.source.zones import Piece, Zones, centre_of, pieces_of

_SMALL_PRINT = 0.4  # as a share of the height of the line beside it


class Compared(NamedTuple):
    """What has become of some of the source's text."""

    words: list[SourceWord]  # the units that the reader was sure of
    unsure: list[Span]  # the other units, in the source's reading
    unjudged: list[Span]  # what the output has in the place of those, in the output's reading
    right: dict[Span, Span]  # where the output's reading has each unit that is still right
    misspelt: list[Span]  # the output's misspellings of the source's units
    extra: list[Span]  # the other units that it has in these places

    @classmethod
    def of(cls, parts: Iterable["Compared"]) -> "Compared":
        whole = cls([], [], [], {}, [], [])
        for part in parts:
            whole.words.extend(part.words)
            whole.unsure.extend(part.unsure)
            whole.unjudged.extend(part.unjudged)
            whole.right.update(part.right)
            whole.misspelt.extend(part.misspelt)
            whole.extra.extend(part.extra)
        whole.words.sort(key=lambda word: word.span)
        return whole

    @property
    def kept(self) -> int:
        return sum(word.kept for word in self.words)


class Comparison:
    """The readings of a source's frame and an output's, and how their lines correspond.

    Spans refer to `source.text` or `output.text`. Each line of the source is a place, or if the
    reader gives no positions, all of it is one. `edited` are the lines in which an edit puts
    `growth` characters, and so may push words along, or into the rows below.
    """

    def __init__(self, pair: FramePair, edited: Collection[int] = (), growth: float = 0) -> None:
        self._pair = pair
        self._edited = edited
        self.source = Layout([*pair.source.read, *pair.source.unread])
        self.output = Layout(output_lines(pair))
        self.zones = None
        lines = (*self.source.lines, *self.output.lines)
        size, output_size = pair.sizes
        if size and output_size and all(len(line.polygon or ()) == 4 for line in lines):
            self.zones = Zones(self.source, size, self.output, output_size)
        self._paragraphs = _paragraphs_from(self.source, edited) if self.zones else []
        longer = {line: growth for paragraph in self._paragraphs for line in paragraph}
        # The source's text in each place, and the output's pieces that stand there.
        self._places = line_spans(self.source) if self.zones else [(0, len(self.source.text))]
        self._pieces: list[list[Span]] = [[] for _ in self._places]
        for piece in self.zones.pieces if self.zones else pieces_of(self.output):
            place = self.zones.line_at(piece.centre or 0, longer) if self.zones else 0
            if place is not None and not self._is_old_print(piece, place):
                self._pieces[place].append(piece.span)

    def _is_old_print(self, piece: Piece, place: int) -> bool:
        """Whether a word beside a large line is small print that the source has too.

        The reader may find such print only once the large line is gone.
        """
        line = self.output.lines[self.output.line_at(piece.span[0])]
        if not self.zones or line.polygon not in self._pair.unchanged:
            return False
        return piece.height < _SMALL_PRINT * self.zones.height_of(place)

    def places_of(self, spans: Iterable[Span]) -> set[int]:
        """Return the places that some spans of the source lie in."""
        return {self.source.line_at(start) if self.zones else 0 for start, _ in spans}

    def places_at(self, spans: Sequence[Span]) -> set[int]:
        """Return the places in which some spans of the output stand."""
        return {
            place
            for place, pieces in enumerate(self._pieces)
            if any(overlap(piece, span) for piece in pieces for span in spans)
        }

    def compare(
        self,
        places: Collection[int] | None = None,
        removed: Sequence[Span] = (),
        added: Sequence[Span] = (),
    ) -> Compared:
        """Compare the text in some places, or in all.

        `removed` are parts of the source, and `added` parts of the output, that are left aside.
        """
        texts = blanked(self.source.text, removed), blanked(self.output.text, added)
        chosen = range(len(self._places)) if places is None else sorted(places)
        parts = {place: self._compare_as_one([place], *texts) for place in chosen}
        for paragraph in self._paragraphs:
            if parts.keys() >= set(paragraph):
                rewrapped = self._compare_as_one(paragraph, *texts)
                if rewrapped.kept > sum(parts[place].kept for place in paragraph):
                    parts = {place: part for place, part in parts.items() if place not in paragraph}
                    parts[paragraph[0]] = rewrapped
        return Compared.of(parts.values())

    def _compare_as_one(self, places: Sequence[int], source: str, output: str) -> Compared:
        """Compare the text of some places as one line, whose words must keep their order."""
        rows = [self._places[place] for place in places]
        pieces = sorted(piece for place in places for piece in self._pieces[place])
        start, offset = rows[0][0], pieces[0][0] if pieces else 0
        target = _only(source, rows)
        if self.zones:
            target = target.replace("\n", " ")
        alignment = Alignment(_only(output, pieces), [target])
        misplaced = alignment.misplaced()
        paired = alignment.right | alignment.misspelt
        read = [(unit.bare[0] + offset, unit.bare[1] + offset) for unit in alignment.read]
        extra = [read[index] for index in alignment.extra()]
        misspelt = [read[index] for index in alignment.misspelt.values()]
        result = Compared([], [], [], {}, misspelt, extra)
        for index, unit in enumerate(alignment.asked):
            first, last = bare_span(alignment.target, unit)
            span = start + first, start + last
            counterpart = read[paired[index]] if index in paired else None
            if counterpart and index in alignment.right:
                result.right[span] = counterpart
            if self._is_sure(span):
                is_kept = index in alignment.right and paired[index] not in misplaced
                read_as = output[slice(*counterpart)] if counterpart else None
                polygon = self.source.polygon(span)
                asked = source[slice(*span)]
                result.words.append(SourceWord(asked, read_as, is_kept, span, polygon))
            else:
                result.unsure.append(span)
                if counterpart:
                    result.unjudged.append(counterpart)
        doubted = self._doubted(result).intersection(places)
        if doubted:
            centres = ((span, centre_of(self.output.polygon(span))) for span in extra)
            result.unjudged.extend(span for span, at in centres if self._is_within(at, doubted))
        return result

    def _doubted(self, compared: Compared) -> set[int]:
        """Return the places in which the source has writing that is no target."""
        unread = {n for n, line in enumerate(self.source.lines) if self.zones and line.unread}
        return unread | self.places_of(compared.unsure)

    def _is_sure(self, span: Span) -> bool:
        """Whether the reader was sure of a unit. In a line that it doubts, it is sure of none.

        A line that was erased is lost, whatever it said.
        """
        confidences = [self.source.confidence(span)]
        if self.zones:
            line = self.source.lines[self.source.line_at(span[0])]
            if line.polygon in self._pair.erased:
                return True
            confidences.append(line.confidence)
        return all(confidence is None or confidence >= DOUBTFUL for confidence in confidences)

    def _is_within(self, point: complex | None, places: Collection[int]) -> bool:
        zones = self.zones
        return bool(zones and point and any(zones.is_within(point, place) for place in places))

    def has_unjudged_writing(self, compared: Compared) -> bool:
        """Whether the source has any writing that is no target, since the reader doubts it."""
        return bool(compared.unsure or self._pair.source.unread)

    def judged_frame(self, compared: Compared, added: Sequence[Span] = ()) -> FrameText:
        """Return the output's frame without the writing that says nothing about the model.

        That is what stands where the source could not be read, and what the source's pixels show
        too, although the reader found it only in the output. Edited lines and `added` parts stay.
        """
        unchanged = self._pair.unchanged
        accounted = [*compared.right.values(), *compared.misspelt, *added]
        if self.zones:
            accounted += (piece for place in self._edited for piece in self._pieces[place])
        overlooked = [
            piece.span
            for piece in (self.zones.pieces if self.zones and unchanged else ())
            if self.output.lines[self.output.line_at(piece.span[0])].polygon in unchanged
            and not any(overlap(piece.span, span) for span in accounted)
        ]
        text = blanked(self.output.text, [*compared.unjudged, *overlooked])
        lines = (
            replace(line, text=text[slice(*span)])
            for line, span in zip(self.output.lines, line_spans(self.output), strict=True)
        )
        doubted = self._doubted(compared)
        unread = [
            line
            for line in self._pair.output.unread
            if not (line.polygon in unchanged or self._is_within(centre_of(line.polygon), doubted))
        ]
        judged: tuple[TextLine, ...] = tuple(line for line in lines if line.text.strip())
        return replace(self._pair.output, lines=judged, unread=tuple(unread))


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _paragraphs_from(layout: Layout, lines: Collection[int]) -> list[list[int]]:
    """Return each of some lines with the rows that go on below it. No line is listed twice."""
    paragraphs: list[list[int]] = []
    listed: set[int] = set()
    for first in sorted(lines):
        if first in listed:
            continue
        paragraph = [first]
        for below in range(first + 1, len(layout.lines)):
            if below not in listed and layout.wraps(paragraph[-1], below):
                paragraph.append(below)
        listed.update(paragraph)
        paragraphs.append(paragraph)
    return paragraphs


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
    return [" ".join(line.split()) for line in text.split("\n") if units(line)]
