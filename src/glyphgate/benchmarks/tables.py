"""Rows from JSON Lines, JSON, CSV, TSV and Parquet files, under tidy column names."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from glyphgate import limits
from glyphgate.errors import GlyphgateError, require
from glyphgate.files import read_text

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
_TITLE_ROWS = 20


class Row(NamedTuple):
    """A row as the user wrote it, and its place for messages."""

    where: str
    fields: dict[str, Any]


class Columns:
    """Maps a file's headers to field names, whatever their case and spacing."""

    def __init__(self, fields: tuple[str, ...], renamed: Mapping[str, str]) -> None:
        self._names = {field: field for field in fields if field not in renamed}
        # A column that has a field's name but was mapped away must not take that field back.
        self._names |= {field: f"original_{field}" for field in renamed}
        self._names |= {_tidy(header): field for field, header in renamed.items()}

    def name(self, header: str) -> str:
        return self._names.get(_tidy(header), header.strip())

    def row(self, where: str, fields: Any) -> Row:
        if not isinstance(fields, dict):
            raise GlyphgateError(f"{where}: expected an object in braces, not {fields!r:.60}")
        named = {self.name(header): value for header, value in fields.items()}
        if len(named) < len(fields):
            raise GlyphgateError(f"{where}: two fields differ only in case or spacing")
        return Row(where, named)


def read_rows(path: Path, columns: Columns) -> list[Row]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        rows = _parquet(path, columns)
    elif suffix in (".csv", ".tsv"):
        rows = _delimited(path, columns)
    elif suffix == ".json":
        rows = _json(path, columns)
    elif suffix in SUFFIXES:
        rows = _json_lines(path, columns)
    else:
        raise GlyphgateError(f"{path}: not a table that can be read; use {', '.join(SUFFIXES)}")
    found = list(islice(rows, limits.SAMPLES + 1))
    if len(found) > limits.SAMPLES:
        raise GlyphgateError(f"{path} is over the limit of {limits.SAMPLES:,} samples")
    return found


def _tidy(header: str) -> str:
    return "_".join(header.lower().split())


def _json_lines(path: Path, columns: Columns) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(read_text(path, limits.TABLE_BYTES)), 1):
        if line.strip():
            where = f"{path}, line {number}"
            if line.startswith("["):
                raise GlyphgateError(f"{where}: a list, not an object; name a JSON list .json")
            yield columns.row(where, parse_json(line.rstrip("\n"), where))


def _json(path: Path, columns: Columns) -> Iterator[Row]:
    text = read_text(path, limits.TABLE_BYTES)
    document = parse_json(text, str(path)) if text.strip() else []
    if isinstance(document, dict):
        document = document.get("data_list", [document])
    if not isinstance(document, list):
        raise GlyphgateError(f"{path}: expected a list of samples")
    for number, fields in enumerate(document, 1):
        yield columns.row(f"{path}, item {number}", fields)


def parse_json(text: str, where: str) -> Any:
    """Parse JSON, refusing repeated keys and deep nesting."""
    too_deep = GlyphgateError(f"{where}: nested deeper than the limit of {limits.NESTING}")
    try:
        document = json.loads(text, object_pairs_hook=_unique_keys)
        if re.search(r"\\u[dD][89a-fA-F]", text):
            json.dumps(document, ensure_ascii=False).encode()  # refuses half a surrogate pair
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        hint = "; name a file of one object per line .jsonl" if error.msg == "Extra data" else ""
        raise GlyphgateError(
            f"{where}: not valid JSON: {error.msg} at {line}column {error.colno}{hint}"
        ) from error
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise GlyphgateError(f"{where}: not valid JSON: {error}") from error
    level = [document]
    for _ in range(limits.NESTING):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
        if not level:
            return document
    raise too_deep


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(a for a, b in pairwise(keys) if a == b)
        raise ValueError(f"the key {twice!r} stands twice in one object")
    return fields


def _delimited(path: Path, columns: Columns) -> Iterator[Row]:
    text = read_text(path, limits.TABLE_BYTES)
    csv.field_size_limit(limits.TABLE_BYTES)
    if not text.strip():
        return
    delimiter, skipped, headers = _header(path, text, columns)
    body = islice(io.StringIO(text), skipped, None)
    spaced = all(header.startswith(" ") for header in headers[1:])  # typed as `id, text`
    reader = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    first = skipped + 1
    try:
        for cells in reader:
            where, first = f"{path}, line {first}", skipped + reader.line_num + 1
            if not any(cell.strip() for cell in cells):
                continue
            if any(cell.strip() for cell in cells[len(headers) :]):
                raise GlyphgateError(
                    f"{where}: {len(cells)} cells under {len(headers)} headers; "
                    f"put text that holds {delimiter!r} in double quotes"
                )
            if [_tidy(cell) for cell in cells] != [_tidy(header) for header in headers]:
                pairs = zip(headers, cells, strict=False)
                yield columns.row(where, {header: cell for header, cell in pairs if header.strip()})
    except csv.Error as error:
        raise GlyphgateError(
            f'{path}, line {first}: {error}; a quoted cell ends with ", and writes " as ""'
        ) from error


def _header(path: Path, text: str, columns: Columns) -> tuple[str, int, list[str]]:
    """Find the row that names the id column; it also shows the delimiter."""
    for number, line in enumerate(islice(io.StringIO(text), _TITLE_ROWS), 1):
        for delimiter in ",;\t|":
            headers = next(csv.reader([line], delimiter=delimiter), [])
            names = [columns.name(header) for header in headers if header.strip()]
            if len(names) > 1 and {"id", "image_path"} & set(names):
                if len(set(names)) < len(names):
                    raise GlyphgateError(f"{path}, line {number}: a column is named twice")
                return delimiter, number, headers
    raise GlyphgateError(
        f"{path}: no header with an 'id' column and another in the first {_TITLE_ROWS} lines; "
        "map other column names under [columns] in a suite file"
    )


def _parquet(path: Path, columns: Columns) -> Iterator[Row]:
    require("datasets", "pyarrow")
    import pyarrow
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(path)
        if table.metadata.num_rows > limits.SAMPLES:
            raise GlyphgateError(f"{path} is over the limit of {limits.SAMPLES:,} samples")
        wanted = [name for name in table.schema_arrow.names if name != "image"]
        rows = (
            row for batch in table.iter_batches(64, columns=wanted) for row in batch.to_pylist()
        )
        for number, fields in enumerate(rows, 1):
            yield columns.row(f"{path}, row {number}", fields)
    except (OSError, pyarrow.ArrowException) as error:
        raise GlyphgateError(f"cannot read {path} as Parquet: {error}") from error
