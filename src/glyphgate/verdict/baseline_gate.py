"""A baseline file as a gate, or as the place to accept a run."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from glyphgate.errors import GlyphgateError, count, some
from glyphgate.files import short
from glyphgate.observe.engines.interface import METHOD
from glyphgate.observe.settings import Observing
from glyphgate.report.model import Report
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.signature import Signature, section
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import LATE, SETS, Baseline
from glyphgate.verdict.compare import check_distances, compare, differences_from
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.gating import COMPARING, Gating
from glyphgate.verdict.pairing import pair
from glyphgate.verdict.thresholds import GateResult

BASELINE = "baseline"  # the gate's name

Settings = TypeVar("Settings", bound=Observing)


def pinned(settings: Settings, signatures: Iterable[Signature]) -> Settings:
    """Unless the user chose a reading method, it is the one in the baselines' `signatures`."""
    texts = [section(signature, "text") for signature in signatures]
    methods = (text.get("method") for text in texts)
    known = {str(method): method for method in range(1, METHOD + 1)}
    method = next((known[own] for own in map(str, methods) if own in known), None)
    pins: dict[str, object] = {"reading_method": settings.reading_method or method}
    # torch has no bfloat16 profile, and never read for a baseline of the first method.
    if settings.runtime == "auto" and (
        method == 1 or any(t.get("precision") == "bf16" for t in texts)
    ):
        pins["runtime"] = "onnxruntime"
    return settings.model_copy(update=pins)


def check_ahead(
    old: Baseline,
    plan: Plan,
    digests: Mapping[str, str | None],
    left_out: Callable[[Tally], bool],
    gating: Gating,
    path: Path,
) -> set[str]:
    """Refuse, before any work, what `hold` would refuse. Returns the ids that will be compared."""
    what = f"the baseline {path}"
    named = (name.rpartition(".")[2] for key in COMPARING for name in getattr(gating, key))
    if absent := sorted(set(named) - set(old.metrics)):
        raise GlyphgateError(
            f"{some(absent)} is to be compared, but {what} does not hold it; accept a new one "
            "from the old model with --snapshot-update"
        )
    if not (old.knows_samples and all(digests.values())):
        old.check_like(plan.signature, what, LATE)
        return {tally.id for tally in old.tallies}
    old.check_like(plan.signature, what, (*SETS, *LATE))
    pairing = pair(old, digests, left_out, gating.ignore_changed, what)
    check_distances(old, pairing, gating, what)
    return pairing.shared


def hold(report: Report, path: Path, gating: Gating) -> tuple[GateResult, Comparison]:
    """Hold a report against the baseline at `path`."""
    what, partial = f"the baseline {short(path)}", bool(report.left_out)
    comparison = compare(Baseline.read(path), Baseline.of(report), gating, what, partial)
    comparison.labels = "baseline", report.label or "new"
    if (method := section(report.signature, "text").get("method", str(METHOD))) != str(METHOD):
        comparison.notes.append(
            f"Read by method {method}, as {what} was. Method {METHOD} reads more kinds of text: to "
            "move on, run the accepted model with --snapshot-update."
        )
    checked = (f"baseline {path}", *comparison.checked)
    return GateResult(comparison.passed, comparison.in_a_line(), checked), comparison


def what_changes(report: Report, path: Path, seed: int) -> Comparison | None:
    """What accepting a report would do to the baseline at `path`, if that can be shown."""
    with suppress(GlyphgateError):  # one that is absent or damaged has nothing to show
        old, new = Baseline.read(path), Baseline.of(report)
        if shown := differences_from(old, new, seed):
            if unlike := old.unlike(new.signature, (*SETS, *LATE)):
                shown.notes.append(f"The old baseline was scored otherwise: {some(unlike, 3)}.")
            if dropped := sorted({tally.id for tally in old.tallies} - {r.id for r in new.tallies}):
                lost = count(len(dropped), "sample")
                shown.notes.append(
                    f"The suite no longer has {lost} of the old baseline: {some(dropped)}."
                )
        return shown
    return None
