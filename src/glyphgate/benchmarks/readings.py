"""Text that was read elsewhere."""

from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks.sample import plain_spaces
from glyphgate.benchmarks.tables import Columns, read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.metrics.characters import composed


def load_readings(path: Path) -> dict[str, list[str]]:
    """Each sample's lines. A null reading is a failed read: left out, not taken as empty."""
    readings: dict[str, list[str]] = {}
    for where, fields in read_rows(path, Columns(("id", "reading", "error"), {})):
        if type(fields.get("id")) not in (str, int) or "reading" not in fields:
            raise GlyphgateError(f"{where}: a row of readings needs an 'id' and a 'reading'")
        name, reading = composed(str(fields["id"]).strip()), fields["reading"]
        if name in readings:
            raise GlyphgateError(f"{where}: duplicate id {name!r}")
        if reading is None or fields.get("error"):
            continue
        lines = reading if isinstance(reading, list) else [reading]
        if not all(isinstance(line, str) for line in lines):
            raise GlyphgateError(f"{where}: a reading is a string in quotes or a list of them")
        if sum(map(len, lines)) > limits.TEXT_CHARACTERS:
            raise GlyphgateError(
                f"{where}: over the limit of {limits.TEXT_CHARACTERS:,} characters"
            )
        readings[name] = list(map(plain_spaces, lines))
    return readings
