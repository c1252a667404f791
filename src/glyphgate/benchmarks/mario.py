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
    return [
        make_sample(
            f"{path}, line {number + 1}",
            {
                "id": f"{subset}/{number}",
                "prompt": prompt,
                "text": published.between("'", prompt),
                "subset": subset,
            },
        )
        for subset in SUBSETS
        if (path := root / subset / f"{subset}.txt").exists()
        for number, prompt in published.numbered_lines(path)
    ]


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    found = [
        selection.repeat(sample, number, f"{sample.id.replace('/', f'/images_{number}/')}_{number}")
        for sample in samples
        for number in range(layout.seeds or _REPEATS)
    ]
    return selection.tiled(found, layout.grid)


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
