"""The report that an `Evaluator` returns. It can be added up, pickled, judged and saved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, PrivateAttr, ValidationError

from glyphgate.errors import GlyphgateError, describe_invalid, describe_unknown, list_some
from glyphgate.files import digest, write
from glyphgate.options.declarations import taken_by
from glyphgate.paths import user_path
from glyphgate.publish.folder import ClaimedFolder, withdraw
from glyphgate.publish.withdrawal import named_files
from glyphgate.report.build import build_report
from glyphgate.report.distances import add_distances
from glyphgate.report.folder import PREVIEWS
from glyphgate.report.model import Report
from glyphgate.report.skipped import Skipped
from glyphgate.sample import Sample, identity
from glyphgate.scoring.features import Features
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Measurement
from glyphgate.scoring.signature import LANGUAGES, Signature, differences, section
from glyphgate.suite import layers
from glyphgate.verdict.baseline import SAMPLE_SET_KEYS, Baseline
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.judge import judge
from glyphgate.verdict.renewal import check_renewal, describe_renewal
from glyphgate.verdict.verdict import Verdict
from glyphgate.verdict.versions import OtherVersionError

GATES = taken_by("Evaluator") & Gating.model_fields.keys()


@contextmanager
def advising_renewal(baseline: Path | None) -> Iterator[None]:
    """Extend the error about an outdated baseline with how to renew it from Python."""
    try:
        yield
    except OtherVersionError as error:
        raise GlyphgateError(
            f"{error}. To renew it, score the accepted model's outputs with an Evaluator that has "
            f"baseline=None, and call save_baseline({str(baseline)!r}) on the result"
        ) from error


class Entry(NamedTuple):
    """One scored sample."""

    sample: Sample
    named: bool  # whether the caller gave its id, which is otherwise its index
    measured: Measurement


class Context(NamedTuple):
    """What the samples of a report have in common."""

    name: str
    plan: Plan
    gating: Gating
    references: Features  # of the `references` folder
    left_out: dict[str, int]
    skipped: list[Skipped]
    published: object  # the identity of the benchmark's samples, if it has published numbers


class Evaluation(Report):
    """A `Report` that also holds each sample's score.

    `a + b` and `sum(reports)` give the report that one call on all the samples would give.
    """

    scores: list[Score] = Field(default_factory=list)
    _entries: list[Entry] = PrivateAttr()
    _context: Context = PrivateAttr()

    @classmethod
    def of(cls, context: Context, entries: Sequence[Entry]) -> "Evaluation":
        """Number the samples, and sum their scores into a report."""
        entries = [_numbered(number, entry) for number, entry in enumerate(entries)]
        samples = [entry.sample for entry in entries]
        check_distinct(samples)
        signature = context.plan.signature | {"samples": identity(samples)}
        deviations = list(context.plan.differences or ())
        if signature["samples"] != context.published:
            deviations.insert(0, UNPUBLISHED)
        plan = context.plan.model_copy(update={"signature": signature, "differences": deviations})
        scores = [entry.measured.score for entry in entries]
        report = build_report(context.name, plan, scores, context.gating.seed)
        report.left_out = context.left_out
        report.skipped = context.skipped
        if plan.distances:
            features = (entry.measured.features for entry in entries)
            add_distances(report, plan.distances, features, context.references)
        evaluation = cls.model_construct(**vars(report), scores=scores)
        evaluation._entries = entries
        evaluation._context = context
        return evaluation

    def merge(self, *others: "Evaluation") -> "Evaluation":
        """Return the report that one call on all the samples would give, distances included.

        Raises `GlyphgateError` if the reports were scored in different ways.
        """
        for other in others:
            if not isinstance(other, Evaluation):
                raise GlyphgateError(
                    f"only an Evaluator's reports merge, not a {type(other).__name__}"
                )
            ours, theirs = _merge_signature(self._context), _merge_signature(other._context)
            changes = differences(ours, theirs, SAMPLE_SET_KEYS)
            if changes:
                raise GlyphgateError(
                    f"the reports were scored in different ways: {list_some(changes, 3)}"
                )
        entries = [entry for report in (self, *others) for entry in report._entries]
        signature = deepcopy(self._context.plan.signature)
        for other in others:
            languages = section(section(other.signature, "text"), LANGUAGES)
            if languages:
                text = section(signature, "text")
                text[LANGUAGES] = section(text, LANGUAGES) | languages
        plan = self._context.plan.model_copy(update={"signature": signature})
        return self.of(self._context._replace(plan=plan), entries)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        return self.merge(other)

    def __radd__(self, other: int) -> "Evaluation":
        return self if other == 0 else NotImplemented  # sum() starts from 0

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Evaluation) else NotImplemented

    def judge(self, **gates: Any) -> Verdict:
        """Check the report against thresholds or a baseline, and return the verdict.

        The keywords are as in a suite file, and add to the evaluator's own gates. Raises
        `GlyphgateError` where a run would end with no verdict.
        """
        gating = self._gating(gates)
        with advising_renewal(gating.baseline):
            return judge(self, gating)

    def _gating(self, gates: dict[str, Any]) -> Gating:
        for name in gates:
            if name not in GATES:
                raise GlyphgateError(describe_unknown("gate", name, GATES))
        evaluator_gates = self._context.gating.model_dump(exclude_unset=True)
        try:
            return Gating(**layers.stacked([evaluator_gates, layers.layer(gates, Path(), "judge")]))
        except ValidationError as error:
            raise GlyphgateError(f"judge: {describe_invalid(error)}") from error

    def save(self, folder: str | Path, **gates: Any) -> Verdict:
        """Judge the report as `judge` does, write a run folder, and return the verdict.

        The folder includes the page, and can be given to `glyphgate compare`.
        """
        out = user_path(folder)
        try:
            gating = self._gating(gates)
            verdict = self.judge(**gates)
        except GlyphgateError as error:
            withdraw(out, str(error), named_files(gates.values()))
            raise
        with ClaimedFolder(out, [gating.baseline] if gating.baseline else []) as claimed:
            for entry in self._entries:
                for name, picture in entry.measured.previews.items():
                    write(out / PREVIEWS / name, picture)
            claimed.publish(verdict, lambda: (score.to_json() for score in self.scores))
        return verdict

    def save_baseline(self, path: str | Path) -> str | None:
        """Write the report as the baseline at `path`.

        If it replaces a baseline, it returns a phrase that says whether the two were made from the
        same outputs. Raises `GlyphgateError` if that would drop samples or metrics.
        """
        file = user_path(path)
        digests = {score.id: score.digest for score in self.scores}
        check_renewal(file, self.suite, digests, self.signature, left_out=lambda _: True)
        baseline = Baseline.of(self)
        renewal = describe_renewal(baseline, file, self._context.gating.seed)
        write(file, baseline.text())
        return renewal.outputs if renewal else None


def _merge_signature(context: Context) -> Signature:
    """Return all that must agree for two reports to be merged."""
    return context.plan.signature | {
        "metrics": ", ".join(context.plan.metrics),
        "references": digest(sorted(context.references))[:8],
    }


def _numbered(number: int, entry: Entry) -> Entry:
    """Give an entry its index in the report. That is also its id, unless the caller gave one."""
    sample, score = entry.sample, entry.measured.score
    if not entry.named and sample.id != str(number):
        sample = sample.model_copy(update={"id": str(number)})
        score = score.model_copy(update={"id": sample.id, "digest": sample.digest})
    score = score.model_copy(update={"number": number})
    return Entry(sample, entry.named, entry.measured._replace(score=score))


def check_distinct(samples: Sequence[Sample]) -> None:
    """Refuse samples with the same id, since a repeated sample would count twice."""
    seen: dict[str, int] = {}
    for index, sample in enumerate(samples):
        first = seen.setdefault(sample.id, index)
        if first != index:
            raise GlyphgateError(
                f"sample {index} has the id {sample.id!r}, as has sample {first}. If a sampler "
                "pads the last batch with repeats, drop those"
            )
