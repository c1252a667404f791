"""FID and KID, which describe a whole set and cannot be summed over samples."""

from collections.abc import Iterable, Sequence

import numpy as np

from glyphgate.embed.embedder import Rows
from glyphgate.files import digest
from glyphgate.metrics.common import DISTANCES
from glyphgate.metrics.features import frechet_distance, kernel_distance
from glyphgate.report.model import Report, Side, Summary
from glyphgate.scoring.features import Features
from glyphgate.scoring.signature import section
from glyphgate.scoring.tally import Tally

_SMALL_SET = 2048  # with fewer frames in a set, the report warns of the Frechet distance's bias


def add_distances(
    report: Report, families: Sequence[str], per_sample: Iterable[Features], shared: Features
) -> None:
    """Add the distances between outputs and references to a report and to each of its subsets.

    `per_sample` are the samples' features, in the order of the tallies. `shared` are those of the
    `references` folder, if there is one.
    """
    samples = sorted(zip(report.tallies, per_sample, strict=True), key=lambda pair: pair[0].id)
    for family in families:
        reference_keys = _measure(report, family, samples, shared)
        for label, summary in report.subsets.items():
            members = [(tally, features) for tally, features in samples if label in tally.subsets]
            _measure(summary, family, members, shared)
        sizes = [f"{side.frames} frames in {side.clips}" for side in report.sets.values()]
        # The distance is biased by the size of each set, so equal counts are part of the signature.
        section(report.signature, family).update(
            references=digest(reference_keys)[:16], counts=" against ".join(sizes)
        )
        for metric in DISTANCES[family]:
            if metric.name not in report.metrics:
                report.not_measured[metric.name] = metric.unmeasured
    if any(side.frames < _SMALL_SET for side in report.sets.values()):
        generated, reference = (side.frames for side in report.sets.values())
        report.notes.append(
            f"With {generated:,} generated and {reference:,} real frames the Frechet distance is "
            "biased upward: compare it only at equal counts. KID has no such bias."
        )


def _measure(
    summary: Summary, family: str, samples: list[tuple[Tally, Features]], shared: Features
) -> list[str]:
    """Fill in a summary's set sizes and distances. Returns the sorted keys of the references."""
    pools = [shared] if shared else [features for _, features in samples]
    references = {
        key: rows for pool in pools for key, rows in pool.items() if key.startswith(f"{family}:")
    }
    generated = [features[family] for _, features in samples]
    real = [references[key] for key in sorted(references)]
    summary.sets = {"generated": _size(generated), "reference": _size(real)}
    if len(generated) >= 2 and len(real) >= 2:
        generated_rows = np.concatenate(generated, dtype=np.float64)
        real_rows = np.concatenate(real, dtype=np.float64)
        frechet, kernel = (metric.name for metric in DISTANCES[family])
        # Rounded, because the last digits depend on the number of threads.
        summary.metrics[frechet] = round(frechet_distance(generated_rows, real_rows), 5)
        kid = kernel_distance(
            generated_rows, real_rows, _clip_numbers(generated), _clip_numbers(real)
        )
        summary.metrics[kernel] = round(kid, 7)
    return sorted(references)


def _size(clips: list[Rows]) -> Side:
    return Side(clips=len(clips), frames=sum(map(len, clips)))


def _clip_numbers(clips: list[Rows]) -> list[int]:
    """Return, for each frame, the number of the clip that it belongs to."""
    return [number for number, rows in enumerate(clips) for _ in rows]
