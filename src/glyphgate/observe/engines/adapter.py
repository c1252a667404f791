"""Make an `Engine` into a `Reader`."""

from collections.abc import Sequence

from glyphgate.observe.engines.interface import Detection, Engine
from glyphgate.observe.geometry import read_upright
from glyphgate.observe.observed import TextLine
from glyphgate.observe.order import reading_order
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
            [line for line in self.engine.read(image) if line.text.strip()] for image in images
        )
        return [
            [TextLine(line.text, line.polygon, line.confidence) for line in self._ordered(lines)]
            for lines in found
        ]

    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        readings = read_upright(crops, self.engine.read_crops)
        return [TextLine(text, confidence=confidence) for text, confidence in readings]

    def close(self) -> None:
        self.engine.close()

    def _ordered(self, lines: list[Detection]) -> list[Detection]:
        """Faint lines are mostly texture, so they are slotted in and have no say in the layout."""
        ordered = reading_order([line for line in lines if line.confidence >= self.cutoff])
        if len(ordered) < len(lines):
            place = 0
            for line in reading_order(lines):
                if line.confidence < self.cutoff:
                    ordered.insert(place, line)
                place = ordered.index(line) + 1
        return ordered
