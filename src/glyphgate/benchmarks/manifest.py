"""glyphgate's own manifest."""

from pathlib import Path

from glyphgate.benchmarks.tables import Row, parse_json
from glyphgate.errors import GlyphgateError
from glyphgate.sample import Sample, hinted, make_sample

OPTIONAL = ("prompt", "output", "reference", "subset", "size", "camera")
FIELDS = ("id", "text", *OPTIONAL)


def samples(rows: list[Row], folder: Path) -> list[Sample]:
    """`folder` is the one that references are relative to."""
    return [_sample(row, folder) for row in rows]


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
    sample = make_sample(row.where, fields)
    if sample.prompt is None and isinstance(caption := sample.extra.get("caption"), str):
        return sample.model_copy(update={"prompt": hinted(caption, sample.lines)})
    return sample
