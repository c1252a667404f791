"""The text part of OneIG-Bench (Chang et al. 2025): 200 prompts, in English and in Chinese."""

import re
from pathlib import Path

from glyphgate.benchmarks import published, selection
from glyphgate.benchmarks.benchmark import Benchmark, Layout
from glyphgate.benchmarks.rows import Columns
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError, list_some
from glyphgate.outputs.locate import media_in
from glyphgate.sample import Sample, make_sample

_HOME = "OneIG-Bench/OneIG-Benchmark/41b4983/scripts/text"
_FILES = {
    "en": ("text_content.csv", "ffbf0b588c617b77caf1e9a733496ff5", "prompt_en"),
    "zh": ("text_content_zh.csv", "6250b3be96e9c4fd4c9cb858dd36b5b2", "prompt_cn"),
}
_GRID = 2, 2
# An item of a Python list. Its escapes stay two characters, as the authors never parse the list.
_ITEM = re.compile(r"""([\'"])((?:\\.|(?!\1)[^\\])*)\1""")


def _load(lang: str, dataset: str | None) -> list[Sample]:
    name, checksum, prompt_column = _FILES[lang]
    if dataset:
        path = published.in_copy(dataset, name)
    else:
        path = published.fetched(f"{published.GITHUB}/{_HOME}/{name}", checksum, "oneig")
    samples = []
    for where, row in read_rows(path, Columns(("id",), {})):
        fields = {
            "id": row["id"].zfill(3),
            "prompt": row[prompt_column],
            "text": [item[2] for item in _ITEM.finditer(row["text_content"])],
            "extra": {"lang": lang},
        }
        samples.append(make_sample(where, fields))
    return samples


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    """Make a sample for each of a prompt's four outputs.

    The authors store the four as one grid. A generator writes four files, ID_0 to ID_3.
    """
    files = _output_files(layout.folder) if layout.folder and not layout.seeds else []
    single_images = any(re.fullmatch(r"\d{3}_3", file.stem) for file in files)
    if not files or (single_images and not layout.grid):
        return selection.arranged(samples, layout._replace(seeds=layout.seeds or 4))
    assert layout.folder
    grids = []
    for sample in samples:
        matches = [file for file in files if file.name.startswith(sample.id)]
        if len(matches) > 1:
            raise GlyphgateError(
                f"{list_some(file.name for file in matches)} could each be the grid of "
                f"{sample.id}; remove all but one, or for single images named ID_0 and on, "
                "set --seeds"
            )
        file = matches[0] if matches else files[0].with_stem(sample.id)
        grids.append(sample.model_copy(update={"output": str(file.relative_to(layout.folder))}))
    return selection.tiled(grids, layout.grid or _GRID)


def _output_files(folder: Path) -> list[Path]:
    """Find the outputs in the folder itself, or else in `text/MODEL` or `MODEL` within it."""
    files = media_in(folder)
    if files:
        return files
    for pattern in ("text/*", "*"):
        models = [inner for inner in sorted(folder.glob(pattern)) if media_in(inner)]
        if len(models) > 1:
            raise GlyphgateError(f"set --outputs to one of {list_some(map(str, models))}")
        if models:
            return media_in(models[0])
    return []


BENCHMARK = Benchmark(
    name="oneig",
    load=_load,
    protocol="oneig",
    variants=tuple(_FILES),
    arrange=_arrange,
    prompts=200,
    repeats=4,
    languages="English; Chinese",
    licence="CC BY-NC 4.0",
)
