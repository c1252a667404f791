"""Flow-GRPO's OCR test prompts (Liu et al. 2025): 1,018 scenes with one text in double quotes."""

from glyphgate.benchmarks import published
from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.errors import GlyphgateError
from glyphgate.sample import Sample, make_sample

_HOME = "yifan123/flow_grpo/ac4c86e/dataset/ocr/test.txt"
_CHECKSUM = "4dd8caf3ab6ade73bd376c7d14c6ca49"


def _load(part: str, dataset: str | None) -> list[Sample]:
    if dataset:
        path = published.in_copy(dataset, "ocr/test.txt", "flow*grpo/test.txt", "test.txt")
    else:
        path = published.fetched(f"{published.GITHUB}/{_HOME}", _CHECKSUM, "flow-grpo")
    samples = []
    for number, prompt in published.numbered_lines(path):
        where = f"{path}, line {number + 1}"
        text = published.between('"', prompt)[:1]  # only the first quoted text counts
        if not any(text):
            raise GlyphgateError(f"{where}: no text between double quotes")
        samples.append(make_sample(where, {"id": f"{number:04}", "prompt": prompt, "text": text}))
    return samples


BENCHMARK = Benchmark(
    name="flow-grpo",
    load=_load,
    protocol="flow-grpo",
    defaults={"size": (512, 512)},
    prompts=1018,
    languages="English",
    licence="MIT",
)
