"""Hold one run against another, by tolerance or by a paired test."""

from glyphgate.errors import GlyphgateError, count, some
from glyphgate.metrics.common import SPELLING
from glyphgate.metrics.metric import Catalog, Metric, value
from glyphgate.report import resampling
from glyphgate.report.resampling import Draws
from glyphgate.verdict.baseline import DISTANCE_KEYS, SAMPLE_SET_KEYS, Baseline
from glyphgate.verdict.checklist import comparing
from glyphgate.verdict.comparison import Change, Changes, Comparison, Moved
from glyphgate.verdict.diagnosis import where_it_fell
from glyphgate.verdict.gating import COMPARING, Gating
from glyphgate.verdict.pairing import Pairing, pair
from glyphgate.verdict.targets import Target, default_gates, distance, targets, tested
from glyphgate.verdict.versions import check_versions, redefined


def compare(
    old: Baseline, new: Baseline, gating: Gating, what: str = "the baseline", partial: bool = False
) -> Comparison:
    """`partial` says that the new run has left out some samples on purpose."""
    check_versions(old, new, gating, what)
    if not (old.has_sample_digests and new.has_sample_digests):
        old.check_like(new.signature, what)
        if _memberships(old) != _memberships(new):
            raise GlyphgateError(f"{what} is damaged: its samples are not those of its signature")
        return _apply_gates(old, new, gating, what)

    old.check_like(new.signature, what, (*SAMPLE_SET_KEYS, *DISTANCE_KEYS))
    digests = {tally.id: tally.digest for tally in new.tallies}
    pairing = pair(old, digests, lambda _: partial, gating.ignore_changed, what)
    if pairing.whole:
        old.check_like(new.signature, what, SAMPLE_SET_KEYS)
        return _apply_gates(old, new, gating, what)
    distances = check_distances(old, pairing, gating, what)
    result = _apply_gates(old.only(pairing.shared), new.only(pairing.shared), gating, what)
    result.scope = pairing.scope() + [f"{some(distances)} not compared"] * bool(distances)
    return result


def _memberships(run: Baseline) -> dict[str, tuple[str | None, str | None]]:
    return {tally.id: (tally.subset, tally.cluster) for tally in run.tallies}


def check_distances(old: Baseline, pairing: Pairing, gating: Gating, what: str) -> list[str]:
    """The distances that unequal sets keep from being compared. It is an error if one is gated."""
    distances = [n for n in old.metrics if not (pairing.whole or old.catalog[n].per_sample)]
    by_default = gating.baseline_test == "tolerance" and not gating.ignore_changed
    named = {name.rpartition(".")[2] for name in gating.tolerance}
    if gated := [name for name in distances if by_default or name in named]:
        raise GlyphgateError(
            f"{some(gated)} can be held against {what} only on equal sets of samples "
            f"({'; '.join(pairing.scope())}). To go on without, give them no tolerance and add "
            "--ignore-changed"
        )
    return distances


def differences_from(old: Baseline, new: Baseline, seed: int) -> Comparison | None:
    """Old beside new with no gate, however unlike the two are; None if they share nothing."""
    before = {tally.id: tally.digest for tally in old.tallies}
    shared = {r.id for r in new.tallies if r.id in before and before[r.id] in (None, r.digest)}
    if not len(shared) == len(old.tallies) == len(new.tallies):
        old, new = old.only(shared), new.only(shared)
    result, _ = _changes(old, new, [], seed, 0.05)
    _rank(result, old, new)
    return result if result.metrics else None


def _apply_gates(old: Baseline, new: Baseline, gating: Gating, what: str) -> Comparison:
    for subset in (None, *new.subsets):
        if (before := old.part(subset)) is None:
            raise GlyphgateError(f"the subset {subset} is not in both runs")
        if lost := [name for name in before if name not in (new.part(subset) or ())]:
            raise GlyphgateError(
                f"{Target(subset, lost[0])} was measured before, but not in this run"
            )
    paired, groups = gating.baseline_test == "paired", new.groups
    gated = tested(gating, default_gates(new.primary, old.metrics), groups) if paired else []
    if paired and not gated:
        raise GlyphgateError(f"{new.primary} was not measured in both runs; name a --gate")
    level = gating.level / max(1, len(gated))  # Bonferroni
    named = [*gated, *(target for name in gating.tolerance for target in targets(name, groups))]
    result, draws = _changes(old, new, named, gating.seed, level if gated else 0.05)

    checked, few = {f"baseline_test {gating.baseline_test}", "strict"}, []
    for target, change in result.changes():
        metric = result.catalog[target.metric]
        tolerance = distance(gating.tolerance, target)
        if target in gated and target in draws:
            _apply_margin(change, target, metric, draws[target], gating, level)
        elif target in gated:
            few.append(str(target))
            instead = (tolerance, distance(gating.margin, target), metric.tolerance, 0.0)
            tolerance = next(each for each in instead if each is not None)
        elif tolerance is None and not paired and (target.subset in (None, *new.subsets)):
            tolerance = metric.tolerance
        if tolerance is not None and change.gate != "failed":
            change.tolerance, gain = tolerance, metric.sign * change.delta
            _judge(change, gain < -tolerance, gain > tolerance, gating.strict)
        if change.gate:
            checked |= {f"{k} {n}" for k in COMPARING for n in target.names()}

    result.checked = [item for item in comparing(gating) if item in checked]
    result.passed = not result.where("failed")
    watched = next((t for t in gated if t.subset is None), Target(None, new.primary))
    if watched in draws:
        result.notes += _sensitivity(result.catalog[watched.metric], draws[watched], gating, level)
    if few:
        result.notes.append(
            f"Held by tolerance, as a paired test needs {resampling.FEWEST} prompts: {some(few)}."
        )
    result.notes += _out_of_reach(result)
    if added := [name for name in new.metrics if name not in old.metrics]:
        result.notes.append(f"Not in {what}, so not compared: {', '.join(added)}.")
    _rank(result, old, new)
    if SPELLING.name in result.catalog:
        result.diagnosis = where_it_fell(old.tallies, new.tallies, gating.seed, gating.level)
    return result


def _changes(
    old: Baseline, new: Baseline, named: list[Target], seed: int, level: float
) -> tuple[Comparison, dict[Target, Draws]]:
    """Every metric that both runs have, overall and in each subset that both have."""
    unlike = redefined(old, new)
    shared = [name for name in new.metrics if name in old.metrics and name not in unlike]
    catalog = {name: new.catalog[name] for name in shared}
    result = Comparison(samples=len(new.tallies), metrics={}, subsets={}, catalog=catalog)
    if unlike:
        result.notes.append(f"Counted in a new way, so not compared: {', '.join(unlike)}.")
    draws: dict[Target, Draws] = {}
    many = min(50_000, max(resampling.DRAWS, round(100 / level)))
    for subset in dict.fromkeys((None, *new.subsets, *(target.subset for target in named))):
        before, after = old.part(subset) or {}, new.part(subset) or {}
        changes = {
            name: Change(old=before[name], new=now, delta=round(now - before[name], 6) + 0.0)
            for name, now in after.items()
            if name in before and name in catalog
        }
        within = Target(subset, "")
        runs = [[t for t in run.tallies if within.covers(t.subsets)] for run in (old, new)]
        was, now = resampling.resampled(catalog, list(changes), runs, seed, many)
        for name in was.keys() & now.keys():
            moved = now[name] - was[name]
            draws[Target(subset, name)] = moved
            changes[name].interval = bounds = moved.interval()
            worst, best = sorted(catalog[name].sign * bound for bound in bounds)
            changes[name].verdict = "worse" if best < 0 else "better" if worst > 0 else "unclear"
        if subset is None:
            result.metrics = changes
        elif changes:
            result.subsets[subset] = Changes(metrics=changes)
    return result, draws


def _apply_margin(
    change: Change, target: Target, metric: Metric, draws: Draws, gating: Gating, level: float
) -> None:
    change.margin = margin = distance(gating.margin, target) or 0.0
    change.tested = draws.interval(level)
    worst, best = sorted(metric.sign * bound for bound in change.tested)
    _judge(change, best < -margin, worst > margin, gating.strict)


def _judge(change: Change, worse: bool, better: bool, strict: bool) -> None:
    change.gate = "failed" if worse or (better and strict) else "improved" if better else "held"


def _sensitivity(metric: Metric, draws: Draws, gating: Gating, level: float) -> list[str]:
    if (least := draws.least_visible(level)) < 1e-6:
        return []
    least += distance(gating.margin, Target(None, metric.name)) or 0
    unit = " points" if metric.scale == 100 else ""
    return [
        f"With {count(draws.clusters, 'prompt')}, drops in {metric.name} under "
        f"{metric.show(least)}{unit} can go unnoticed by the paired test."
    ]


def _out_of_reach(result: Comparison) -> list[str]:
    """A baseline that is itself near the bottom leaves a gate no room to fail."""
    change = result.metrics.get(SPELLING.name)
    if change and change.gate == "held" and change.old <= (change.tolerance or change.margin or 0):
        return [f"Warning: the old spelling is {change.old:g}, so no run could fail on it."]
    return []


def _rank(result: Comparison, old: Baseline, new: Baseline) -> None:
    """List the samples that moved most, by a metric that failed if there is one."""
    catalog: Catalog = result.catalog
    names = (*(target.metric for target in result.where("failed")), *catalog)
    if (name := next((name for name in names if catalog[name].per_sample), None)) is None:
        return
    before = {tally.id: value(catalog, tally.counts, name) for tally in old.tallies}
    read = {tally.id: tally.reading for tally in old.tallies}
    moved = [
        Moved(id=tally.id, subset=tally.subset, old=was, new=now, old_reading=read[tally.id])
        for tally in new.tallies
        if (was := before[tally.id]) is not None
        and (now := value(catalog, tally.counts, name)) is not None
        and abs(now - was) > 1e-5
    ]
    sign = catalog[name].sign
    moved.sort(key=lambda sample: (sign * (sample.new - sample.old), sample.id))
    lost = [sample for sample in moved if sign * (sample.new - sample.old) < 0]
    gained = moved[len(lost) :][::-1]
    result.ranked_by, result.samples_lost, result.samples_gained = name, len(lost), len(gained)
    result.lost, result.gained = lost, gained
