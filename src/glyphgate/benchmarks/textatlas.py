"""TextAtlasEval (Wang et al. 2025): from the hub, from the authors' JSON, or from an export."""

from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.rows import Row
from glyphgate.errors import GlyphgateError, cause, describe_unknown, require
from glyphgate.sample import Sample, make_sample

SUBSETS = ("cleantextsynth", "styledtextsynth", "textsceneshq", "textvisionblend")
FIELDS = ("raw_text", "annotation", "image_path", "original_image_path")
HUB_NAME = "CSU-JPG/TextAtlasEval"


def from_hub(subset: str, dataset: str | None) -> list[Sample]:
    """Load one subset through `datasets`. `dataset` names a mirror or a local copy."""
    if subset not in SUBSETS:
        raise GlyphgateError(describe_unknown("TextAtlasEval subset", subset, SUBSETS))
    require("datasets", "datasets")
    import datasets

    source = dataset or HUB_NAME
    try:
        table = datasets.load_dataset(source, subset, split="train")
        images = table.select_columns("image").cast_column("image", datasets.Image(decode=False))
        text = table.select_columns(["annotation", "image_path", "raw_text"]).to_list()
    except Exception as error:  # datasets passes on whatever its network and file layers raise
        raise GlyphgateError(
            f"cannot load {subset} from {source}: {cause(error)}; "
            "--dataset takes the folder of a local copy"
        ) from error
    rows = [Row(f"{source}:{subset}, row {n}", fields) for n, fields in enumerate(text, 1)]
    return [
        sample.model_copy(update={"reference": partial(_image_bytes, images, n), "subset": subset})
        for n, sample in enumerate(samples(rows, Path()))
    ]


def _image_bytes(images: Any, index: int) -> bytes:
    image = images[index]["image"]
    return bytes(image["bytes"] or Path(image["path"]).read_bytes())


def samples(rows: list[Row], folder: Path) -> list[Sample]:
    """Make samples of rows that have the data set's columns, or those of the authors' JSON."""
    loaded = []
    for row, name in zip(rows, _default_ids(rows), strict=True):
        original = row.fields.get("original_image_path")
        has_original = isinstance(original, str) and original.strip()
        fields = {
            "id": row.fields.get("id", name),
            "text": row.fields.get("raw_text"),
            "prompt": row.fields.get("prompt", row.fields.get("annotation")),
            "output": row.fields.get("image_path"),
            "reference": folder / str(original) if has_original else None,
        }
        loaded.append(make_sample(row.where, fields))
    return loaded


def _default_ids(rows: list[Row]) -> list[str]:
    """Name each row by the fewest trailing parts of `image_path` that tell the rows apart.

    The leading folders usually name the model, and an id must not change when the model does.
    """
    paths = [PurePosixPath(str(row.fields.get("image_path") or "")) for row in rows]
    parts = [(*path.parent.parts, path.stem) for path in paths]
    depth = 1
    while len({name[-depth:] for name in parts}) < len(set(parts)):
        depth += 1
    return ["/".join(name[-depth:]) for name in parts]


BENCHMARK = Benchmark(
    name="textatlas",
    load=from_hub,
    parts=SUBSETS,
    prompts=1000,
    languages="English",
    licence=f"see {HUB_NAME} on the hub",
)
