"""A report as it is committed: its metrics, and one line of counts for each sample."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.metrics.catalog import METRICS
from glyphgate.report.folder import read_document, validated
from glyphgate.report.model import Report
from glyphgate.scoring.score import Tally

# Known only once every sample has been scored.
_LATE = ("references", "counts")


class Baseline(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    glyphgate: Literal["baseline"] = "baseline"
    format: Literal[1] = 1
    signature: dict[str, Any]
    metrics: dict[str, float]
    subsets: dict[str, dict[str, float]]
    columns: list[str]
    # id, subset, cluster, and a numerator and a denominator for each column
    samples: list[tuple[str, str | None, str | None, list[float]]]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        named = [name for part in (self.metrics, *self.subsets.values()) for name in part]
        for name in (*named, *self.columns):
            if name not in METRICS:
                raise ValueError(unknown("metric", name, METRICS))
        if not self.metrics or not set(self.columns) <= set(self.metrics):
            raise ValueError("it lacks metrics")
        if any(len(row[3]) != 2 * len(self.columns) for row in self.samples):
            raise ValueError("a sample's counts do not fit the columns")
        return self

    @classmethod
    def of(cls, report: Report) -> Self:
        if not report.complete:
            raise GlyphgateError(f"the run is incomplete: {report.incomplete}")
        columns = [name for name in report.metrics if METRICS[name].per_sample]
        return cls(
            signature=report.signature,
            metrics=_rounded(report.metrics),
            subsets={label: _rounded(part.metrics) for label, part in report.subsets.items()},
            columns=columns,
            samples=[
                (
                    t.id,
                    t.subset,
                    t.cluster,
                    [round(x, 6) for c in columns for x in t.counts.get(c, (0, 0))],
                )
                for t in sorted(report.tallies, key=lambda tally: tally.id)
            ],
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            raise GlyphgateError(f"there is no baseline at {path}; make it with --snapshot-update")
        document = read_document(path, "glyphgate baseline")
        if document["glyphgate"] != "baseline":
            raise GlyphgateError(
                f"{path} is not a glyphgate baseline; --snapshot-update writes one"
            )
        return validated(cls, document, path)

    def text(self) -> str:
        head = json.dumps(self.model_dump(exclude={"samples"}), indent=1, ensure_ascii=False)
        rows = (
            json.dumps([*names, [int(x) if x == int(x) else x for x in counts]], ensure_ascii=False)
            for *names, counts in self.samples
        )
        return head.removesuffix("\n}") + ',\n "samples": [\n  ' + ",\n  ".join(rows) + "\n ]\n}\n"

    @cached_property
    def tallies(self) -> list[Tally]:
        return [
            Tally(
                id=name,
                subset=subset,
                cluster=cluster,
                counts=dict(zip(self.columns, zip(row[::2], row[1::2], strict=True), strict=True)),
            )
            for name, subset, cluster, row in self.samples
        ]

    def check_comparable(self, signature: dict[str, Any], what: str, finished: bool = True) -> None:
        """Families that only the new run has are no obstacle: they are not compared."""
        shared = {name: part for name, part in signature.items() if name in self.signature}
        if found := differences(self.signature, shared, () if finished else _LATE):
            raise GlyphgateError(f"{what} has another signature: {'; '.join(found[:4])}")


def differences(old: dict[str, Any], new: dict[str, Any], aside: tuple[str, ...] = ()) -> list[str]:
    before, after = dict(_flat(old)), dict(_flat(new))
    return [
        "the samples differ in their ids, texts, prompts or positions"
        if name == "samples.digest"
        else f"{name} was {before.get(name, 'unset')} and is {after.get(name, 'unset')}"
        for name in before | after
        if before.get(name) != after.get(name) and name.rpartition(".")[2] not in aside
    ]


def check_replaceable(path: Path) -> None:
    """A slip in `--baseline` must not cost the user a file. A damaged baseline may be replaced."""
    if path.exists():
        with path.open("rb") as stream:
            start = stream.read(4096)
        if start.strip() and b'"glyphgate":"baseline"' not in b"".join(start.split()):
            raise GlyphgateError(f"{path} is not a glyphgate baseline, so it is not overwritten")


def _rounded(metrics: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 6) for name, value in metrics.items()}


def _flat(signature: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in signature.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
