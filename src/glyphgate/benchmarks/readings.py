"""Text that was read elsewhere."""

from pathlib import Path
from typing import Any

from glyphgate import limits
from glyphgate.benchmarks.tables import Columns, read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.metrics.characters import composed
from glyphgate.observe.observed import FrameText, Observed, TextLine


def load_readings(path: Path) -> dict[str, Observed]:
    """By id. A null reading is a failed read: left out, not taken as empty."""
    readings: dict[str, Observed] = {}
    for where, fields in read_rows(path, Columns(("id", "reading", "error"), {})):
        if type(fields.get("id")) not in (str, int) or "reading" not in fields:
            raise GlyphgateError(f"{where}: a row of readings needs an 'id' and a 'reading'")
        name, reading = composed(str(fields["id"]).strip()), fields["reading"]
        if name in readings:
            raise GlyphgateError(f"{where}: duplicate id {name!r}")
        if reading is not None and not fields.get("error"):
            readings[name] = Observed((_frame(0, reading, where),))
    return readings


def _frame(number: int, reading: object, where: str) -> FrameText:
    lines: list[Any] = reading if isinstance(reading, list) else [reading]
    if not all(isinstance(line, str) for line in lines):
        raise GlyphgateError(f"{where}: a reading is a string in quotes or a list of them")
    if sum(map(len, lines)) > limits.TEXT_CHARACTERS:
        raise GlyphgateError(f"{where}: over the limit of {limits.TEXT_CHARACTERS:,} characters")
    return FrameText(number, tuple(map(TextLine, lines)))
