"""A report as it is committed: its metrics, and one line of counts for each sample."""

import json
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import FiniteFloat, InstanceOf, JsonValue, model_validator

from glyphgate.errors import GlyphgateError, describe_unknown
from glyphgate.files import digest_all
from glyphgate.formats import upgrade
from glyphgate.formats.documents import read_document, validated
from glyphgate.metrics.metric import Counts, columns, pool, values
from glyphgate.report.model import UNLABELLED, Report, groups_of
from glyphgate.scoring.definition import ScoreDefinition
from glyphgate.scoring.signature import FAMILIES, WORD_LIST, differences, section
from glyphgate.scoring.tally import Tally
from glyphgate.verdict import baseline_rows as rows

# The parts of a signature that say which samples were scored.
SAMPLE_SET_KEYS = ("samples.count", "samples.digest")
# The parts that describe the two sets of a distance. They are known only after all scoring.
DISTANCE_KEYS = tuple(
    f"{family}.{name}" for family in FAMILIES for name in ("references", "counts")
)


class Baseline(ScoreDefinition):
    """An accepted run."""

    glyphgate: Literal["baseline"] = "baseline"
    format: int = upgrade.BASELINE_FORMAT
    metrics: dict[str, FiniteFloat]
    subsets: dict[str, dict[str, FiniteFloat]]
    columns: list[str]
    # The next three are None where they are not known.
    release: str | None = None  # the release of glyphgate that wrote it
    suite: str | None = None  # the name of the suite that it was made from
    outputs: str | None = None  # a digest of all the outputs that it was made from
    limited: bool = False  # whether `limit` chose its samples from a longer list
    tallies: list[InstanceOf[Tally]]  # `samples` in the file

    @model_validator(mode="after")
    def _check_metrics(self) -> Self:
        for metrics in (self.metrics, *self.subsets.values()):
            for name in metrics:
                if name not in self.catalog:
                    raise ValueError(describe_unknown("metric", name, self.catalog))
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
        tallies = [
            replace(tally, counts=_rounded_counts(tally, names))
            for tally in sorted(report.tallies, key=lambda tally: tally.id)
        ]
        return cls(
            signature=report.signature,
            primary=report.primary,
            catalog=report.measured,
            metrics=_rounded(report.metrics),
            subsets={label: _rounded(part.metrics) for label, part in report.subsets.items()},
            columns=names,
            release=report.glyphgate,
            suite=report.suite,
            outputs=_digest_of_outputs(tallies),
            limited="limit" in report.left_out,
            tallies=tallies,
        )

    @classmethod
    def read(cls, path: Path, outline: bool = False) -> Self:
        """Read a baseline file.

        With `outline`, skip the samples' counts and readings, which take most of the memory.
        """
        if not path.exists():
            raise GlyphgateError(f"there is no baseline at {path}; make it with --snapshot-update")
        document = read_document(path, "glyphgate baseline", upgrade.BASELINE_FORMAT, rows.load)
        if document["glyphgate"] != "baseline":
            raise GlyphgateError(
                f"{path} is not a glyphgate baseline; --snapshot-update writes one"
            )
        baseline = cls._from_document(upgrade.baseline(document), path, outline)
        if section(baseline.signature, "samples").get("count") != len(baseline.tallies):
            raise GlyphgateError(f"{path} is damaged: its samples are not those of its signature")
        return baseline

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Parse a baseline that another process of this run has passed on."""
        return cls._from_document(rows.split(content), "the baseline", outline=False)

    @classmethod
    def _from_document(cls, document: dict[str, Any], where: object, outline: bool) -> Self:
        baseline = validated(cls, document | {"tallies": []}, where)
        if not isinstance(document.get("samples"), list):
            raise GlyphgateError(f"{where} is damaged: it has no list of samples")
        for number, row in enumerate(document["samples"], 1):
            place = f"sample {number} of {where}"
            baseline.tallies.append(rows.tally_of(row, baseline.columns, place, outline))
        if len({tally.id for tally in baseline.tallies}) != len(baseline.tallies):
            raise GlyphgateError(f"{where} is damaged: a sample is listed twice")
        return baseline

    def text(self) -> str:
        """Return the file's JSON. Each metric and each sample has one line, so diffs are short."""
        return "".join(self.pieces())

    def pieces(self) -> Iterator[str]:
        """Yield `text()` in pieces, so that a large baseline is never in memory as a whole."""
        order = ["glyphgate", "format", "release", "suite", "outputs", "signature"]
        order += ["metrics", "subsets", "primary"]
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
    def has_sample_digests(self) -> bool:
        """Without digests, a baseline can be compared only with a run of the very same samples."""
        return all(tally.digest for tally in self.tallies)

    def part(self, subset: str | None) -> dict[str, float] | None:
        """Return a subset's metrics, or None if it is absent. A `subset` of None means all."""
        if subset == UNLABELLED and subset not in self.subsets:
            return self._pooled([tally for tally in self.tallies if tally.subset is None])
        return self.metrics if subset is None else self.subsets.get(subset)

    def only(self, ids: Container[str]) -> "Baseline":
        """Return a baseline of only these samples. It has no distances between sets."""
        kept = [tally for tally in self.tallies if tally.id in ids]
        labels = sorted({label for tally in kept for label in tally.subsets if label})
        subsets = {
            label: self._pooled([tally for tally in kept if label in tally.subsets])
            for label in labels
        }
        return Baseline.model_construct(
            signature=self.signature,
            primary=self.primary,
            catalog=self.catalog,
            metrics=self._pooled(kept),
            subsets=subsets,
            columns=self.columns,
            tallies=kept,
        )

    def signature_differences(
        self, signature: Mapping[str, JsonValue], ignored: Container[str] = ()
    ) -> list[str]:
        """Describe how a run's signature differs from the baseline's, apart from `ignored` keys.

        Metrics that only the run has are not compared, so a family or a word list that only it has
        is no difference.
        """
        shared = {
            key: value
            for key, value in signature.items()
            if key in self.signature or key not in (*FAMILIES, WORD_LIST)
        }
        return differences(self.signature, shared, ignored)

    def check_signature(
        self, signature: Mapping[str, JsonValue], what: str, ignored: Container[str] = ()
    ) -> None:
        """Raise if a run's signature differs. `what` names the baseline in the error."""
        changes = self.signature_differences(signature, ignored)
        if changes:
            raise GlyphgateError(f"{what} has another signature: {'; '.join(changes[:4])}")

    def _pooled(self, tallies: list[Tally]) -> dict[str, float]:
        measured = {name: self.catalog[name] for name in self.metrics}
        return _rounded(values(measured, pool(tally.counts for tally in tallies)))


def _digest_of_outputs(tallies: list[Tally]) -> str | None:
    if not all(tally.output_digest for tally in tallies):
        return None
    return digest_all((tally.id, tally.output_digest) for tally in tallies)[:16]


def _rounded_counts(tally: Tally, names: list[str]) -> Counts:
    pairs = ((name, tally.counts.get(name, (0, 0))) for name in names)
    return {
        name: (round(numerator, 6), round(denominator, 6))
        for name, (numerator, denominator) in pairs
    }


def _rounded(metrics: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 6) for name, value in metrics.items()}
