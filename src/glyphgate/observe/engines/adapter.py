"""Make an `Engine` into a `Reader`."""

from collections.abc import Callable, Collection, Sequence

from glyphgate.observe.engines.interface import Detection, Engine, Route
from glyphgate.observe.layout import reading_order
from glyphgate.observe.observed import TextLine
from glyphgate.observe.order import column_order
from glyphgate.observe.reader import CropReader
from glyphgate.outputs.images import Pixels


class EngineReader(CropReader):
    """Adds what an engine leaves to glyphgate: batches, the reading order and turned crops."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.options)
        self.engine, self.cutoff = engine, engine.cutoff

    def signature(self) -> dict[str, str]:
        return self.engine.signature()

    def load(self) -> str:
        return self.engine.load()

    def read(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        found = (
            [one for one in self.engine.read(i) if one.text.strip() or one.unread] for i in images
        )
        return [[_text_line(line) for line in self._ordered(lines)] for lines in found]

    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        return self.engine.read_lines(crops)

    @property
    def doubts(self) -> bool:
        return self.engine.doubts

    @property
    def execution(self) -> str:
        return self.engine.execution

    def warm_up(self) -> None:
        self.engine.warm_up()

    def route(self) -> Route:
        return self.engine.route()

    def alphabet(self) -> Collection[str] | None:
        return self.engine.alphabet()

    def language_for(self, lang: str) -> str | None:
        return self.engine.language_for(lang)

    def close(self) -> None:
        self.engine.close()

    def _ordered(self, lines: list[Detection]) -> list[Detection]:
        """Faint lines are mostly texture, so they are slotted in and have no say in the layout."""
        if self.engine.ordered:
            return lines
        order: Callable[[list[Detection]], list[Detection]]
        order = column_order if self.options.method == 1 else reading_order
        ordered = order([line for line in lines if line.confidence >= self.cutoff])
        if len(ordered) < len(lines):
            place = 0
            for line in order(lines):
                if line.confidence < self.cutoff:
                    ordered.insert(place, line)
                place = ordered.index(line) + 1
        return ordered


def _text_line(line: Detection) -> TextLine:
    return TextLine(line.text, line.polygon, line.confidence, line.characters, line.unread)
