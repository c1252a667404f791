"""The sample lists that were written for glyphgate."""

from functools import partial
from pathlib import Path

from glyphgate.benchmarks import manifest
from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.rows import Columns
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.sample import Sample

_OURS = "written for glyphgate"


def _load(name: str, part: str, dataset: str | None) -> list[Sample]:
    if part:
        raise GlyphgateError(f"{name} has no parts, so write it without :{part}")
    path = Path(__file__).with_name(f"{name}.jsonl")
    return manifest.samples(read_rows(path, Columns(manifest.FIELDS, {})), path.parent)


DEMO_PAGES = Benchmark(
    name="demo-pages",
    load=partial(_load, "demo-pages"),
    size="18 prompts",
    languages="English",
    licence=_OURS,
)
SIGNS90 = Benchmark(
    name="signs90",
    load=partial(_load, "signs90"),
    protocol="text-animator",
    defaults={"follow": True},
    size="90 prompts",
    languages="English",
    licence=_OURS,
)
