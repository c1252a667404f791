"""Read rows from JSON Lines, JSON, CSV, TSV and Parquet files."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from glyphgate import limits
from glyphgate.benchmarks.delimited import delimited_rows
from glyphgate.benchmarks.rows import Columns, NotSamplesError, Row
from glyphgate.errors import GlyphgateError, require
from glyphgate.files import read_text

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")


def read_rows(path: Path, columns: Columns) -> list[Row]:
    """Read a table's rows. The file's suffix says which format it is in."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        rows = _parquet(path, columns)
    elif suffix in (".csv", ".tsv"):
        rows = delimited_rows(path, columns)
    elif suffix == ".json":
        rows = _json(path, columns)
    elif suffix in SUFFIXES:
        rows = _json_lines(path, columns)
    else:
        raise GlyphgateError(f"{path}: not a table that can be read; use {', '.join(SUFFIXES)}")
    table = list(islice(rows, limits.SAMPLES + 1))
    if len(table) > limits.SAMPLES:
        raise GlyphgateError(f"{path} is over the limit of {limits.SAMPLES:,} samples")
    return table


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
        raise NotSamplesError(f"{path}: expected a list of samples")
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
    if _is_too_deep(document):
        raise too_deep
    return document


def _is_too_deep(document: Any) -> bool:
    level = [document]
    for _ in range(limits.NESTING):
        children: list[Any] = []
        for node in level:
            if isinstance(node, dict):
                children.extend(node.values())
            elif isinstance(node, list):
                children.extend(node)
        if not children:
            return False
        level = children
    return True


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(a for a, b in pairwise(keys) if a == b)
        raise ValueError(f"the key {twice!r} stands twice in one object")
    return fields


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
