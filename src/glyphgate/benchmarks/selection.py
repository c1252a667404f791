"""Choose among samples with a seed, and make a sample for each of a prompt's outputs."""

from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks.benchmark import Layout
from glyphgate.errors import GlyphgateError, count
from glyphgate.files import digest
from glyphgate.outputs.locate import media_in
from glyphgate.sample import Sample, Tile


def shuffled(samples: list[Sample], seed: int) -> list[Sample]:
    """Put samples in a random order that keeps the outputs of one prompt together."""
    return sorted(samples, key=lambda sample: digest([seed, sample.cluster or sample.id]))


def limited(samples: list[Sample], limit: int, seed: int) -> list[Sample]:
    """Choose `limit` samples at random, and keep their order. A larger limit only adds samples."""
    chosen = {sample.id for sample in shuffled(samples, seed)[:limit]}
    return [sample for sample in samples if sample.id in chosen]


def arranged(samples: list[Sample], layout: Layout) -> list[Sample]:
    """Make a sample for each seed and tile. Seeds are named as in AnyText: STEM_0, STEM_1, ..."""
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
    """Match samples with the folder's files by position, for `--match order`.

    `listed` is the whole list of prompts, of which `samples` may be a selection. A sample's
    position in `listed` decides which files it gets.
    """
    assert layout.folder
    files = media_in(layout.folder, frames=True)
    seeds = layout.seeds or 1
    if len(files) != len(listed) * seeds:
        if files and len(files) % len(listed) == 0:
            hint = f"Is it --seeds {len(files) // len(listed)}?"
        else:
            hint = "One too many or too few would shift the rest"
        raise GlyphgateError(
            f"--match order: {layout.folder} holds {count(len(files), 'output')}, but "
            f"{count(len(listed), 'prompt')} with {seeds} each need {len(listed) * seeds:,}. {hint}"
        )
    positions = {sample.id: position for position, sample in enumerate(listed)}
    matched = []
    for sample in samples:
        start = positions[sample.id] * seeds
        for number, file in enumerate(files[start : start + seeds]):
            if layout.seeds:
                matched.append(repeat(sample, number, file.name))
            else:
                matched.append(sample.model_copy(update={"output": file.name}))
    return tiled(matched, layout.grid)


def repeat(sample: Sample, number: int, output: str | None) -> Sample:
    """Make the sample for one of a prompt's several outputs. They all share one cluster."""
    cluster = sample.cluster or sample.id
    return sample.model_copy(
        update={"id": f"{sample.id}_{number}", "cluster": cluster, "output": output}
    )


def tiled(samples: list[Sample], grid: tuple[int, int] | None) -> list[Sample]:
    """Make a sample for each tile, if the outputs are grids."""
    if not grid:
        return samples
    return [
        repeat(sample, n, sample.output or sample.id).model_copy(update={"tile": Tile(n, *grid)})
        for sample in samples
        for n in range(grid[0] * grid[1])
    ]


def _numbered(output: str | None, number: int) -> str | None:
    if not output:
        return output
    path = Path(output)
    return str(path.with_name(f"{path.stem}_{number}{path.suffix}"))
