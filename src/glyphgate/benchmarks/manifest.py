"""Turn the rows of a manifest, glyphgate's own format for sample lists, into samples."""

from collections.abc import Mapping
from os.path import normpath
from pathlib import Path
from typing import Any

from glyphgate.benchmarks.rows import Row
from glyphgate.benchmarks.tables import parse_json
from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.outputs.locate import MEDIA_SUFFIXES
from glyphgate.prompts.target import find_target
from glyphgate.sample import Sample, make_sample, prompt_with_hint

OPTIONAL = ("prompt", "output", "reference", "subset", "size", "camera")
FIELDS = ("id", "text", *OPTIONAL)
SOURCE_FIELDS = ("source", "old", "new")  # these are fields only under a protocol for sources
_MOST_ERRORS = 3
_MAP_COLUMNS = "map other column names under [columns] in a suite file"
_FOR_SOURCES = "to compare with its source, add --protocol edit or --protocol preserve"


def samples(rows: list[Row], folder: Path, with_sources: bool = False) -> list[Sample]:
    """Make a sample of each row. The paths of references and sources are relative to `folder`.

    If no row has an id, the rows are numbered.
    """
    if not any("id" in row.fields for row in rows):
        rows = [Row(row.where, row.fields | {"id": f"{n:04}"}) for n, row in enumerate(rows)]
    return [(_with_source if with_sources else _sample)(row, folder) for row in rows]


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
    if any(Path(str(sample.extra.get("source"))).suffix in MEDIA_SUFFIXES for sample in samples):
        notes.append("The sources are not looked at; --protocol edit and preserve do that.")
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


def _with_source(row: Row, folder: Path) -> Sample:
    """Make the sample of a row that names a source. Its `text` is not used."""
    fields = {name: value for name, value in row.fields.items() if name not in SOURCE_FIELDS}
    source, old, new = (row.fields.get(name) for name in SOURCE_FIELDS)
    edit = {"old": _as_text(old), "new": _as_text(new)}
    sample = _sample(Row(row.where, fields | {"text": edit["new"] or ""}), folder)
    if not (isinstance(source, str) and source.strip()):
        raise GlyphgateError(
            f"{row.where} (sample {sample.id!r:.60}): no 'source'; give the path of its picture"
        )
    path = folder / source.strip()
    is_its_own = sample.output and normpath(folder / sample.output) == normpath(path)
    update = {"text": sample.lines, "source": path, "is_own_output": bool(is_its_own), **edit}
    return make_sample(row.where, vars(sample) | update)


def _as_text(value: Any) -> Any:
    """Take a whole number, such as a year, for its digits, and a list for its lines."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    return str(value).strip() if type(value) in (str, int) else value


def _sample(row: Row, folder: Path) -> Sample:
    for name in ("id", "text"):
        if name not in row.fields:
            raise GlyphgateError(
                f"{row.where}: no {name!r} among {', '.join(row.fields)}; "
                + (_FOR_SOURCES if "source" in row.fields and name == "text" else _MAP_COLUMNS)
            )
    if str(row.fields.get("during")).startswith("["):
        raise GlyphgateError(
            f"{row.where} (sample {row.fields['id']!r:.60}): during belongs to a line, as in "
            '"text": [{"text": "Go", "during": [0.5, 1]}]'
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
