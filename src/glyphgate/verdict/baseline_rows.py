"""The samples of a baseline file, which are parsed one at a time, since there may be very many.

Each row is a `Tally`, as a JSON list in the order of `_FIELDS`.
"""

import json
import mmap
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

import msgspec
from pydantic import FiniteFloat, RootModel

from glyphgate.errors import GlyphgateError
from glyphgate.formats import upgrade
from glyphgate.formats.documents import validated
from glyphgate.metrics.diagnosis import Units
from glyphgate.scoring.tally import Tally

_FIELDS: dict[str, Any] = {
    "id": str,
    "subset": str | None,
    "cluster": str | None,
    "counts": list[FiniteFloat],  # a numerator and a denominator for each column
    "digest": str | None,
    "other_subsets": tuple[str, ...],
    "units": Units | None,
    "reading": str | None,
    "output_digest": str | None,
}
_Row: Any = RootModel[tuple[*_FIELDS.values()]]  # type: ignore[misc]


def load(path: Path) -> object:
    """Parse a baseline file as `split` does.

    The file is mapped and not read, so that its memory goes back to the system afterwards.
    """
    try:
        with path.open("rb") as stream:
            content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        return split(content[3:] if bytes(content[:3]) == BOM_UTF8 else content)
    except (ValueError, msgspec.DecodeError):
        # This is not a valid baseline. Python's parser either names the faulty line, or returns a
        # document from which the caller can tell what kind of file it is.
        return json.loads(path.read_text("utf-8-sig"))


def split(content: bytes | memoryview) -> dict[str, Any]:
    """Parse a baseline's fields, but leave each of its `samples` as JSON."""
    fields = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    rows = msgspec.json.decode(fields.pop("samples", b"null"), type=list[msgspec.Raw])
    for row in rows:
        str(row, "utf-8")  # raises on bad UTF-8, which msgspec does not check in what it skips
    return {name: msgspec.json.decode(value) for name, value in fields.items()} | {"samples": rows}


def tally_of(stored: object, columns: list[str], where: str, outline: bool) -> Tally:
    """Parse one of the `samples` from `load`. With `outline`, keep only what identifies it."""
    row = json.loads(bytes(stored)) if isinstance(stored, msgspec.Raw) else stored
    values = validated(_Row, upgrade.baseline_row(row), where).root
    fields = dict(zip(_FIELDS, values, strict=True))
    numbers = fields.pop("counts")
    if len(numbers) != 2 * len(columns):
        raise GlyphgateError(f"{where} is damaged: its counts do not fit the columns")
    if outline:
        return Tally(id=fields["id"], cluster=fields["cluster"], digest=fields["digest"])
    pairs = zip(numbers[::2], numbers[1::2], strict=True)
    counts = dict(zip(columns, pairs, strict=True))
    units = fields.pop("units") or {}
    return Tally(**fields, counts=counts, units=units)


def line_of(tally: Tally, columns: list[str]) -> str:
    """Return a sample's row, as JSON on one line."""
    fields = {name: getattr(tally, name) for name in _FIELDS}
    fields["counts"] = [number for name in columns for number in tally.counts[name]]
    fields["units"] = dict(tally.units) or None
    return json.dumps(_without_decimals(list(fields.values())), ensure_ascii=False)


def _without_decimals(value: object) -> object:
    """Write whole numbers as `1` and not as `1.0`."""
    if isinstance(value, list | tuple):
        return [_without_decimals(item) for item in value]
    if isinstance(value, dict):
        return {key: _without_decimals(item) for key, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
