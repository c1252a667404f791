"""glyphgate's own manifest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glyphgate.benchmarks.quotes import quoted
from glyphgate.benchmarks.rows import Row
from glyphgate.benchmarks.tables import parse_json
from glyphgate.errors import GlyphgateError, count, some
from glyphgate.sample import Sample, hinted, make_sample

OPTIONAL = ("prompt", "output", "reference", "subset", "size", "camera")
FIELDS = ("id", "text", *OPTIONAL)


def samples(rows: list[Row], folder: Path) -> list[Sample]:
    """`folder` is the one that references are relative to.

    Where no row has an id, it is the row's place; where none has a text, the prompt quotes it.
    """
    absent = {name for name in ("id", "text") if not any(name in row.fields for row in rows)}
    return [_sample(_filled(row, number, absent), folder) for number, row in enumerate(rows)]


def doubts(found: list[Sample]) -> list[str]:
    """What in a manifest is allowed, but is more often a slip."""
    empty = [sample.id for sample in found if not sample.text.strip()]
    echoes = [s.id for s in found if s.prompt and s.prompt.strip() == s.text.strip() != ""]
    told = (
        (empty, "an empty text, so that any writing counts as extra and none as missing"),
        (
            echoes,
            "a text that only repeats the prompt; leave text out, and what it quotes is taken",
        ),
    )
    return [f"{count(len(ids), 'sample')} with {what}: {some(ids)}." for ids, what in told if ids]


def clips_of(fields: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """The paths of the clip that was to be edited, and of its mask."""
    names = ("original_video", "mask_video")
    return {name: str(folder / str(fields[name])) for name in names if fields.get(name)}


def _filled(row: Row, number: int, absent: set[str]) -> Row:
    fields = dict(row.fields)
    if "id" in absent:
        fields["id"] = f"{number:04}"
    if "text" in absent and isinstance(fields.get("prompt"), str):
        try:
            fields["text"] = quoted(fields["prompt"])
        except GlyphgateError as error:
            raise GlyphgateError(f"{row.where}: {error}") from error
    return Row(row.where, fields)


def _sample(row: Row, folder: Path) -> Sample:
    for name in ("id", "text"):
        if name not in row.fields:
            raise GlyphgateError(
                f"{row.where}: no {name!r} among {', '.join(row.fields)}; "
                "map other column names under [columns] in a suite file"
            )
    fields = {"id": row.fields["id"], "text": row.fields["text"]}
    for name in OPTIONAL:
        value = row.fields.get(name)
        if isinstance(value, str) and name != "prompt":
            value = value.strip()
        if value not in (None, ""):
            fields[name] = value
    if isinstance(fields.get("reference"), str):
        fields["reference"] = folder / fields["reference"]
    if isinstance(size := fields.get("size"), str):  # a spreadsheet cell
        fields["size"] = parse_json(size, row.where) if "[" in size else size.lower().split("x")
    fields["extra"] = {name: value for name, value in row.fields.items() if name not in FIELDS}
    fields["extra"] |= clips_of(row.fields, folder)
    sample = make_sample(row.where, fields)
    if sample.prompt is None and isinstance(caption := sample.extra.get("caption"), str):
        return sample.model_copy(update={"prompt": hinted(caption, sample.lines)})
    return sample
