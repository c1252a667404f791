"""Seeded choices among samples, which depend on their ids and not on their order."""

from pathlib import Path

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.files import digest
from glyphgate.sample import Sample


def shuffled(samples: list[Sample], seed: int) -> list[Sample]:
    """A random order that keeps the outputs of one prompt together."""
    return sorted(samples, key=lambda sample: digest([seed, sample.cluster or sample.id]))


def limited(samples: list[Sample], limit: int, seed: int) -> list[Sample]:
    """A random subset in manifest order. A larger limit only adds samples."""
    chosen = {sample.id for sample in shuffled(samples, seed)[:limit]}
    return [sample for sample in samples if sample.id in chosen]


def repeated(samples: list[Sample], seeds: int) -> list[Sample]:
    """Several outputs for each prompt, numbered as AnyText numbers them: STEM_0, STEM_1 and on."""
    if len(samples) * seeds > limits.SAMPLES:
        raise GlyphgateError(f"{seeds} seeds are over the limit of {limits.SAMPLES:,} samples")
    return [_numbered(sample, number) for sample in samples for number in range(seeds)]


def _numbered(sample: Sample, number: int) -> Sample:
    output = sample.output
    if output:
        path = Path(output)
        output = str(path.with_name(f"{path.stem}_{number}{path.suffix}"))
    names = {"id": f"{sample.id}_{number}", "cluster": sample.id, "output": output}
    return sample.model_copy(update=names)
