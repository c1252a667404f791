"""LongText-Bench (Geng et al. 2025): 160 prompts with long texts, in English and in Chinese."""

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
    if dataset:
        path = published.in_copy(dataset, name)
    else:
        path = published.fetched(f"{published.GITHUB}/{_HOME}/{name}", checksum, "longtext")
    samples = []
    for where, row in read_rows(path, Columns((), {})):
        fields = {
            "id": f"{int(row['prompt_id']):04}",
            "prompt": row["prompt"],
            "text": row["text"],
            "subset": row["category"],
            "other_subsets": [row["length"]],
            "extra": {"lang": lang},
        }
        samples.append(make_sample(where, fields))
    return samples


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    files = _files_by_prompt(layout.folder) if layout.folder else {}
    repeats = layout.seeds or max(map(len, files.values()), default=_REPEATS)
    arranged = []
    for sample in samples:
        outputs = _output_names(sample, files.get(int(sample.id), []), repeats)
        for number, output in enumerate(outputs, 1):
            arranged.append(selection.repeat(sample, number, output))
    return selection.tiled(arranged, layout.grid)


def _files_by_prompt(folder: Path) -> dict[int, list[Path]]:
    """Group the outputs by the prompt's number, which stands before a name's first underscore."""
    files: dict[int, list[Path]] = {}
    for file in media_in(folder):
        prefix = file.stem.partition("_")[0]
        if prefix.isdecimal():
            files.setdefault(int(prefix), []).append(file)
    return files


def _output_names(sample: Sample, files: list[Path], repeats: int) -> list[str]:
    """Name a prompt's `repeats` outputs. Those that have no file get the first free ID_N."""
    names = [file.name for file in files[:repeats]]
    taken = {file.stem for file in files}
    number = 1
    while len(names) < repeats:
        name = f"{sample.id}_{number}"
        if name not in taken:
            names.append(name)
        number += 1
    return names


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
