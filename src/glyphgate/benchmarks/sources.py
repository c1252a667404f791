"""Turn what a suite names under `samples` into one list of samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks import anytext, manifest, published, textatlas
from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.folder import contents_of, is_manifest, media_under, rows_of_sources
from glyphgate.benchmarks.rows import Columns, Row
from glyphgate.benchmarks.tables import SUFFIXES, read_rows
from glyphgate.errors import GlyphgateError, cause, count, list_some
from glyphgate.extensions import Registry
from glyphgate.outputs.locate import media_in
from glyphgate.report.skipped import Skipped, count_by_cause, one_of_each_cause
from glyphgate.sample import Sample

CLIP_PROTOCOL = "text-animator"  # for a folder with clips; it takes a picture as one frame
BENCHMARKS = Registry(
    "benchmark",
    "glyphgate.benchmarks",
    {
        "textatlas": "glyphgate.benchmarks.textatlas:BENCHMARK",
        "cvtg": "glyphgate.benchmarks.cvtg:BENCHMARK",
        "longtext": "glyphgate.benchmarks.longtext:BENCHMARK",
        "oneig": "glyphgate.benchmarks.oneig:BENCHMARK",
        "mario": "glyphgate.benchmarks.mario:BENCHMARK",
        "vitex": "glyphgate.benchmarks.vitex:BENCHMARK",
        "flow-grpo": "glyphgate.benchmarks.flow_grpo:BENCHMARK",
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
    benchmark: Benchmark | None = None
    published: int | None = None  # how many prompts the published list has, if this is one
    notes: Sequence[str] = ()
    skipped: Sequence[Skipped] = ()  # the files of a folder that have no target
    clips: frozenset[str] = frozenset()  # the ids of a folder's clips


def is_benchmark_name(source: str) -> bool:
    """Return whether a source is the name of a benchmark, and not a path."""
    name = source.partition(":")[0]
    return not Path(name).suffix and len(Path(name).parts) == 1 and name in BENCHMARKS


def benchmark_named(name: str) -> Benchmark:
    """Load a built-in benchmark, or one that another package has registered."""
    benchmark = BENCHMARKS.load(name)
    if not isinstance(benchmark, Benchmark):
        raise GlyphgateError(f"the benchmark {name} is no glyphgate.Benchmark")
    return benchmark


def load(
    sources: Sequence[str],
    columns: Mapping[str, str],
    dataset: str | None,
    with_sources: bool = False,
) -> SampleList:
    """Load benchmarks, files and folders as one list. If there are several, each is a subset.

    `with_sources` says that the protocol compares each output with the picture it was made from.
    """
    parts: list[SampleList] = []
    for source in sources:
        if is_benchmark_name(source):
            parts += _load_benchmark(source, dataset)
        else:
            parts += _load_path(Path(source), columns, with_sources)
    if len(parts) == 1:
        return parts[0]
    first = parts[0]
    for part in parts:
        if part.defaults != first.defaults or (part.benchmark and part.benchmark.arrange):
            raise GlyphgateError(
                f"{', '.join(sources)} are scored in different ways; run them apart"
            )
    samples = [_prefixed(part.label, sample) for part in parts for sample in part.samples]
    _check(", ".join(sources), samples)
    sizes = [part.published or 0 for part in parts]
    notes = [note for part in parts for note in part.notes]
    skipped = [
        replace(each, id=f"{part.label}/{each.id}", file=f"{part.label}/{each.file}")
        for part in parts
        for each in part.skipped
    ]
    return replace(
        first,
        samples=samples,
        published=sum(sizes) if all(sizes) else None,
        notes=notes,
        skipped=skipped,
        clips=frozenset(f"{part.label}/{name}" for part in parts for name in part.clips),
    )


def _load_benchmark(source: str, dataset: str | None) -> list[SampleList]:
    """Load the part that NAME:PART names, or every part for NAME alone."""
    name, _, part = source.partition(":")
    benchmark = benchmark_named(name)
    if benchmark.variants and part not in benchmark.variants:
        names = " or ".join(f"{name}:{variant}" for variant in benchmark.variants)
        raise GlyphgateError(f"the parts of {name} are scored apart; write {names}")
    if part and benchmark.prompts and not (benchmark.variants or benchmark.parts):
        raise GlyphgateError(f"{name} has no parts, so write it without :{part}")
    if part or not benchmark.parts:
        return [_from_benchmark(benchmark, part, dataset)]
    return [_from_benchmark(benchmark, each, dataset) for each in benchmark.parts]


def _load_path(path: Path, columns: Mapping[str, str], with_sources: bool) -> list[SampleList]:
    """Load a file, a folder of manifests, or a folder of pictures that carry their prompts."""
    if not path.exists():
        names = ", ".join(BENCHMARKS.names())
        raise GlyphgateError(f"{path} does not exist, and is none of {names}")
    load_file = _from_sources if with_sources else from_file
    if not path.is_dir():
        return [load_file(path, columns)]
    media = media_in(path) or list(islice(media_under(path), 50))
    has_media = bool(media)
    # A `.json` file that is named after a picture belongs to that picture.
    stems = {name for file in media for name in (file.stem, file.name, f"{file.stem}.swarm")}
    tables = [
        file
        for file in sorted(path.iterdir())
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith(".")
        and not (file.suffix.lower() == ".json" and file.stem in stems)
    ]
    manifests = [file for file in tables if not has_media or is_manifest(file, columns, media)]
    if manifests:
        parts = [load_file(file, columns) for file in manifests]
    elif has_media and with_sources:
        samples = manifest.samples(rows_of_sources(path), path, with_sources=True)
        parts = [SampleList(path.resolve().name, samples, path)]
    elif has_media:
        parts = [_from_folder(path, tables)]
    else:
        raise GlyphgateError(f"{path} holds no pictures, and no manifest ({', '.join(SUFFIXES)})")
    strays = [file.name for file in tables if file not in manifests]
    if strays:
        note = f"Not taken for a manifest of these pictures: {list_some(strays)}."
        parts[0] = replace(parts[0], notes=[*parts[0].notes, note])
    return parts


def _from_folder(path: Path, other_tables: list[Path]) -> SampleList:
    """Load the pictures and clips that carry a prompt with a target."""
    contents = contents_of(path)
    if not contents.rows:
        examples = [f"{each.file}: {each.detail}" for each in one_of_each_cause(contents.skipped)]
        examples += [f"{file.name} has no text or prompt" for file in other_tables[:1]]
        raise GlyphgateError(
            f"nothing in {path} can be scored ({count_by_cause(contents.skipped)}). "
            f"{'; '.join(examples)}. Put each prompt in a file such as "
            f"{Path(contents.skipped[0].file).stem}.txt beside its picture, or run a list of "
            f"prompts with --outputs {path} --match order"
        )
    loaded = _from_rows(path.resolve().name, contents.rows, path, path)
    notes = [*loaded.notes, *_other_quotes_note(contents.with_other_quotes)]
    return replace(loaded, notes=notes, skipped=contents.skipped, clips=frozenset(contents.clips))


def _other_quotes_note(ids: list[str]) -> list[str]:
    if not ids:
        return []
    return [
        f"{count(len(ids), 'prompt')} with quotes that are not text to draw, which --dry-run "
        f"shows: {list_some(ids)}."
    ]


def _from_benchmark(benchmark: Benchmark, part: str, dataset: str | None) -> SampleList:
    try:
        samples = list(islice(benchmark.load(part, dataset), limits.SAMPLES + 1))
    except GlyphgateError:
        raise
    except KeyError as error:
        raise GlyphgateError(f"{benchmark.name} cannot load: its file has no {error}") from error
    except Exception as error:  # another package's code may raise anything
        raise GlyphgateError(f"{benchmark.name} cannot load: {cause(error)}") from error
    _check(benchmark.name, samples)
    protocol = {"protocol": benchmark.protocol} if benchmark.protocol else {}
    label = part if part in benchmark.parts else benchmark.name
    return SampleList(
        label, samples, None, {**protocol, **benchmark.defaults}, benchmark, benchmark.prompts
    )


def from_file(path: Path, columns: Mapping[str, str]) -> SampleList:
    """Load a list of prompts, a manifest, or a file in TextAtlasEval's or AnyText's format.

    The fields of the first row tell the last three apart.
    """
    if path.suffix.lower() == ".txt":
        return _from_prompts(path)
    rows = read_rows(path, Columns((*manifest.FIELDS, *textatlas.FIELDS), columns))
    if rows:
        _check_mapped_columns(path, rows, columns)
    first = rows[0].fields if rows else {}
    if "raw_text" in first and "text" not in first:
        loaded = SampleList(path.stem, textatlas.samples(rows, path.parent), path.parent)
    elif "img_name" in first and "annotations" in first:
        samples = anytext.samples(rows, path.parent)
        loaded = SampleList(path.stem, samples, path.parent, anytext.DEFAULTS)
    else:
        return _from_rows(path.stem, rows, path.parent, path)
    _check(str(path), loaded.samples)
    return loaded


def _from_sources(path: Path, columns: Mapping[str, str]) -> SampleList:
    """Load a manifest whose rows name sources."""
    rows = read_rows(path, Columns((*manifest.FIELDS, *manifest.SOURCE_FIELDS), columns))
    samples = manifest.samples(rows, path.parent, with_sources=True)
    _check(str(path), samples)
    notes = []
    if any(row.fields.get("text") for row in rows):
        notes.append(f"The text in {path.name} is not used: each target is read from its source.")
    return SampleList(path.stem, samples, path.parent, notes=notes)


def _from_prompts(path: Path) -> SampleList:
    """Load a list of prompts, one on each line. A line that starts with # is a comment."""
    rows = []
    doubtful = []  # comments that could be prompts, such as "#1 Dad" on a mug
    for number, line in published.numbered_lines(path):
        if not line.startswith("#"):
            rows.append(Row(f"{path}, line {number + 1}", {"prompt": line}))
        elif line[1:2].isalnum():
            doubtful.append(str(number + 1))
        if len(rows) > limits.SAMPLES:
            raise GlyphgateError(f"{path} is over the limit of {limits.SAMPLES:,} samples")
    loaded = _from_rows(path.stem, rows, path.parent, path)
    if doubtful:
        note = f"{path.name}: taken for a comment, as it starts with #: line {list_some(doubtful)}."
        return replace(loaded, notes=[*loaded.notes, note])
    return loaded


def _check_mapped_columns(path: Path, rows: list[Row], columns: Mapping[str, str]) -> None:
    """Refuse a key under [columns] that is not a manifest's field and that no row has.

    Such a key is usually a setting that was written below that table by mistake.
    """
    for name, header in columns.items():
        if name not in manifest.FIELDS and not any(name in row.fields for row in rows):
            raise GlyphgateError(
                f"columns: {path} has no column {header!r} to read {name} from. "
                "In a suite file, settings go above the first [table]"
            )


def _from_rows(label: str, rows: list[Row], folder: Path, where: Path) -> SampleList:
    rows, with_other_quotes = manifest.with_targets(rows)
    samples = manifest.samples(rows, folder)
    _check(str(where), samples)
    notes = manifest.likely_mistakes(samples)
    notes += _other_quotes_note([samples[index].id for index in with_other_quotes])
    return SampleList(label, samples, folder, notes=notes)


def _prefixed(label: str, sample: Sample) -> Sample:
    """Put a part's label before a sample's id and output, because ids restart in each part."""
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
        if sample.id in seen:
            raise GlyphgateError(
                f"{where}: duplicate id {sample.id!r}, in samples {seen[sample.id]} and {number}"
            )
        seen[sample.id] = number
