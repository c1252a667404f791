"""Turn the rows of a manifest, glyphgate's own format for sample lists, into samples."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glyphgate.benchmarks.rows import Row
from glyphgate.benchmarks.tables import parse_json
from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.prompts.target import find_target
from glyphgate.sample import Sample, make_sample, prompt_with_hint

OPTIONAL = ("prompt", "output", "reference", "subset", "size", "camera")
FIELDS = ("id", "text", *OPTIONAL)
_MOST_ERRORS = 3


def samples(rows: list[Row], folder: Path) -> list[Sample]:
    """Make a sample of each row. The paths of references are relative to `folder`.

    If no row has an id, the rows are numbered.
    """
    if not any("id" in row.fields for row in rows):
        rows = [Row(row.where, row.fields | {"id": f"{n:04}"}) for n, row in enumerate(rows)]
    return [_sample(row, folder) for row in rows]


def with_targets(rows: list[Row]) -> tuple[list[Row], list[int]]:
    """If no row has a text, give each the text that its prompt asks for.

    Also returns the indices of the rows whose prompts have quotes that were left out.
    """
    if any("text" in row.fields for row in rows):
        return rows, []
    completed = []
    with_other_quotes = []
    errors = []
    for index, row in enumerate(rows):
        if isinstance(row.fields.get("prompt"), str):
            try:
                target = find_target(row.fields["prompt"])
            except GlyphgateError as error:
                errors.append(f"{row.where}: {error}")
                if len(errors) == _MOST_ERRORS:
                    break
                continue
            row = Row(row.where, row.fields | {"text": target.lines})
            if target.left_out:
                with_other_quotes.append(index)
        completed.append(row)
    if errors:
        raise GlyphgateError(
            f"{'; '.join(errors)}. Reword such a prompt, or give the target as text in a manifest"
        )
    return completed, with_other_quotes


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
