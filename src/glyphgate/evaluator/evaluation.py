"""The report of an `Evaluator`: it adds up, pickles, can be judged, and can be saved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, PrivateAttr, ValidationError

from glyphgate.errors import GlyphgateError, invalid, some, unknown
from glyphgate.files import digest, write
from glyphgate.options.declarations import taken_by
from glyphgate.paths import user_path
from glyphgate.publish.folder import ClaimedFolder, withdraw
from glyphgate.publish.withdrawal import named_files
from glyphgate.report.build import build_report
from glyphgate.report.distances import add_distances
from glyphgate.report.folder import PREVIEWS
from glyphgate.report.model import Report
from glyphgate.sample import Sample, identity
from glyphgate.scoring.features import Features
from glyphgate.scoring.official import UNPUBLISHED
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Measurement
from glyphgate.scoring.signature import LANGUAGES, differences, section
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
    """Add to the error about a baseline of another version how a program renews it."""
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
    named: bool  # whether the caller gave its id, which is otherwise its place
    measured: Measurement


class Context(NamedTuple):
    """What the samples of a report have in common."""

    name: str
    plan: Plan
    gating: Gating
    references: Features  # of the `references` folder
    left_out: dict[str, int]
    published: object  # the identity of the benchmark's samples, if it has published numbers


class Evaluation(Report):
    """A `Report` with each sample's score. `a + b` and `sum(reports)` give that of one call."""

    scores: list[Score] = Field(default_factory=list)
    _entries: list[Entry] = PrivateAttr()
    _context: Context = PrivateAttr()

    @classmethod
    def of(cls, context: Context, entries: Sequence[Entry]) -> "Evaluation":
        """Numbers the samples, and sums their scores."""
        entries = [_at(number, entry) for number, entry in enumerate(entries)]
        samples = [entry.sample for entry in entries]
        check_distinct(samples)
        signature = context.plan.signature | {"samples": identity(samples)}
        foreign = [UNPUBLISHED] * (signature["samples"] != context.published)
        unlike = [*foreign, *(context.plan.differences or ())]
        plan = context.plan.model_copy(update={"signature": signature, "differences": unlike})
        scores = [entry.measured.score for entry in entries]
        report = build_report(context.name, plan, scores, context.gating.seed)
        report.left_out = context.left_out
        if plan.distances:
            own = (entry.measured.features for entry in entries)
            add_distances(report, plan.distances, own, context.references)
        made = cls.model_construct(**vars(report), scores=scores)
        made._entries, made._context = entries, context
        return made

    def merge(self, *others: "Evaluation") -> "Evaluation":
        """The report that one call on all the samples would give, distances included."""
        for other in others:
            if not isinstance(other, Evaluation):
                raise GlyphgateError(
                    f"only an Evaluator's reports merge, not a {type(other).__name__}"
                )
            ours, theirs = (
                report._context.plan.signature
                | {"metrics": ", ".join(report._context.plan.metrics)}
                | {"references": digest(sorted(report._context.references))[:8]}
                for report in (self, other)
            )
            if found := differences(ours, theirs, SAMPLE_SET_KEYS):
                raise GlyphgateError(f"the reports were scored in unlike ways: {some(found, 3)}")
        entries = [entry for report in (self, *others) for entry in report._entries]
        signature = deepcopy(self._context.plan.signature)
        for other in others:
            if theirs := section(section(other.signature, "text"), LANGUAGES):
                text = section(signature, "text")
                text[LANGUAGES] = section(text, LANGUAGES) | theirs
        plan = self._context.plan.model_copy(update={"signature": signature})
        return self.of(self._context._replace(plan=plan), entries)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        return self.merge(other)

    def __radd__(self, other: int) -> "Evaluation":
        return self if other == 0 else NotImplemented  # sum() starts from 0

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Evaluation) else NotImplemented

    def judge(self, **gates: Any) -> Verdict:
        """Hold it against thresholds or a baseline, given as in a suite file.

        They add to the evaluator's own. What would be no verdict raises `GlyphgateError`.
        """
        gating = self._gating(gates)
        with advising_renewal(gating.baseline):
            return judge(self, gating)

    def _gating(self, gates: dict[str, Any]) -> Gating:
        for name in gates:
            if name not in GATES:
                raise GlyphgateError(unknown("gate", name, GATES))
        own = self._context.gating.model_dump(exclude_unset=True)
        try:
            return Gating(**layers.stacked([own, layers.layer(gates, Path(), "judge")]))
        except ValidationError as error:
            raise GlyphgateError(f"judge: {invalid(error)}") from error

    def save(self, folder: str | Path, **gates: Any) -> Verdict:
        """Write a run folder with its page, which `glyphgate compare` takes. Judges as `judge`."""
        out = user_path(folder)
        try:
            gating = self._gating(gates)
            verdict = self.judge(**gates)
        except GlyphgateError as error:
            withdraw(out, str(error), named_files(gates.values()))
            raise
        with ClaimedFolder(out, [gating.baseline] if gating.baseline else []) as claimed:
            for score, _, preview in (entry.measured for entry in self._entries):
                if score.media:
                    write(out / PREVIEWS / score.media.preview, preview)
            claimed.publish(verdict, lambda: (s.model_dump_json().encode() for s in self.scores))
        return verdict

    def save_baseline(self, path: str | Path) -> str | None:
        """Accept it as the baseline at `path`. Raises if that would drop samples or metrics.

        If it replaces a baseline, it returns a phrase that says whether the two were made from the
        same outputs.
        """
        file, digests = user_path(path), {score.id: score.digest for score in self.scores}
        check_renewal(file, self.suite, digests, self.signature, left_out=lambda _: True)
        baseline = Baseline.of(self)
        renewal = describe_renewal(baseline, file, self._context.gating.seed)
        write(file, baseline.text())
        return renewal.outputs if renewal else None


def _at(number: int, entry: Entry) -> Entry:
    sample, score = entry.sample, entry.measured.score
    if not entry.named and sample.id != str(number):
        sample = sample.model_copy(update={"id": str(number)})
        score = score.model_copy(update={"id": sample.id, "digest": sample.digest})
    score = score.model_copy(update={"number": number})
    return Entry(sample, entry.named, entry.measured._replace(score=score))


def check_distinct(samples: Sequence[Sample]) -> None:
    """A sample that is there twice would weigh double."""
    seen: dict[str, int] = {}
    for index, sample in enumerate(samples):
        if (first := seen.setdefault(sample.id, index)) != index:
            raise GlyphgateError(
                f"sample {index} has the id {sample.id!r}, as has sample {first}. If a sampler "
                "pads the last batch with repeats, drop those"
            )
