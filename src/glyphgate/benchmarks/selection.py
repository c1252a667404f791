"""From prompts to samples: seeded choices among them, and one sample for each output."""

from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks.benchmark import Layout
from glyphgate.errors import GlyphgateError, count
from glyphgate.files import digest
from glyphgate.outputs.locate import media_in
from glyphgate.sample import Sample, Tile


def shuffled(samples: list[Sample], seed: int) -> list[Sample]:
    """A random order that keeps the outputs of one prompt together."""
    return sorted(samples, key=lambda sample: digest([seed, sample.cluster or sample.id]))


def limited(samples: list[Sample], limit: int, seed: int) -> list[Sample]:
    """A random subset in manifest order. A larger limit only adds samples."""
    chosen = {sample.id for sample in shuffled(samples, seed)[:limit]}
    return [sample for sample in samples if sample.id in chosen]


def arranged(samples: list[Sample], layout: Layout) -> list[Sample]:
    """Several outputs of a prompt are numbered as AnyText numbers them: STEM_0, STEM_1 and on."""
    if layout.seeds:
        if len(samples) * layout.seeds > limits.SAMPLES:
            raise GlyphgateError(
                f"{layout.seeds} seeds are over the limit of {limits.SAMPLES:,} samples"
            )
        samples = [
            repeat(s, n, _numbered(s.output, n)) for s in samples for n in range(layout.seeds)
        ]
    return tiled(samples, layout.grid)


def in_order(samples: list[Sample], listed: list[Sample], layout: Layout) -> list[Sample]:
    """Give `samples` the files that their places among all those `listed` call for."""
    assert layout.folder
    files, seeds = media_in(layout.folder, frames=True), layout.seeds or 1
    if len(files) != len(listed) * seeds:
        fitting = len(files) // len(listed) if files and not len(files) % len(listed) else 0
        raise GlyphgateError(
            f"--match order: {layout.folder} holds {count(len(files), 'output')}, but "
            f"{count(len(listed), 'prompt')} with {seeds} each need {len(listed) * seeds:,}. "
            + (
                f"Is it --seeds {fitting}?"
                if fitting
                else "One too many or too few would shift the rest"
            )
        )
    places = {sample.id: place * seeds for place, sample in enumerate(listed)}
    found = [
        repeat(sample, n, name) if layout.seeds else sample.model_copy(update={"output": name})
        for sample in samples
        for n, name in enumerate(
            file.name for file in files[places[sample.id] : places[sample.id] + seeds]
        )
    ]
    return tiled(found, layout.grid)


def repeat(sample: Sample, number: int, output: str | None) -> Sample:
    """One of a prompt's several outputs."""
    names = {"id": f"{sample.id}_{number}", "cluster": sample.cluster or sample.id}
    return sample.model_copy(update={**names, "output": output})


def tiled(samples: list[Sample], grid: tuple[int, int] | None) -> list[Sample]:
    """With a grid, each of its tiles is a sample."""
    if not grid:
        return samples
    return [
        repeat(sample, n, sample.output or sample.id).model_copy(update={"tile": Tile(n, *grid)})
        for sample in samples
        for n in range(grid[0] * grid[1])
    ]


def _numbered(output: str | None, number: int) -> str | None:
    path = Path(output or "-")
    return output and str(path.with_name(f"{path.stem}_{number}{path.suffix}"))
