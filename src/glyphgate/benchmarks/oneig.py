"""The text part of OneIG-Bench (Chang et al. 2025): 200 prompts, in English and in Chinese."""

import re
from pathlib import Path

from glyphgate.benchmarks import published, selection
from glyphgate.benchmarks.benchmark import Benchmark, Layout
from glyphgate.benchmarks.rows import Columns
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError, some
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
    name, checksum, prompt = _FILES[lang]
    url = f"{published.GITHUB}/{_HOME}/{name}"
    path = (
        published.in_copy(dataset, name) if dataset else published.fetched(url, checksum, "oneig")
    )
    return [
        make_sample(
            where,
            {
                "id": row["id"].zfill(3),
                "prompt": row[prompt],
                "text": [item[2] for item in _ITEM.finditer(row["text_content"])],
                "extra": {"lang": lang},
            },
        )
        for where, row in read_rows(path, Columns(("id",), {}))
    ]


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    """The authors keep a prompt's four outputs as one grid. A generator's are four files."""
    files = _files(layout.folder) if layout.folder and not layout.seeds else []
    if not files or (not layout.grid and any(re.fullmatch(r"\d{3}_3", f.stem) for f in files)):
        return selection.arranged(samples, layout._replace(seeds=layout.seeds or 4))
    assert layout.folder
    found = []
    for sample in samples:
        own = [file for file in files if file.name.startswith(sample.id)]
        if own[1:]:
            raise GlyphgateError(
                f"{some(file.name for file in own)} could each be the grid of {sample.id}; "
                "remove all but one, or for single images named ID_0 and on, set --seeds"
            )
        file = own[0] if own else files[0].with_stem(sample.id)
        found.append(sample.model_copy(update={"output": str(file.relative_to(layout.folder))}))
    return selection.tiled(found, layout.grid or _GRID)


def _files(folder: Path) -> list[Path]:
    """They lie in the folder itself, or in `text/MODEL` or `MODEL` within it."""
    for pattern in ("text/*", "*") if not media_in(folder) else ():
        models = [inner for inner in sorted(folder.glob(pattern)) if media_in(inner)]
        if models[1:]:
            raise GlyphgateError(f"set --outputs to one of {some(map(str, models))}")
        if models:
            return media_in(models[0])
    return media_in(folder)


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
