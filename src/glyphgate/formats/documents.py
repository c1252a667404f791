"""Read one of our JSON files, with a clear error if it is something else."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from glyphgate import limits
from glyphgate.errors import GlyphgateError, describe_invalid
from glyphgate.files import reading

Document = dict[str, Any]
Stored = TypeVar("Stored", bound=BaseModel)


def _load_json(path: Path) -> object:
    return json.loads(path.read_text("utf-8-sig"))


def read_document(
    path: Path, what: str, newest: int, load: Callable[[Path], object] = _load_json
) -> Document:
    """Parse a file whose format is at most `newest`. `what` names its kind in errors."""
    try:
        with reading(path, limits.TABLE_BYTES):
            document = load(path)
    except (ValueError, RecursionError) as error:
        raise GlyphgateError(f"{path} is damaged, or not a {what}: {error}") from error
    if not isinstance(document, dict) or not {"format", "glyphgate"} <= set(document):
        raise GlyphgateError(f"{path} is not a {what}")
    if document["format"] not in range(1, newest + 1):
        raise GlyphgateError(f"{path} has format {document['format']!r}; upgrade glyphgate")
    return document


def validated(model: type[Stored], document: object, where: object) -> Stored:
    """Check a parsed document against its model."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise GlyphgateError(f"{where} is damaged: {describe_invalid(error)}") from error
