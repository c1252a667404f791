"""CSV and TSV, as spreadsheets, pandas and people write them."""

import ast
import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks.rows import Columns, Row, tidy
from glyphgate.errors import GlyphgateError, count
from glyphgate.files import read_text

_TITLE_ROWS = 20
_LISTS = ("text", "reading", "frames", "source_frames")  # the cells that may hold several lines


def delimited_rows(path: Path, columns: Columns) -> Iterator[Row]:
    """Where a file could be read in two ways, it is refused."""
    text = read_text(path, limits.TABLE_BYTES)
    csv.field_size_limit(limits.TABLE_BYTES)
    if not text.strip():
        return
    lines = list(io.StringIO(text))
    delimiter, skipped, headers = _header(path, lines, columns)
    named = [place for place, header in enumerate(headers) if header.strip()]
    spaced = all(header.startswith(" ") for header in headers[1:] or [""])  # typed as `id, text`
    for first, cells, raw in _records(path, lines, skipped, delimiter, spaced):
        where = f"{path}, line {first}"
        if not any(cell.strip() for cell in cells):
            continue
        if [tidy(cell) for cell in cells] == [tidy(header) for header in headers]:
            continue
        _check_no_rows_swallowed(where, raw, delimiter, len(named) - 1, spaced)
        if delimiter == "\t" and '"' not in lines[skipped - 1]:
            _check_no_quotes_lost(where, raw)
        # Before the first header stands at most the counter that pandas writes.
        spare = [
            c for n, c in enumerate(cells) if n not in named and not (n < named[0] and c.isdigit())
        ]
        if len(cells) <= named[-1] or any(cell.strip() for cell in spare):
            advice = f"put text that holds {delimiter!r} in double quotes, and name every column"
            if len(cells) <= named[-1]:
                advice = f"end a row whose last cells are empty with a {delimiter!r} for each"
            used = len(cells) if len(cells) <= named[-1] else len(named) + sum(map(bool, spare))
            raise GlyphgateError(
                f"{where}: {count(used, 'cell')} under {len(named)} headers; {advice}"
            )
        row = columns.row(where, {headers[place]: cells[place] for place in named})
        yield Row(where, {k: _lines(v, where) if k in _LISTS else v for k, v in row.fields.items()})


def _records(
    path: Path, lines: list[str], skipped: int, delimiter: str, spaced: bool
) -> Iterator[tuple[int, list[str], str]]:
    """Each record's first line, its cells, and its text in the file."""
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
    """Two stray quotes make one cell of all that lies between them."""
    # In prose a comma is followed by a space, or by the thousands of a number.
    gap = re.escape(delimiter) + ("" if spaced or delimiter == "\t" else r"(?! |\d{3}\b)")
    later = [line for line in raw.split("\n")[1:] if line.strip() and line[0] != '"']
    inside = (re.sub(r'"(?!").*', "", line.replace('""', "")) for line in later)
    if (
        gaps
        and later
        and all(re.search(gap, own) for own in inside)
        and all(len(re.findall(gap, line)) >= gaps for line in later)
    ):
        raise GlyphgateError(
            f"{where}: a quote here swallows the next {count(len(later), 'row')}. Write a quote "
            'that is text as "" within a quoted cell; if the lines are one cell, use JSON Lines'
        )


def _check_no_quotes_lost(where: str, raw: str) -> None:
    """Most programs quote a cell of a TSV only if it holds a tab, a line break or a quote."""
    if found := re.search(r'(?:^|\t)("[^"\t\n]+")(?:\t|\n?$)', raw):
        raise GlyphgateError(
            f"{where}: the quotes around {found[1]:.40} could be text, or the format's own. "
            'If they are text, write """TEXT"""; if not, remove them'
        )


def _lines(cell: str, where: str) -> object:
    """pandas writes a list as Python does. `[sic]` and `[1]` are text."""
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


def _header(path: Path, lines: list[str], columns: Columns) -> tuple[str, int, list[str]]:
    """Find the row that names the columns; it also shows the delimiter. An id's row comes first."""
    tabs = path.suffix.lower() == ".tsv"
    for wanted, least in (
        ({"id", "image_path"}, 2),
        ({"text", "prompt"}, 2),
        ({"text", "prompt"}, 1),
    ):
        for start in range(min(len(lines), _TITLE_ROWS)):
            for delimiter in "\t,;|" if tabs else ",;\t|":
                reader = csv.reader(lines[start : start + _TITLE_ROWS], delimiter=delimiter)
                headers = next(reader, [])
                names = [columns.name(header) for header in headers if header.strip()]
                if len(names) >= least and wanted & set(names):
                    if len(set(names)) < len(names):
                        raise GlyphgateError(f"{path}, line {start + 1}: a column is named twice")
                    return delimiter, start + reader.line_num, headers
    raise GlyphgateError(
        f"{path}: no header with a 'text' or 'prompt' column in the first {_TITLE_ROWS} lines; "
        "map other column names under [columns] in a suite file"
    )
