"""A report as it is committed: its metrics, and one line of counts for each sample."""

import json
from collections.abc import Container, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import FiniteFloat, JsonValue, model_validator

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.metrics.diagnosis import Units
from glyphgate.metrics.metric import columns, pool, values
from glyphgate.report.folder import read_document, validated
from glyphgate.report.model import UNLABELLED, Report, groups_of
from glyphgate.scoring.described import Described
from glyphgate.scoring.signature import FAMILIES, differences, section
from glyphgate.scoring.tally import Tally

FORMAT = 2
# What says which samples were scored, and what is known only once they all have been.
SETS = ("samples.count", "samples.digest")
LATE = tuple(f"{family}.{name}" for family in FAMILIES for name in ("references", "counts"))


class Row(NamedTuple):
    """One sample of a baseline."""

    id: str
    subset: str | None
    cluster: str | None
    counts: list[FiniteFloat]  # a numerator and a denominator for each column
    digest: str | None = None  # from format 2 on
    other_subsets: tuple[str, ...] = ()
    units: Units | None = None  # to say where a drop lies
    reading: str | None = None  # and what was read before it


class Baseline(Described):
    """An accepted run. Format 1 knows its samples only as a whole, and so compares only those."""

    glyphgate: Literal["baseline"] = "baseline"
    format: Literal[1, 2] = 2
    metrics: dict[str, FiniteFloat]
    subsets: dict[str, dict[str, FiniteFloat]]
    columns: list[str]
    samples: list[Row]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for name in (name for part in (self.metrics, *self.subsets.values()) for name in part):
            if name not in self.catalog:
                raise ValueError(unknown("metric", name, self.catalog))
        if not self.metrics or set(self.columns) != set(columns(self.catalog, self.metrics)):
            raise ValueError("it lacks metrics")
        if any(len(row.counts) != 2 * len(self.columns) for row in self.samples):
            raise ValueError("a sample's counts do not fit the columns")
        if len({row.id for row in self.samples}) != len(self.samples):
            raise ValueError("a sample stands twice")
        return self

    @classmethod
    def of(cls, report: Report) -> Self:
        if not report.complete:
            raise GlyphgateError(f"the run is incomplete: {report.incomplete}")
        if not report.metrics:
            raise GlyphgateError("the run measured nothing")
        names = columns(report.catalog, report.metrics)
        return cls(
            signature=report.signature,
            primary=report.primary,
            catalog=report.measured,
            metrics=_rounded(report.metrics),
            subsets={label: _rounded(part.metrics) for label, part in report.subsets.items()},
            columns=names,
            samples=[
                Row(
                    t.id,
                    t.subset,
                    t.cluster,
                    [round(x, 6) for name in names for x in t.counts.get(name, (0, 0))],
                    t.digest,
                    t.other_subsets,
                    dict(t.units) or None,
                    t.reading,
                )
                for t in sorted(report.tallies, key=lambda tally: tally.id)
            ],
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            raise GlyphgateError(f"there is no baseline at {path}; make it with --snapshot-update")
        document = read_document(path, "glyphgate baseline", FORMAT)
        if document["glyphgate"] != "baseline":
            raise GlyphgateError(
                f"{path} is not a glyphgate baseline; --snapshot-update writes one"
            )
        baseline = validated(cls, document, path)
        samples = baseline.signature.get("samples")
        if not isinstance(samples, dict) or samples.get("count") != len(baseline.samples):
            raise GlyphgateError(f"{path} is damaged: its samples are not those of its signature")
        return baseline

    def text(self) -> str:
        """JSON with one line for each description and for each sample, so that diffs are short."""
        order = ("glyphgate", "format", "signature", "metrics", "subsets", "primary", "columns")
        fields = self.model_dump(mode="json", exclude={"samples"})
        head = json.dumps({name: fields[name] for name in order}, indent=1, ensure_ascii=False)
        catalog = (f'"{name}": {json.dumps(metric)}' for name, metric in fields["catalog"].items())
        rows = (json.dumps(_plain(row), ensure_ascii=False) for row in self.samples)
        return '{},\n "catalog": {{\n  {}\n }},\n "samples": [\n  {}\n ]\n}}\n'.format(
            head.removesuffix("\n}"), ",\n  ".join(catalog), ",\n  ".join(rows)
        )

    @cached_property
    def tallies(self) -> list[Tally]:
        return [
            Tally(
                id=name,
                subset=subset,
                other_subsets=others,
                cluster=cluster,
                counts=dict(zip(self.columns, zip(row[::2], row[1::2], strict=True), strict=True)),
                units=units or {},
                reading=reading,
            )
            for name, subset, cluster, row, _, others, units, reading in self.samples
        ]

    @property
    def groups(self) -> list[str]:
        return groups_of((row.subset, *row.other_subsets) for row in self.samples)

    @property
    def knows_samples(self) -> bool:
        return all(row.digest for row in self.samples)

    def part(self, subset: str | None) -> dict[str, float] | None:
        """The metrics of a subset; with None, those of all samples."""
        if subset == UNLABELLED and subset not in self.subsets:
            return self._pooled([tally for tally in self.tallies if tally.subset is None])
        return self.metrics if subset is None else self.subsets.get(subset)

    def only(self, ids: Container[str]) -> "Baseline":
        """The baseline of some of its samples. Distances between sets do not carry over."""
        kept = [tally for tally in self.tallies if tally.id in ids]
        labels = sorted({label for tally in kept for label in tally.subsets if label})
        return Baseline.model_construct(
            signature=self.signature,
            primary=self.primary,
            catalog=self.catalog,
            metrics=self._pooled(kept),
            subsets={k: self._pooled([t for t in kept if k in t.subsets]) for k in labels},
            columns=self.columns,
            samples=[row for row in self.samples if row.id in ids],
        )

    def unlike(self, signature: Mapping[str, JsonValue], aside: Container[str] = ()) -> list[str]:
        """How a signature differs. Families that only it has are not compared, so do not count."""
        shared = {k: v for k, v in signature.items() if k in self.signature or k not in FAMILIES}
        return differences(self.signature, shared, aside)

    def check_like(
        self, signature: Mapping[str, JsonValue], what: str, aside: Container[str] = ()
    ) -> None:
        if found := self.unlike(signature, aside):
            method = section(self.signature, "text").get("method")
            same = method == section(signature, "text").get("method", method)
            advice = (
                "" if same or not method else f"; to read as it did, set --reading-method {method}"
            )
            raise GlyphgateError(f"{what} has another signature: {'; '.join(found[:4])}{advice}")

    def _pooled(self, tallies: list[Tally]) -> dict[str, float]:
        measured = {name: self.catalog[name] for name in self.metrics}
        return _rounded(values(measured, pool(tally.counts for tally in tallies)))


def check_replaceable(path: Path) -> None:
    """A slip in `--baseline` must not cost the user a file. A damaged baseline may be replaced."""
    if path.is_dir():
        raise GlyphgateError(f"{path} is a folder; name the baseline's file")
    if path.exists():
        with path.open("rb") as stream:
            start = stream.read(4096)
        if start.strip() and b'"glyphgate":"baseline"' not in b"".join(start.split()):
            raise GlyphgateError(f"{path} is not a glyphgate baseline, so it is not overwritten")


def _rounded(metrics: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 6) for name, value in metrics.items()}


def _plain(value: object) -> object:
    """With whole numbers written as such."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
