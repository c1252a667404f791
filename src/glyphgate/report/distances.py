"""FID and KID, which describe a whole set and are no sum over samples."""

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

_SMALL = 2048


def add_distances(
    report: Report, families: Sequence[str], own: Iterable[Features], shared: Features
) -> None:
    """`own` are each sample's features, in the order of the tallies; `shared` a folder's."""
    samples = sorted(zip(report.tallies, own, strict=True), key=lambda pair: pair[0].id)
    for family in families:
        real = _measure(report, family, samples, shared)
        for label, summary in report.subsets.items():
            _measure(
                summary, family, [pair for pair in samples if label in pair[0].subsets], shared
            )
        sizes = [f"{side.frames} frames in {side.clips}" for side in report.sets.values()]
        # The distance is biased by the size of each set, so equal counts are part of the signature.
        late = {"references": digest(real)[:16], "counts": " against ".join(sizes)}
        section(report.signature, family).update(late)
        for metric in DISTANCES[family]:
            if metric.name not in report.metrics:
                report.not_measured[metric.name] = metric.unmeasured
    if any(side.frames < _SMALL for side in report.sets.values()):
        generated, reference = (side.frames for side in report.sets.values())
        report.notes.append(
            f"With {generated:,} generated and {reference:,} real frames the Frechet distance is "
            "biased upward: compare it only at equal counts. KID has no such bias."
        )


def _measure(
    summary: Summary, family: str, samples: list[tuple[Tally, Features]], shared: Features
) -> list[str]:
    pools = [shared] if shared else [features for _, features in samples]
    real = {
        key: rows for pool in pools for key, rows in pool.items() if key.startswith(f"{family}:")
    }
    sides = [features[family] for _, features in samples], [real[key] for key in sorted(real)]
    summary.sets = {
        name: Side(clips=len(clips), frames=sum(map(len, clips)))
        for name, clips in zip(("generated", "reference"), sides, strict=True)
    }
    if min(map(len, sides)) >= 2:
        a, b = (np.concatenate(clips, dtype=np.float64) for clips in sides)
        frechet, kernel = (metric.name for metric in DISTANCES[family])
        # Rounded, because the last digits depend on the number of threads.
        summary.metrics[frechet] = round(frechet_distance(a, b), 5)
        summary.metrics[kernel] = round(kernel_distance(a, b, *map(_owners, sides)), 7)
    return sorted(real)


def _owners(clips: list[Rows]) -> list[int]:
    return [number for number, rows in enumerate(clips) for _ in rows]
