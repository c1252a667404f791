"""MARIO-Eval (Chen et al. 2023): 5,414 prompts with keywords in single quotes."""

from glyphgate.benchmarks import published, selection
from glyphgate.benchmarks.benchmark import Benchmark, Layout
from glyphgate.errors import GlyphgateError
from glyphgate.sample import Sample, make_sample

SUBSETS = (
    "LAIONEval4000",
    "TMDBEval500",
    "OpenLibraryEval500",
    "DrawBenchText",
    "DrawTextCreative",
    "ChineseDrawText",
)
_REPEATS = 4


def _load(part: str, dataset: str | None) -> list[Sample]:
    if not dataset:
        raise GlyphgateError(
            "mario cannot be downloaded automatically. Fetch MARIOEval.zip by the link in "
            "github.com/microsoft/unilm, textdiffuser/README.md, unpack it, and set --dataset to it"
        )
    root = published.in_copy(dataset, *(f"{name}/{name}.txt" for name in SUBSETS)).parent.parent
    samples = []
    for subset in SUBSETS:
        path = root / subset / f"{subset}.txt"
        if not path.exists():
            continue
        for number, prompt in published.numbered_lines(path):
            fields = {
                "id": f"{subset}/{number}",
                "prompt": prompt,
                "text": published.between("'", prompt),
                "subset": subset,
            }
            samples.append(make_sample(f"{path}, line {number + 1}", fields))
    return samples


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    """Name the outputs as the authors do: output N of a prompt is SUBSET/images_N/PROMPT_N."""
    arranged = []
    for sample in samples:
        for number in range(layout.seeds or _REPEATS):
            stem = sample.id.replace("/", f"/images_{number}/")
            arranged.append(selection.repeat(sample, number, f"{stem}_{number}"))
    return selection.tiled(arranged, layout.grid)


BENCHMARK = Benchmark(
    name="mario",
    load=_load,
    protocol="mario",
    defaults={"size": (512, 512)},
    arrange=_arrange,
    prompts=5414,
    repeats=_REPEATS,
    languages="English",
    licence="none stated (the code is MIT)",
)
