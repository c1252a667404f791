"""Call a `Reader` and an `Engine` in the same way."""

from collections.abc import Sequence
from dataclasses import replace

from glyphgate.networks.threads import in_threads
from glyphgate.outputs.images import Pixels
from glyphgate.read.lines import Detection, TextLine
from glyphgate.read.order import reading_order
from glyphgate.read.reader import CropReader, Engine, Reader


def read_images(reader: Reader | Engine, images: Sequence[Pixels]) -> list[list[TextLine]]:
    """Return each image's lines, in reading order."""
    if isinstance(reader, Reader):
        return reader.read(images)
    return [_as_lines(found, reader) for found in in_threads(reader.read, images, reader.threads)]


def can_read_crops(reader: Reader | Engine) -> bool:
    return isinstance(reader, CropReader | Engine)


def read_crops(reader: Reader | Engine, crops: Sequence[Pixels]) -> list[TextLine]:
    """Return the one line in each crop. Ask `can_read_crops` first."""
    if isinstance(reader, Engine):
        return reader.read_lines(crops)
    assert isinstance(reader, CropReader)
    return reader.read_crops(crops)


def _as_lines(found: list[Detection], engine: Engine) -> list[TextLine]:
    lines = [
        # An OCR library often gives its corners as an array, which cannot be sorted or hashed.
        replace(line, polygon=tuple((float(x), float(y)) for x, y in line.polygon))
        for line in found
        if line.text.strip() or line.unread
    ]
    if not engine.ordered:
        lines = _in_reading_order(lines, engine.cutoff)
    return list(lines)


def _in_reading_order(lines: list[Detection], cutoff: float) -> list[Detection]:
    """Order the lines, without letting faint ones change the order of the others.

    Faint lines are mostly texture. So the confident lines are ordered alone, and each faint line is
    then inserted after the line that it follows when all are ordered together.
    """
    ordered = reading_order([line for line in lines if line.confidence >= cutoff])
    if len(ordered) < len(lines):
        position = 0
        for line in reading_order(lines):
            if line.confidence < cutoff:
                ordered.insert(position, line)
            position = ordered.index(line) + 1
    return ordered
