"""Compare one run with another, by tolerance or by a paired test."""

from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.metrics.common import SPELLING
from glyphgate.metrics.metric import Metric, value
from glyphgate.report import resampling
from glyphgate.report.resampling import Draws
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import DISTANCE_KEYS, SAMPLE_SET_KEYS, Baseline
from glyphgate.verdict.checklist import comparison_items
from glyphgate.verdict.comparison import Change, Changes, Comparison, Moved
from glyphgate.verdict.diagnosis import describe_drop
from glyphgate.verdict.gating import COMPARISON_SETTINGS, Gating
from glyphgate.verdict.pairing import Pairing, pair
from glyphgate.verdict.targets import Target, default_gates, setting_for, targets, tested
from glyphgate.verdict.versions import check_versions, redefined


def compare(
    old: Baseline, new: Baseline, gating: Gating, what: str = "the baseline", partial: bool = False
) -> Comparison:
    """Compare two runs on the samples that they share, and apply the gates to the changes.

    `what` names the old run in messages. `partial` says that the new run has left out some samples
    on purpose. Raises `GlyphgateError` if the runs cannot be compared.
    """
    check_versions(old, new, gating, what)
    if not (old.has_sample_digests and new.has_sample_digests):
        old.check_signature(new.signature, what)
        if _memberships(old) != _memberships(new):
            raise GlyphgateError(f"{what} is damaged: its samples are not those of its signature")
        return _apply_gates(old, new, gating, what)

    old.check_signature(new.signature, what, (*SAMPLE_SET_KEYS, *DISTANCE_KEYS))
    digests = {tally.id: tally.digest for tally in new.tallies}
    pairing = pair(old, digests, lambda _: partial, gating.ignore_changed, what)
    if pairing.whole:
        old.check_signature(new.signature, what, SAMPLE_SET_KEYS)
        return _apply_gates(old, new, gating, what)
    distances = check_distances(old, pairing, gating, what)
    result = _apply_gates(old.only(pairing.shared), new.only(pairing.shared), gating, what)
    result.scope = pairing.scope()
    if distances:
        result.scope.append(f"{list_some(distances)} not compared")
    return result


def _memberships(run: Baseline) -> dict[str, tuple[str | None, str | None]]:
    return {tally.id: (tally.subset, tally.cluster) for tally in run.tallies}


def check_distances(old: Baseline, pairing: Pairing, gating: Gating, what: str) -> list[str]:
    """Return the distances that cannot be compared because the runs have different samples.

    Raises `GlyphgateError` if one of them is gated.
    """
    if pairing.whole:
        return []
    distances = [name for name in old.metrics if not old.catalog[name].per_sample]
    gated_by_default = gating.baseline_test == "tolerance" and not gating.ignore_changed
    with_tolerance = {name.rpartition(".")[2] for name in gating.tolerance}
    gated = [name for name in distances if gated_by_default or name in with_tolerance]
    if gated:
        raise GlyphgateError(
            f"{list_some(gated)} can be compared with {what} only on equal sets of samples "
            f"({'; '.join(pairing.scope())}). To go on without these metrics, give them no "
            "tolerance and add --ignore-changed"
        )
    return distances


def differences_from(old: Baseline, new: Baseline, seed: int) -> Comparison | None:
    """Compare two baselines without gates, even if their signatures differ.

    Returns None if they share no sample or no metric.
    """
    old_digests = {tally.id: tally.digest for tally in old.tallies}
    shared = {
        tally.id
        for tally in new.tallies
        if tally.id in old_digests and old_digests[tally.id] in (None, tally.digest)
    }
    if not len(shared) == len(old.tallies) == len(new.tallies):
        old, new = old.only(shared), new.only(shared)
    result, _ = _changes(old, new, [], seed, 0.05)
    _rank_samples(result, old, new)
    return result if result.metrics else None


def _apply_gates(old: Baseline, new: Baseline, gating: Gating, what: str) -> Comparison:
    """Compare two runs that have the same samples, and judge each change that is gated."""
    _check_nothing_is_lost(old, new)
    paired = gating.baseline_test == "paired"
    groups = new.groups
    gated = tested(gating, default_gates(new.primary, old.metrics), groups) if paired else []
    if paired and not gated:
        raise GlyphgateError(f"{new.primary} was not measured in both runs; name a --gate")
    level = gating.level / max(1, len(gated))  # Bonferroni's correction
    named = list(gated)
    for name in gating.tolerance:
        named += targets(name, groups)
    result, draws = _changes(old, new, named, gating.seed, level if gated else 0.05)

    checked = {f"baseline_test {gating.baseline_test}", "strict"}
    too_few_prompts = []
    for target, change in result.changes():
        metric = result.catalog[target.metric]
        tolerance = setting_for(gating.tolerance, target)
        if target in gated and target in draws:
            _apply_margin(change, target, metric, draws[target], gating, level)
        elif target in gated:
            too_few_prompts.append(str(target))
            tolerance = _fallback_tolerance(gating, target, metric)
        elif tolerance is None and not paired and (target.subset in (None, *new.subsets)):
            tolerance = metric.tolerance
        if tolerance is not None and change.gate != "failed":
            change.tolerance = tolerance
            gain = metric.sign * change.delta
            _judge(change, worse=gain < -tolerance, better=gain > tolerance, strict=gating.strict)
        if change.gate:
            checked |= {f"{key} {name}" for key in COMPARISON_SETTINGS for name in target.names()}

    result.checked = [item for item in comparison_items(gating) if item in checked]
    result.passed = not result.where("failed")
    overall = [target for target in gated if target.subset is None]
    main = overall[0] if overall else Target(None, new.primary)
    if main in draws:
        result.notes += _sensitivity_notes(result.catalog[main.metric], draws[main], gating, level)
    if too_few_prompts:
        result.notes.append(
            f"Held by tolerance, as a paired test needs {resampling.FEWEST} prompts: "
            f"{list_some(too_few_prompts)}."
        )
    result.notes += _low_baseline_notes(result)
    added = [name for name in new.metrics if name not in old.metrics]
    if added:
        result.notes.append(f"Not in {what}, so not compared: {', '.join(added)}.")
    _rank_samples(result, old, new)
    if SPELLING.name in result.catalog:
        result.diagnosis = describe_drop(old.tallies, new.tallies, gating.seed, gating.level)
    return result


def _check_nothing_is_lost(old: Baseline, new: Baseline) -> None:
    """Raise if the new run has a subset that the old one lacks, or lacks one of its metrics."""
    for subset in (None, *new.subsets):
        before = old.part(subset)
        if before is None:
            raise GlyphgateError(f"the subset {subset} is not in both runs")
        after = new.part(subset) or {}
        for name in before:
            if name not in after:
                raise GlyphgateError(
                    f"{Target(subset, name)} was measured before, but not in this run"
                )


def _fallback_tolerance(gating: Gating, target: Target, metric: Metric) -> float:
    """Return the tolerance that replaces the paired test for a target with too few prompts."""
    tolerance = setting_for(gating.tolerance, target)
    margin = setting_for(gating.margin, target)
    for candidate in (tolerance, margin, metric.tolerance):
        if candidate is not None:
            return candidate
    return 0.0


def _changes(
    old: Baseline, new: Baseline, named: list[Target], seed: int, level: float
) -> tuple[Comparison, dict[Target, Draws]]:
    """Work out the change in every metric that both runs have, overall and in each subset.

    Also returns the bootstrap draws of each change that has enough prompts. The lower `level` is,
    the more draws are made.
    """
    redefined_names = redefined(old, new)
    shared = [name for name in new.metrics if name in old.metrics and name not in redefined_names]
    catalog = {name: new.catalog[name] for name in shared}
    result = Comparison(samples=len(new.tallies), metrics={}, subsets={}, catalog=catalog)
    if redefined_names:
        result.notes.append(f"Counted in a new way, so not compared: {', '.join(redefined_names)}.")
    draws: dict[Target, Draws] = {}
    draw_count = min(50_000, max(resampling.DRAWS, round(100 / level)))
    for subset in dict.fromkeys((None, *new.subsets, *(target.subset for target in named))):
        before, after = old.part(subset) or {}, new.part(subset) or {}
        changes = {
            name: Change(old=before[name], new=now, delta=round(now - before[name], 6) + 0.0)
            for name, now in after.items()
            if name in before and name in catalog
        }
        runs = [_tallies_in(old, subset), _tallies_in(new, subset)]
        old_draws, new_draws = resampling.resampled(catalog, list(changes), runs, seed, draw_count)
        for name in old_draws.keys() & new_draws.keys():
            difference = new_draws[name] - old_draws[name]
            draws[Target(subset, name)] = difference
            _set_interval(changes[name], catalog[name], difference)
        if subset is None:
            result.metrics = changes
        elif changes:
            result.subsets[subset] = Changes(metrics=changes)
    return result, draws


def _tallies_in(run: Baseline, subset: str | None) -> list[Tally]:
    target = Target(subset, "")
    return [tally for tally in run.tallies if target.covers(tally.subsets)]


def _set_interval(change: Change, metric: Metric, draws: Draws) -> None:
    """Record a change's 95% interval, and whether all of it is for the worse or the better."""
    change.interval = draws.interval()
    worst, best = sorted(metric.sign * bound for bound in change.interval)
    if best < 0:
        change.verdict = "worse"
    elif worst > 0:
        change.verdict = "better"
    else:
        change.verdict = "unclear"


def _apply_margin(
    change: Change, target: Target, metric: Metric, draws: Draws, gating: Gating, level: float
) -> None:
    """Apply the paired test: a change fails if its whole interval is worse than the margin."""
    margin = setting_for(gating.margin, target) or 0.0
    change.margin = margin
    change.tested = draws.interval(level)
    worst, best = sorted(metric.sign * bound for bound in change.tested)
    _judge(change, worse=best < -margin, better=worst > margin, strict=gating.strict)


def _judge(change: Change, worse: bool, better: bool, strict: bool) -> None:
    if worse or (better and strict):
        change.gate = "failed"
    elif better:
        change.gate = "improved"
    else:
        change.gate = "held"


def _sensitivity_notes(metric: Metric, draws: Draws, gating: Gating, level: float) -> list[str]:
    """Say how large a drop must be for the paired test to notice it."""
    least = draws.least_visible(level)
    if least < 1e-6:
        return []
    least += setting_for(gating.margin, Target(None, metric.name)) or 0
    unit = " points" if metric.scale == 100 else ""
    return [
        f"With {count(draws.clusters, 'prompt')}, drops in {metric.name} under "
        f"{metric.show(least)}{unit} can go unnoticed by the paired test."
    ]


def _low_baseline_notes(result: Comparison) -> list[str]:
    """Warn if the baseline's spelling is so low that no run could fall far enough to fail."""
    change = result.metrics.get(SPELLING.name)
    if change and change.gate == "held" and change.old <= (change.tolerance or change.margin or 0):
        return [f"Warning: the old spelling is {change.old:g}, so no run could fail on it."]
    return []


def _rank_samples(result: Comparison, old: Baseline, new: Baseline) -> None:
    """Fill in the samples that changed, largest change first, by a failed metric if any failed."""
    catalog = result.catalog
    failed = [target.metric for target in result.where("failed")]
    candidates = [name for name in (*failed, *catalog) if catalog[name].per_sample]
    if not candidates:
        return
    name = candidates[0]
    old_values = {tally.id: value(catalog, tally.counts, name) for tally in old.tallies}
    old_readings = {tally.id: tally.reading for tally in old.tallies}
    moved = []
    for tally in new.tallies:
        before = old_values[tally.id]
        if before is None:
            continue
        after = value(catalog, tally.counts, name)
        if after is not None and abs(after - before) > 1e-5:
            reading = old_readings[tally.id]
            moved.append(
                Moved(id=tally.id, subset=tally.subset, old=before, new=after, old_reading=reading)
            )
    sign = catalog[name].sign
    moved.sort(key=lambda sample: (sign * (sample.new - sample.old), sample.id))
    result.ranked_by = name
    result.lost = [sample for sample in moved if sign * (sample.new - sample.old) < 0]
    result.gained = list(reversed(moved[len(result.lost) :]))
    result.samples_lost = len(result.lost)
    result.samples_gained = len(result.gained)
