"""Compare one run with another, by tolerance or by a paired test."""

from collections.abc import Container

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.metrics.common import SPELLING, flaws_in
from glyphgate.metrics.metric import Catalog, value
from glyphgate.report.build import count_flawless
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import DISTANCE_KEYS, SAMPLE_SET_KEYS, Baseline
from glyphgate.verdict.change_gates import apply_paired_test, apply_tolerance
from glyphgate.verdict.checklist import comparison_items
from glyphgate.verdict.comparison import Change, Changes, Comparison, Moved
from glyphgate.verdict.diagnosis import describe_drop
from glyphgate.verdict.gating import COMPARISON_SETTINGS, Gating
from glyphgate.verdict.pairing import Pairing, pair
from glyphgate.verdict.swaps import PairedScores, paired_scores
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
    result, _ = _changes(old, new, [], seed)
    _rank_samples(result, old, new)
    return result if result.metrics else None


def _apply_gates(old: Baseline, new: Baseline, gating: Gating, what: str) -> Comparison:
    """Compare two runs that have the same samples, and judge each change that is gated."""
    _check_nothing_is_lost(old, new)
    paired = gating.baseline_test == "paired"
    groups = new.groups
    defaults = default_gates(new.primary, new.catalog, old.metrics)
    gated = tested(gating, defaults, groups) if paired else []
    if paired and not gated:
        raise GlyphgateError(f"{new.primary} was not measured in both runs; name a --gate")
    named = list(gated)
    for name in gating.tolerance:
        named += targets(name, groups)
    result, scores = _changes(old, new, named, gating.seed)
    on_all_prompts = {
        target: scores[target] if target.subset is None else _among_all(target, old, new, gating)
        for target in gated
        if target in scores
    }
    apply_paired_test(result, on_all_prompts, gating)

    checked = {f"baseline_test {gating.baseline_test}", "strict"}
    for target, change in result.changes():
        metric = result.catalog[target.metric]
        tolerance = setting_for(gating.tolerance, target)
        if tolerance is None and not paired and (target.subset in (None, *new.subsets)):
            tolerance = metric.tolerance
        if tolerance is not None and change.gate != "failed":
            apply_tolerance(change, metric, tolerance, scores.get(target), gating)
        if change.gate:
            checked |= {f"{key} {name}" for key in COMPARISON_SETTINGS for name in target.names()}

    result.checked = [item for item in comparison_items(gating) if item in checked]
    result.passed = not (result.where("failed") or result.where("untested"))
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


def _changes(
    old: Baseline, new: Baseline, named: list[Target], seed: int
) -> tuple[Comparison, dict[Target, PairedScores]]:
    """Work out the change in every metric that both runs have, overall and in each subset.

    Also returns the scores behind each change, unless its metric is a distance between sets.
    """
    redefined_names = redefined(old, new)
    shared = [name for name in new.metrics if name in old.metrics and name not in redefined_names]
    catalog = {name: new.catalog[name] for name in shared}
    result = Comparison(samples=len(new.tallies), metrics={}, subsets={}, catalog=catalog)
    if redefined_names:
        result.notes.append(f"Counted in a new way, so not compared: {', '.join(redefined_names)}.")
    flaws = {metric.name: metric for metric in flaws_in(new.catalog) if metric.name in new.metrics}
    if flaws and flaws.keys() <= catalog.keys():
        result.flawless = count_flawless(flaws, old.tallies), count_flawless(flaws, new.tallies)
    scores: dict[Target, PairedScores] = {}
    for subset in dict.fromkeys((None, *new.subsets, *(target.subset for target in named))):
        before, after = old.part(subset) or {}, new.part(subset) or {}
        changes = {
            name: Change(old=before[name], new=now, delta=round(now - before[name], 6) + 0.0)
            for name, now in after.items()
            if name in before and name in catalog
        }
        before_and_after = _tallies_in(old, subset), _tallies_in(new, subset)
        for name, paired in paired_scores(catalog, list(changes), *before_and_after, seed).items():
            scores[Target(subset, name)] = paired
            _describe(changes[name], catalog[name].sign, paired)
        if subset is None:
            result.metrics = changes
        elif changes:
            result.subsets[subset] = Changes(metrics=changes)
    return result, scores


def _tallies_in(run: Baseline, subset: str | None) -> list[Tally]:
    target = Target(subset, "")
    return [tally for tally in run.tallies if target.covers(tally.subsets)]


def _among_all(target: Target, old: Baseline, new: Baseline, gating: Gating) -> PairedScores:
    """Pair a subset's scores among all the prompts, so that it can share the others' swaps."""
    before, after = (
        (
            tally if target.covers(tally.subsets) else Tally(id=tally.id, cluster=tally.cluster)
            for tally in run.tallies
        )
        for run in (old, new)
    )
    return paired_scores(new.catalog, [target.metric], before, after, gating.seed)[target.metric]


def _describe(change: Change, sign: int, scores: PairedScores) -> None:
    """Record how many prompts changed, the 95% interval, and whether all of that is on one side."""
    change.prompts, change.worse, change.better = scores.prompts, scores.worse, scores.better
    change.interval = scores.interval()
    if change.interval:
        worst, best = sorted(sign * bound for bound in change.interval)
        if best < 0:
            change.verdict = "worse"
        elif worst > 0:
            change.verdict = "better"


def _low_baseline_notes(result: Comparison) -> list[str]:
    """Warn if the baseline's spelling is so low that no run could fall far enough to fail."""
    change = result.metrics.get(SPELLING.name)
    if change and change.gate == "held" and change.old <= (change.tolerance or change.margin or 0):
        return [f"Warning: the old spelling is {change.old:g}, so no run could fail on it."]
    return []


def _rank_samples(result: Comparison, old: Baseline, new: Baseline) -> None:
    """Fill in the samples that changed, largest change first, by the metric that matters most."""
    catalog = result.catalog
    suspects = [target.metric for target in (*result.failures(), *result.unsettled())]
    changed = [name for name, change in result.metrics.items() if change.worse or change.better]
    candidates = [name for name in (*suspects, *changed, *catalog) if catalog[name].per_sample]
    if not candidates:
        return
    name = candidates[0]
    moved = _moved(catalog, name, old, new)
    sign = catalog[name].sign
    result.ranked_by = name
    result.lost = [sample for sample in moved if sign * (sample.new - sample.old) < 0]
    result.gained = list(reversed(moved[len(result.lost) :]))
    result.samples_lost = len(result.lost)
    result.samples_gained = len(result.gained)

    listed = {sample.id for sample in result.lost}
    for other in dict.fromkeys(suspects):
        if other != name and catalog[other].per_sample:
            moved = _moved(catalog, other, old, new, listed)
            lost = [each for each in moved if catalog[other].sign * (each.new - each.old) < 0]
            listed.update(sample.id for sample in lost)
            if lost:
                result.also_lost[other] = lost


def _moved(
    catalog: Catalog, name: str, old: Baseline, new: Baseline, skipped: Container[str] = ()
) -> list[Moved]:
    """Return the samples whose value of a metric has changed, from the largest loss on."""
    old_tallies = {tally.id: tally for tally in old.tallies if tally.id not in skipped}
    moved = []
    for tally in new.tallies:
        was = old_tallies.get(tally.id)
        if was is None:
            continue
        before, after = value(catalog, was.counts, name), value(catalog, tally.counts, name)
        if before is not None and after is not None and abs(after - before) > 1e-5:
            moved.append(
                Moved(
                    id=was.id, subset=tally.subset, old=before, new=after, old_reading=was.reading
                )
            )
    sign = catalog[name].sign
    return sorted(moved, key=lambda sample: (sign * (sample.new - sample.old), sample.id))
