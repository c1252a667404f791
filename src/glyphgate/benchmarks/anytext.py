"""AnyText-benchmark (Tuo et al. 2023): captions with a polygon for each line of text."""

from pathlib import Path, PurePosixPath

from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.rows import Columns, Row
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.sample import Sample, make_sample, prompt_with_hint

DEFAULTS = {"protocol": "text-animator", "seeds": 4, "length": 1}
_SIZE = (512, 512)
# The benchmark's own script asks for no more than this.
_MAX_LINES = 20
_MAX_CHARACTERS = 20


def samples(rows: list[Row], folder: Path) -> list[Sample]:
    """Make a sample of each row that has a valid line.

    If `folder` has a subfolder `imgs`, its images are the samples' references.
    """
    images = folder / "imgs"
    candidates = (_sample(row, images if images.is_dir() else None) for row in rows)
    return [sample for sample in candidates if sample.lines]


def _sample(row: Row, images: Path | None) -> Sample:
    try:
        name = PurePosixPath(row.fields["img_name"])
        caption = str(row.fields.get("caption") or "")
        lines = [
            {"text": annotation["text"][:_MAX_CHARACTERS], "polygon": annotation["polygon"]}
            for annotation in row.fields["annotations"]
            if annotation["polygon"] and annotation.get("valid", True)
        ]
    except (KeyError, TypeError) as error:
        raise GlyphgateError(
            f"{row.where}: expected an img_name, and annotations with a polygon and a text each"
        ) from error
    reference = images / name if images else None
    fields = {"id": name.stem, "text": lines[:_MAX_LINES], "size": _SIZE, "reference": reference}
    sample = make_sample(row.where, fields)
    return sample.model_copy(update={"prompt": prompt_with_hint(caption, sample.lines)})


def _load(file: str, dataset: str | None) -> list[Sample]:
    if not file:
        raise GlyphgateError("name AnyText-benchmark's LAION file, as in laion90:test1k.json")
    return samples(read_rows(Path(file), Columns((), {})), Path(file).parent)


# A seeded choice of 90 samples from AnyText's LAION file, made as clips of Text-Animator's size.
LAION90 = Benchmark(
    name="laion90",
    load=_load,
    protocol="text-animator",
    defaults={"limit": 90, "size": (384, 256)},
    size="90 prompts of the file that is named, as in laion90:test1k.json",
    languages="English",
    licence="see AnyText-benchmark",
)
