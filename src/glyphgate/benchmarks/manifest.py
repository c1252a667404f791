"""Turn the rows of a manifest, glyphgate's own format for sample lists, into samples."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glyphgate.benchmarks.quotes import quoted
from glyphgate.benchmarks.rows import Row
from glyphgate.benchmarks.tables import parse_json
from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.sample import Sample, make_sample, prompt_with_hint

OPTIONAL = ("prompt", "output", "reference", "subset", "size", "camera")
FIELDS = ("id", "text", *OPTIONAL)


def samples(rows: list[Row], folder: Path) -> list[Sample]:
    """Make a sample of each row. The paths of references are relative to `folder`.

    If no row has an id, the rows are numbered. If no row has a text, it is taken from the quotes
    in each prompt.
    """
    absent = {name for name in ("id", "text") if not any(name in row.fields for row in rows)}
    return [_sample(_fill_in(row, number, absent), folder) for number, row in enumerate(rows)]


def likely_mistakes(samples: list[Sample]) -> list[str]:
    """Return a note on each thing in a manifest that is allowed, but is usually a mistake."""
    empty = []
    echoes = []
    for sample in samples:
        text = sample.text.strip()
        if not text:
            empty.append(sample.id)
        elif sample.prompt and sample.prompt.strip() == text:
            echoes.append(sample.id)
    notes = []
    if empty:
        notes.append(
            f"{count(len(empty), 'sample')} with an empty text, so that any writing counts as "
            f"extra and none as missing: {list_some(empty)}."
        )
    if echoes:
        notes.append(
            f"{count(len(echoes), 'sample')} with a text that only repeats the prompt; "
            f"leave text out, and what it quotes is taken: {list_some(echoes)}."
        )
    return notes


def clips_of(fields: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """Return the paths of the clip that was to be edited and of its mask, if a row has them."""
    names = ("original_video", "mask_video")
    return {name: str(folder / str(fields[name])) for name in names if fields.get(name)}


def _fill_in(row: Row, number: int, absent: set[str]) -> Row:
    """Give a row the fields in `absent`, which the whole manifest lacks."""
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
    size = fields.get("size")
    if isinstance(size, str):  # a spreadsheet's cell, such as "[512, 512]" or "512x512"
        fields["size"] = parse_json(size, row.where) if "[" in size else size.lower().split("x")
    fields["extra"] = {name: value for name, value in row.fields.items() if name not in FIELDS}
    fields["extra"] |= clips_of(row.fields, folder)
    sample = make_sample(row.where, fields)
    caption = sample.extra.get("caption")
    if sample.prompt is None and isinstance(caption, str):
        return sample.model_copy(update={"prompt": prompt_with_hint(caption, sample.lines)})
    return sample
