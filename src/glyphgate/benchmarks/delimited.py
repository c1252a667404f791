"""Read CSV and TSV files, as spreadsheets, pandas and people write them."""

import ast
import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks.rows import Columns, NotSamplesError, Row, tidy
from glyphgate.errors import GlyphgateError, count
from glyphgate.files import read_text

_TITLE_ROWS = 20  # how far down the header may be
_LIST_FIELDS = (
    "text",
    "reading",
    "frames",
    "source_frames",
    "source_reading",
)  # their cells may hold a list
# The signs of a header row, best first: it has one of these columns, and at least so many in all.
_HEADER_SIGNS = (
    ({"id", "image_path"}, 2),
    ({"text", "prompt", "source"}, 2),
    ({"text", "prompt", "source"}, 1),
)


def delimited_rows(path: Path, columns: Columns) -> Iterator[Row]:
    """Yield the rows of a CSV or TSV file. A file that could be read in two ways is refused."""
    text = read_text(path, limits.TABLE_BYTES)
    csv.field_size_limit(limits.TABLE_BYTES)
    if not text.strip():
        return
    lines = list(io.StringIO(text))
    delimiter, skipped, headers = _find_header(path, lines, columns)
    named = [index for index, header in enumerate(headers) if header.strip()]
    # A person may have typed a space after each delimiter, as in `id, text`.
    spaced = len(headers) > 1 and all(header.startswith(" ") for header in headers[1:])
    for line_number, cells, raw in _records(path, lines, skipped, delimiter, spaced):
        where = f"{path}, line {line_number}"
        if not any(cell.strip() for cell in cells):
            continue
        if [tidy(cell) for cell in cells] == [tidy(header) for header in headers]:
            continue  # the header is repeated
        _check_no_rows_swallowed(where, raw, delimiter, len(named) - 1, spaced)
        if delimiter == "\t" and '"' not in lines[skipped - 1]:
            _check_no_quotes_lost(where, raw)
        _check_cells_fit_headers(where, cells, named, delimiter)
        fields = columns.row(where, {headers[index]: cells[index] for index in named}).fields
        for name, cell in fields.items():
            if name in _LIST_FIELDS:
                fields[name] = list_or_text(cell, where)
        yield Row(where, fields)


def _check_cells_fit_headers(
    where: str, cells: list[str], named: list[int], delimiter: str
) -> None:
    """Refuse a row that is too short, or that has text in a column without a header.

    `named` holds the indices of the columns that have a header.
    """
    # A number before the first header is allowed: it is the row counter that pandas writes.
    unnamed = [
        cell
        for index, cell in enumerate(cells)
        if index not in named and not (index < named[0] and cell.isdigit())
    ]
    if len(cells) <= named[-1]:
        used = len(cells)
        advice = f"end a row whose last cells are empty with a {delimiter!r} for each"
    elif any(cell.strip() for cell in unnamed):
        used = len(named) + sum(cell != "" for cell in unnamed)
        advice = f"put text that holds {delimiter!r} in double quotes, and name every column"
    else:
        return
    raise GlyphgateError(f"{where}: {count(used, 'cell')} under {len(named)} headers; {advice}")


def _records(
    path: Path, lines: list[str], skipped: int, delimiter: str, spaced: bool
) -> Iterator[tuple[int, list[str], str]]:
    """Yield the line number, the cells and the raw text of each record after `skipped` lines."""
    reader = csv.reader(lines[skipped:], delimiter=delimiter, strict=True, skipinitialspace=spaced)
    start = skipped
    try:
        for cells in reader:
            end = skipped + reader.line_num
            yield start + 1, cells, "".join(lines[start:end])
            start = end
    except csv.Error as error:
        raise GlyphgateError(
            f'{path}, line {start + 1}: {error}; a quoted cell ends with ", and writes " as ""'
        ) from error


def _check_no_rows_swallowed(where: str, raw: str, delimiter: str, gaps: int, spaced: bool) -> None:
    """Refuse a record in which two stray quotes have made one cell out of several rows.

    The sign is that each line after the record's first looks like a row: it has a delimiter
    inside the quotes, and at least the `gaps` delimiters that a whole row has.
    """
    gap = re.escape(delimiter)
    if not spaced and delimiter != "\t":
        # A comma in prose is followed by a space, or by the thousands of a number.
        gap += r"(?! |\d{3}\b)"

    def looks_like_a_row(line: str) -> bool:
        inside_quotes = re.sub(r'"(?!").*', "", line.replace('""', ""))
        return bool(re.search(gap, inside_quotes)) and len(re.findall(gap, line)) >= gaps

    later = [line for line in raw.split("\n")[1:] if line.strip() and line[0] != '"']
    if gaps and later and all(looks_like_a_row(line) for line in later):
        raise GlyphgateError(
            f"{where}: a quote here swallows the next {count(len(later), 'row')}. Write a quote "
            'that is text as "" within a quoted cell; if the lines are one cell, use JSON Lines'
        )


def _check_no_quotes_lost(where: str, raw: str) -> None:
    """Refuse a TSV cell whose quotes are not needed, because they may be meant as text.

    Most programs quote a cell of a TSV only if it holds a tab, a line break or a quote.
    """
    match = re.search(r'(?:^|\t)("[^"\t\n]+")(?:\t|\n?$)', raw)
    if match:
        raise GlyphgateError(
            f"{where}: the quotes around {match[1]:.40} could be text, or the format's own. "
            'If they are text, write """TEXT"""; if not, remove them'
        )


def list_or_text(cell: str, where: str) -> object:
    """Parse a cell that holds a list, written as JSON or, as pandas does, as Python.

    Any other cell is returned as it is. `[sic]` and `[1]` are text, not lists.
    """
    if not re.match(r"""\s*\[\s*(['"{]|\]\s*$)""", cell):
        return cell
    if len(cell) <= 2 * limits.TEXT_CHARACTERS:
        with suppress(ValueError):
            return json.loads(cell)
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            # NumPy leaves out the commas, and Python would then join the strings.
            if not re.search(r"""['"]\s+['"]""", cell):
                return ast.literal_eval(cell.strip())
    raise GlyphgateError(
        f'{where}: {cell!r:.60} looks like a list; write one as ["first", "second"]'
    )


def _find_header(path: Path, lines: list[str], columns: Columns) -> tuple[str, int, list[str]]:
    """Find the row that names the columns.

    Returns the delimiter, the number of lines up to the end of that row, and the row's cells.
    """
    delimiters = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    for wanted, min_columns in _HEADER_SIGNS:
        for start in range(min(len(lines), _TITLE_ROWS)):
            for delimiter in delimiters:
                reader = csv.reader(lines[start : start + _TITLE_ROWS], delimiter=delimiter)
                headers = next(reader, [])
                names = [columns.name(header) for header in headers if header.strip()]
                if len(names) >= min_columns and wanted & set(names):
                    if len(set(names)) < len(names):
                        raise GlyphgateError(f"{path}, line {start + 1}: a column is named twice")
                    return delimiter, start + reader.line_num, headers
    raise NotSamplesError(
        f"{path}: no header with a 'text' or 'prompt' column in the first {_TITLE_ROWS} lines; "
        "map other column names under [columns] in a suite file"
    )
