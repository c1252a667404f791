"""Turn what a suite names under `samples` into one list of samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks import anytext, manifest, textatlas
from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.tables import SUFFIXES, Columns, read_rows
from glyphgate.errors import GlyphgateError, cause
from glyphgate.extensions import Registry
from glyphgate.sample import Sample

BENCHMARKS = Registry(
    "benchmark",
    "glyphgate.benchmarks",
    {
        "textatlas": "glyphgate.benchmarks.textatlas:BENCHMARK",
        "signs90": "glyphgate.benchmarks.shipped:SIGNS90",
        "laion90": "glyphgate.benchmarks.anytext:LAION90",
        "demo-pages": "glyphgate.benchmarks.shipped:DEMO_PAGES",
    },
)


@dataclass(frozen=True)
class SampleList:
    """Samples, and the settings that go with them."""

    label: str
    samples: list[Sample]
    folder: Path | None = None
    defaults: Mapping[str, object] = field(default_factory=dict)


def is_name(source: str) -> bool:
    """Whether a source is a benchmark, and not a path."""
    name = source.partition(":")[0]
    return not Path(name).suffix and len(Path(name).parts) == 1 and name in BENCHMARKS


def benchmark_named(name: str) -> Benchmark:
    """Ours or a plug-in's."""
    if not isinstance(found := BENCHMARKS.load(name), Benchmark):
        raise GlyphgateError(f"the benchmark {name} is no glyphgate.Benchmark")
    return found


def load(sources: Sequence[str], columns: Mapping[str, str], dataset: str | None) -> SampleList:
    """Several sources make one list, in which each is a subset."""
    parts = [part for source in sources for part in _load(source, columns, dataset)]
    if len(parts) == 1:
        return parts[0]
    if any(part.defaults != parts[0].defaults for part in parts):
        raise GlyphgateError(f"{', '.join(sources)} are scored in different ways; run them apart")
    samples = [_within(part.label, sample) for part in parts for sample in part.samples]
    _check(", ".join(sources), samples)
    return SampleList(parts[0].label, samples, parts[0].folder, parts[0].defaults)


def _load(source: str, columns: Mapping[str, str], dataset: str | None) -> list[SampleList]:
    if is_name(source):
        name, _, part = source.partition(":")
        benchmark = benchmark_named(name)
        parts = [part] if part else benchmark.parts or [""]
        return [_from_benchmark(benchmark, each, dataset) for each in parts]
    path = Path(source)
    if not path.exists():
        names = ", ".join(BENCHMARKS.names())
        raise GlyphgateError(f"{path} does not exist, and is none of {names}")
    if not path.is_dir():
        return [from_file(path, columns)]
    files = [file for file in sorted(path.iterdir()) if file.suffix.lower() in SUFFIXES]
    if not files:
        raise GlyphgateError(f"{path} holds no manifest ({', '.join(SUFFIXES)})")
    return [from_file(file, columns) for file in files]


def _from_benchmark(benchmark: Benchmark, part: str, dataset: str | None) -> SampleList:
    try:
        samples = list(islice(benchmark.load(part, dataset), limits.SAMPLES + 1))
    except GlyphgateError:
        raise
    except Exception as error:  # another package's code may raise anything
        raise GlyphgateError(f"{benchmark.name} cannot load: {cause(error)}") from error
    _check(benchmark.name, samples)
    protocol = {"protocol": benchmark.protocol} if benchmark.protocol else {}
    label = part if part in benchmark.parts else benchmark.name
    return SampleList(label, samples, None, {**protocol, **benchmark.defaults})


def from_file(path: Path, columns: Mapping[str, str]) -> SampleList:
    """A manifest, or a benchmark's own file, which is known by its fields."""
    rows = read_rows(path, Columns((*manifest.FIELDS, *textatlas.FIELDS), columns))
    first = rows[0].fields if rows else {}
    foreign = [name for name in columns if name not in manifest.FIELDS]
    if absent := [name for name in foreign if rows and not any(name in r.fields for r in rows)]:
        raise GlyphgateError(
            f"columns: {path} has no column {columns[absent[0]]!r} to read {absent[0]} from. "
            "In a suite file, settings go above the first [table]"
        )
    if "raw_text" in first and "text" not in first:
        found = SampleList(path.stem, textatlas.samples(rows, path.parent), path.parent)
    elif "img_name" in first and "annotations" in first:
        samples = anytext.samples(rows, path.parent)
        found = SampleList(path.stem, samples, path.parent, anytext.DEFAULTS)
    else:
        found = SampleList(path.stem, manifest.samples(rows, path.parent), path.parent)
    _check(str(path), found.samples)
    return found


def _within(label: str, sample: Sample) -> Sample:
    """Ids restart in each part of a benchmark, so each part gets a prefix and an output folder."""
    output = sample.output and str(Path(label, sample.output))
    return sample.model_copy(
        update={"id": f"{label}/{sample.id}", "subset": sample.subset or label, "output": output}
    )


def _check(where: str, samples: list[Sample]) -> None:
    if not samples:
        raise GlyphgateError(f"{where} holds no samples: an empty suite has no verdict")
    if len(samples) > limits.SAMPLES:
        raise GlyphgateError(f"{where} is over the limit of {limits.SAMPLES:,} samples")
    seen: dict[str, int] = {}
    for number, sample in enumerate(samples, 1):
        if (first := seen.setdefault(sample.id, number)) != number:
            raise GlyphgateError(
                f"{where}: duplicate id {sample.id!r}, in samples {first} and {number}"
            )
