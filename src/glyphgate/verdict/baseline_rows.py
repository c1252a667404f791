"""The samples of a baseline file, which are parsed one at a time, since there may be very many."""

import json
import mmap
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from pydantic import FiniteFloat, RootModel

from glyphgate.metrics.diagnosis import Units
from glyphgate.report.folder import validated
from glyphgate.scoring.tally import Tally


class Row(NamedTuple):
    """One sample of a baseline, as the file has it."""

    id: str
    subset: str | None
    cluster: str | None
    counts: list[FiniteFloat]  # a numerator and a denominator for each column
    digest: str | None = None  # from format 2 on
    other_subsets: tuple[str, ...] = ()
    units: Units | None = None  # to say where a drop lies
    reading: str | None = None  # and what was read before it


_StoredRow = RootModel[Row]
Keep = Callable[[Row, list[str]], Tally]  # what to keep of a row, given the columns' names


def load(path: Path) -> object:
    """`split` for a file. It is mapped and not read, so that its memory goes back to the system."""
    try:
        with path.open("rb") as stream:
            content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        return split(content[3:] if bytes(content[:3]) == BOM_UTF8 else content)
    except (ValueError, msgspec.DecodeError):
        # It is no sound baseline. Python's parser names the faulty line, or shows what it is.
        return json.loads(path.read_text("utf-8-sig"))


def split(content: bytes | memoryview) -> dict[str, Any]:
    """A baseline's fields, with each of its `samples` still as JSON."""
    fields = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    rows = msgspec.json.decode(fields.pop("samples", b"null"), type=list[msgspec.Raw])
    for row in rows:
        str(row, "utf-8")  # msgspec does not check the bytes that it skips
    return {name: msgspec.json.decode(value) for name, value in fields.items()} | {"samples": rows}


def parsed(stored: object, where: str) -> Row:
    """One of the `samples` that `load` gave."""
    return validated(_StoredRow, msgspec.json.encode(stored), where).root


def tally_of(row: Row, columns: list[str]) -> Tally:
    """All of a row."""
    pairs = zip(row.counts[::2], row.counts[1::2], strict=True)
    counts = dict(zip(columns, pairs, strict=True))
    fields: dict[str, Any] = row._asdict() | {"counts": counts, "units": row.units or {}}
    return Tally(**fields)


def identity_of(row: Row, _: list[str]) -> Tally:
    """Only what tells which sample a row is of."""
    return Tally(id=row.id, cluster=row.cluster, digest=row.digest)


def line_of(tally: Tally, columns: list[str]) -> str:
    """A sample's row, as JSON on one line."""
    row = Row(
        tally.id,
        tally.subset,
        tally.cluster,
        [number for name in columns for number in tally.counts[name]],
        tally.digest,
        tally.other_subsets,
        dict(tally.units) or None,
        tally.reading,
    )
    return json.dumps(_plain(row), ensure_ascii=False)


def _plain(value: object) -> object:
    """With whole numbers written as such."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
