"""A table's row, under tidy column names."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from glyphgate.errors import GlyphgateError


class NotSamplesError(GlyphgateError):
    """A file is a sound table, or sound JSON, of something other than samples."""


class Row(NamedTuple):
    """A row as the user wrote it. `where` names its file and line, for messages."""

    where: str
    fields: dict[str, Any]


class Columns:
    """Maps a file's headers to field names, whatever their case and spacing.

    `fields` are the names to recognise. `renamed` gives the header for each field that the user
    has mapped to another column.
    """

    def __init__(self, fields: tuple[str, ...], renamed: Mapping[str, str]) -> None:
        self._names = {field: field for field in fields if field not in renamed}
        # A column that has a field's name but was mapped away must not take that field back.
        self._names |= {field: f"original_{field}" for field in renamed}
        self._names |= {tidy(header): field for field, header in renamed.items()}

    def name(self, header: str) -> str:
        return self._names.get(tidy(header), header.strip())

    def row(self, where: str, fields: Any) -> Row:
        if not isinstance(fields, dict):
            raise NotSamplesError(f"{where}: expected an object in braces, not {fields!r:.60}")
        named = {self.name(header): value for header, value in fields.items()}
        if len(named) < len(fields):
            raise GlyphgateError(f"{where}: two fields differ only in case or spacing")
        return Row(where, named)


def tidy(header: str) -> str:
    """Put a header in lower case, with underscores between its words."""
    return "_".join(header.lower().split())
