"""AnyText-benchmark (Tuo et al. 2023): captions with a polygon for each line of text."""

from pathlib import Path, PurePosixPath

from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.rows import Columns, Row
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.sample import Sample, hinted, make_sample

DEFAULTS = {"protocol": "text-animator", "seeds": 4, "length": 1}
_SIZE = (512, 512)
# The benchmark's own script asks for no more than this.
_LINES = 20
_CHARACTERS = 20


def samples(rows: list[Row], folder: Path) -> list[Sample]:
    """One sample for each row that has a valid line. Real images lie in `imgs`, beside the file."""
    real = folder / "imgs"
    found = (_sample(row, real if real.is_dir() else None) for row in rows)
    return [sample for sample in found if sample.lines]


def _sample(row: Row, real: Path | None) -> Sample:
    try:
        name = PurePosixPath(row.fields["img_name"])
        caption = str(row.fields.get("caption") or "")
        lines = [
            {"text": note["text"][:_CHARACTERS], "polygon": note["polygon"]}
            for note in row.fields["annotations"]
            if note["polygon"] and note.get("valid", True)
        ]
    except (KeyError, TypeError) as error:
        raise GlyphgateError(
            f"{row.where}: expected an img_name, and annotations with a polygon and a text each"
        ) from error
    fields = {"id": name.stem, "text": lines[:_LINES], "size": _SIZE}
    sample = make_sample(row.where, {**fields, "reference": real and real / name})
    return sample.model_copy(update={"prompt": hinted(caption, sample.lines)})


def _load(file: str, dataset: str | None) -> list[Sample]:
    if not file:
        raise GlyphgateError("name AnyText-benchmark's LAION file, as in laion90:test1k.json")
    return samples(read_rows(Path(file), Columns((), {})), Path(file).parent)


# A seeded choice among those samples, as clips of Text-Animator's size.
LAION90 = Benchmark(
    name="laion90",
    load=_load,
    protocol="text-animator",
    defaults={"limit": 90, "size": (384, 256)},
    size="90 prompts of the file that is named, as in laion90:test1k.json",
    languages="English",
    licence="see AnyText-benchmark",
)
