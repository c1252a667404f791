"""The two ways to judge a metric's change: by the paired test, and by a tolerance."""

from collections.abc import Mapping

from glyphgate.errors import count
from glyphgate.metrics.metric import Metric
from glyphgate.verdict.comparison import Change, Comparison
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.swaps import JointTest, PairedScores, prompts_needed
from glyphgate.verdict.targets import Target, setting_for


def apply_paired_test(
    result: Comparison, gated: Mapping[Target, PairedScores], gating: Gating
) -> None:
    """Judge the gated changes. One fails if its whole interval is worse than its margin."""
    if not gated:
        return
    margins = [setting_for(gating.margin, target) or 0.0 for target in gated]
    test = JointTest(list(gated.values()), margins, gating.level, gating.strict, gating.seed)
    enough = prompts_needed(test.safe_tail)  # with this many, a total loss fails in any case
    changes = dict(result.changes())
    for (target, scores), swapped, margin in zip(gated.items(), test.swapped, margins, strict=True):
        change, metric = changes[target], scores.metric
        change.margin = margin
        change.tested = swapped.interval(test.tail)
        if change.tested:
            worst, best = sorted(metric.sign * bound for bound in change.tested)
            _judge(change, worse=best < -margin, better=worst > margin, strict=gating.strict)
        if change.gate == "failed":
            change.verdict = "worse" if metric.sign * change.delta < 0 else "better"
        elif not change.tested:
            change.gate = "untested"
            least = prompts_needed(test.tail) if test.is_one_way else enough
            change.prompts_needed = max(least, scores.prompts + 1)
        elif change.falls_short(metric) and scores.prompts < enough:
            change.gate, change.prompts_needed = "untested", enough
        elif change.falls_short(metric):
            excess = -metric.sign * change.delta - margin
            change.prompts_needed = scores.prompts_to_settle(excess, test.safe_tail)
    if not (result.where("failed") or result.unsettled()):
        result.notes += _sensitivity_notes(result, gated, test.tail)


def apply_tolerance(
    change: Change, metric: Metric, tolerance: float, scores: PairedScores | None, gating: Gating
) -> None:
    """Judge a change by its size alone. If it fails, note whether it may be noise."""
    if change.gate == "untested":  # the tolerance takes the place of the paired test
        change.margin = change.prompts_needed = None
    change.tolerance = tolerance
    gain = metric.sign * change.delta
    _judge(change, worse=gain < -tolerance, better=gain > tolerance, strict=gating.strict)
    if change.gate == "failed" and scores:
        alone = JointTest([scores], [0], gating.level, gating.strict, gating.seed)
        interval = alone.swapped[0].interval(alone.tail)
        change.within_noise = interval is None or interval[0] <= 0 <= interval[1]


def _judge(change: Change, worse: bool, better: bool, strict: bool) -> None:
    if worse or (better and strict):
        change.gate = "failed"
    elif better:
        change.gate = "improved"
    else:
        change.gate = "held"


def _sensitivity_notes(
    result: Comparison, gated: Mapping[Target, PairedScores], tail: float
) -> list[str]:
    """Say how large a drop in the first gated metric must be for the paired test to notice it."""
    target, change = next(pair for pair in result.changes() if pair[0] in gated)
    metric, scores = result.catalog[target.metric], gated[target]
    least = scores.least_visible(tail) if change.tested else 0
    if least < 1e-6:
        return []
    unit = " points" if metric.scale == 100 else ""
    return [
        f"With {count(scores.prompts, 'prompt')}, drops in {target} under "
        f"{metric.show(least + (change.margin or 0))}{unit} can go unnoticed by the paired test."
    ]
