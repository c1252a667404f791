"""A report as it is committed: its metrics, and one line of counts for each sample."""

import json
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import FiniteFloat, InstanceOf, JsonValue, model_validator

from glyphgate.errors import GlyphgateError, unknown
from glyphgate.metrics.metric import Counts, columns, pool, values
from glyphgate.report.folder import read_document, validated
from glyphgate.report.model import UNLABELLED, Report, groups_of
from glyphgate.scoring.described import Described
from glyphgate.scoring.signature import FAMILIES, differences, section
from glyphgate.scoring.tally import Tally
from glyphgate.verdict import baseline_rows as rows

FORMAT = 2
# What says which samples were scored, and what is known only once they all have been.
SETS = ("samples.count", "samples.digest")
LATE = tuple(f"{family}.{name}" for family in FAMILIES for name in ("references", "counts"))


class Baseline(Described):
    """An accepted run. Format 1 knows its samples only as a whole, and so compares only those."""

    glyphgate: Literal["baseline"] = "baseline"
    format: Literal[1, 2] = 2
    metrics: dict[str, FiniteFloat]
    subsets: dict[str, dict[str, FiniteFloat]]
    columns: list[str]
    suite: str | None = None  # the name of the one that it was made from; unknown in older files
    limited: bool = False  # whether `limit` chose its samples from a longer list
    tallies: list[InstanceOf[Tally]]  # `samples` in the file

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for name in (name for part in (self.metrics, *self.subsets.values()) for name in part):
            if name not in self.catalog:
                raise ValueError(unknown("metric", name, self.catalog))
        if not self.metrics or set(self.columns) != set(columns(self.catalog, self.metrics)):
            raise ValueError("it lacks metrics")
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
            suite=report.suite,
            limited="limit" in report.left_out,
            tallies=[
                replace(tally, counts=_rounded_counts(tally, names))
                for tally in sorted(report.tallies, key=lambda tally: tally.id)
            ],
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls._from_file(path, rows.tally_of)

    @classmethod
    def outline(cls, path: Path) -> Self:
        """A file without its samples' counts and readings, which take most of its memory."""
        return cls._from_file(path, rows.identity_of)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """A baseline that another process of this run has passed on."""
        return cls._from_document(rows.split(content), "the baseline", rows.tally_of)

    @classmethod
    def _from_file(cls, path: Path, keep: rows.Keep) -> Self:
        if not path.exists():
            raise GlyphgateError(f"there is no baseline at {path}; make it with --snapshot-update")
        document = read_document(path, "glyphgate baseline", FORMAT, rows.load)
        if document["glyphgate"] != "baseline":
            raise GlyphgateError(
                f"{path} is not a glyphgate baseline; --snapshot-update writes one"
            )
        baseline = cls._from_document(document, path, keep)
        samples = baseline.signature.get("samples")
        if not isinstance(samples, dict) or samples.get("count") != len(baseline.tallies):
            raise GlyphgateError(f"{path} is damaged: its samples are not those of its signature")
        return baseline

    @classmethod
    def _from_document(cls, document: dict[str, Any], where: object, keep: rows.Keep) -> Self:
        baseline = validated(cls, document | {"tallies": []}, where)
        if not isinstance(document.get("samples"), list):
            raise GlyphgateError(f"{where} is damaged: it has no list of samples")
        for number, stored in enumerate(document["samples"], 1):
            row = rows.parsed(stored, f"sample {number} of {where}")
            if len(row.counts) != 2 * len(baseline.columns):
                raise GlyphgateError(
                    f"{where} is damaged: a sample's counts do not fit the columns"
                )
            baseline.tallies.append(keep(row, baseline.columns))
        if len({tally.id for tally in baseline.tallies}) != len(baseline.tallies):
            raise GlyphgateError(f"{where} is damaged: a sample stands twice")
        return baseline

    def text(self) -> str:
        """JSON with one line for each description and for each sample, so that diffs are short."""
        return "".join(self.pieces())

    def pieces(self) -> Iterator[str]:
        """The same, a little at a time."""
        order = ["glyphgate", "format", "suite", "signature", "metrics", "subsets", "primary"]
        order += ["limited", "columns"] if self.limited else ["columns"]
        fields = self.model_dump(mode="json", exclude={"tallies"})
        head = json.dumps({name: fields[name] for name in order}, indent=1, ensure_ascii=False)
        catalog = (f'"{name}": {json.dumps(metric)}' for name, metric in fields["catalog"].items())
        yield head.removesuffix("\n}") + ',\n "catalog": {\n  ' + ",\n  ".join(catalog)
        separator = '\n },\n "samples": [\n  '
        for tally in self.tallies:
            yield separator + rows.line_of(tally, self.columns)
            separator = ",\n  "
        yield "\n ]\n}\n"

    @property
    def groups(self) -> list[str]:
        return groups_of(tally.subsets for tally in self.tallies)

    @property
    def knows_samples(self) -> bool:
        return all(tally.digest for tally in self.tallies)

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
            tallies=kept,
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


def _rounded_counts(tally: Tally, names: list[str]) -> Counts:
    pairs = ((name, tally.counts.get(name, (0, 0))) for name in names)
    return {name: (round(above, 6), round(below, 6)) for name, (above, below) in pairs}


def _rounded(metrics: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 6) for name, value in metrics.items()}
