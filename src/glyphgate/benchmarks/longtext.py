"""LongText-Bench (Geng et al. 2025): 160 prompts with long texts, in English and in Chinese."""

from itertools import count
from pathlib import Path

from glyphgate.benchmarks import published, selection
from glyphgate.benchmarks.benchmark import Benchmark, Layout
from glyphgate.benchmarks.rows import Columns
from glyphgate.benchmarks.tables import read_rows
from glyphgate.outputs.locate import media_in
from glyphgate.sample import Sample, make_sample

_HOME = "X-Omni-Team/X-Omni/2b8237b/textbench"
_FILES = {
    "en": ("text_prompts.jsonl", "a2130769e72bd8560470a066114cdac8"),
    "zh": ("text_prompts_zh.jsonl", "6512cd121ac093e8113e114d76eb2c0c"),
}
_REPEATS = 4


def _load(lang: str, dataset: str | None) -> list[Sample]:
    name, checksum = _FILES[lang]
    url = f"{published.GITHUB}/{_HOME}/{name}"
    path = (
        published.in_copy(dataset, name)
        if dataset
        else published.fetched(url, checksum, "longtext")
    )
    return [
        make_sample(
            where,
            {
                "id": f"{int(row['prompt_id']):04}",
                "prompt": row["prompt"],
                "text": row["text"],
                "subset": row["category"],
                "other_subsets": [row["length"]],
                "extra": {"lang": lang},
            },
        )
        for where, row in read_rows(path, Columns((), {}))
    ]


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    """A file belongs to the number before its first underscore, whatever follows."""
    files: dict[int, list[Path]] = {}
    for file in media_in(layout.folder) if layout.folder else ():
        if (prompt := file.stem.partition("_")[0]).isdecimal():
            files.setdefault(int(prompt), []).append(file)
    repeats = layout.seeds or max(map(len, files.values()), default=_REPEATS)
    found = []
    for sample in samples:
        own = files.get(int(sample.id), [])
        # A prompt with fewer files than the others lacks outputs, and those need a name too.
        usual = (f"{sample.id}_{number}" for number in count(1))
        absent = (name for name in usual if name not in {file.stem for file in own})
        for number in range(repeats):
            output = own[number].name if number < len(own) else next(absent)
            found.append(selection.repeat(sample, number + 1, output))
    return selection.tiled(found, layout.grid)


BENCHMARK = Benchmark(
    name="longtext",
    load=_load,
    protocol="longtext",
    variants=tuple(_FILES),
    arrange=_arrange,
    prompts=160,
    repeats=_REPEATS,
    languages="English; Chinese",
    licence="Apache-2.0",
)
