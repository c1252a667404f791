"""Turn what a suite names under `samples` into one list of samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks import anytext, manifest, textatlas
from glyphgate.benchmarks.sample import Sample
from glyphgate.benchmarks.tables import SUFFIXES, Columns, read_rows
from glyphgate.errors import GlyphgateError

NAMES = ("textatlas", "signs90", "laion90", "demo-pages")
_SHIPPED: dict[str, dict[str, object]] = {
    "signs90": {"protocol": "text-animator", "follow": True},
    "demo-pages": {},
}


@dataclass(frozen=True)
class Benchmark:
    """Samples, and the defaults that go with them."""

    label: str
    samples: list[Sample]
    folder: Path | None = None
    defaults: dict[str, object] = field(default_factory=dict)


def is_name(source: str) -> bool:
    return source.partition(":")[0] in NAMES


def load(sources: Sequence[str], columns: Mapping[str, str], dataset: str | None) -> Benchmark:
    parts = [part for source in sources for part in _load(source, columns, dataset)]
    if len(parts) == 1:
        return parts[0]
    if any(part.defaults != parts[0].defaults for part in parts):
        raise GlyphgateError(f"{', '.join(sources)} are scored in different ways; run them apart")
    samples = [_within(part.label, sample) for part in parts for sample in part.samples]
    _check(", ".join(sources), samples)
    return Benchmark(parts[0].label, samples, parts[0].folder, parts[0].defaults)


def _load(source: str, columns: Mapping[str, str], dataset: str | None) -> list[Benchmark]:
    name, _, part = source.partition(":")
    if name == "textatlas":
        subsets = [part] if part else textatlas.SUBSETS
        parts = [Benchmark(subset, textatlas.from_hub(subset, dataset)) for subset in subsets]
        for loaded in parts:
            _check(source, loaded.samples)
        return parts
    if source in _SHIPPED:
        shipped = _from_file(Path(__file__).with_name(f"{source}.jsonl"), {})
        return [Benchmark(name, shipped.samples, None, _SHIPPED[source])]
    if name == "laion90":
        if not part:
            raise GlyphgateError("name AnyText-benchmark's LAION file, as in laion90:test1k.json")
        defaults = {"protocol": "text-animator", "limit": 90, "size": anytext.CLIP_SIZE}
        return [Benchmark(name, _from_file(Path(part), columns).samples, None, defaults)]
    path = Path(source)
    if not path.exists():
        raise GlyphgateError(f"{path} does not exist, and is none of {', '.join(NAMES)}")
    if not path.is_dir():
        return [_from_file(path, columns)]
    files = [file for file in sorted(path.iterdir()) if file.suffix.lower() in SUFFIXES]
    if not files:
        raise GlyphgateError(f"{path} holds no manifest ({', '.join(SUFFIXES)})")
    return [_from_file(file, columns) for file in files]


def _from_file(path: Path, columns: Mapping[str, str]) -> Benchmark:
    rows = read_rows(path, Columns((*manifest.FIELDS, *textatlas.FIELDS), columns))
    first = rows[0].fields if rows else {}
    if "raw_text" in first and "text" not in first:
        found = Benchmark(path.stem, textatlas.samples(rows, path.parent), path.parent)
    elif "img_name" in first and "annotations" in first:
        defaults = {"protocol": "text-animator", "seeds": anytext.OUTPUTS, "length": 1}
        found = Benchmark(path.stem, anytext.samples(rows, path.parent), path.parent, defaults)
    else:
        found = Benchmark(path.stem, manifest.samples(rows, path.parent), path.parent)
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
