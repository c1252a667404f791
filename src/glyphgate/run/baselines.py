"""The part of step 1 that checks a run's baselines, before hours go into generating."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from glyphgate.errors import GlyphgateError
from glyphgate.files import short
from glyphgate.options.declarations import OPTIONS
from glyphgate.options.flags import as_flags
from glyphgate.run.ledger import EARLY_STOP_BASELINE, Ledger
from glyphgate.run.plan import RunPlan
from glyphgate.scoring.signature import section
from glyphgate.scoring.tally import Tally
from glyphgate.suite.settings import Settings
from glyphgate.suite.suite import Suite
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.baseline_gate import check_comparable
from glyphgate.verdict.gating import BOUNDS
from glyphgate.verdict.pairing import check_none_skipped
from glyphgate.verdict.renewal import check_renewal
from glyphgate.verdict.sequential import SequentialTest
from glyphgate.verdict.versions import OtherVersionError

_NAME_A_CANDIDATE = ("outputs", "readings", "generator", "checkpoint")


class SampleSet(Protocol):
    """The samples of a suite, or of the shards that are merged."""

    def digests(self) -> Mapping[str, str | None]:
        """Return each sample's digest, by its id."""

    def is_left_out(self, tally: Tally) -> bool:
        """Return whether a baseline's sample is absent because an option left it out."""


@dataclass(frozen=True)
class Command:
    """The command that started a run. An error uses it to show how to renew a baseline."""

    start: Sequence[str] = ("glyphgate", "run", "SUITE")  # the words before the options
    options: Mapping[str, Any] = field(default_factory=dict)  # as they were typed
    prefix: str = ""  # the prefix of the options' flags, under pytest

    def renewal_command(self, drop_limit: bool) -> str:
        """Return the command line that repeats this run and makes it the new baseline."""
        dropped = {"shard", "stop_early", "snapshot_update"}
        if drop_limit:
            dropped.add("limit")
        kept = {name: value for name, value in self.options.items() if name not in dropped}
        return shlex.join([*self.start, *as_flags(kept, self.prefix), "--snapshot-update"])


@dataclass(frozen=True)
class Baselines:
    """The baseline files of a run."""

    compared: Sequence[Path] = ()  # the files that the run will be compared with
    renewed: Sequence[Path] = ()  # the files that the run will replace
    command: Command = Command()

    def outlines(self, settings: Settings) -> dict[Path, Baseline]:
        """Read the outline of each baseline that the run will be compared with.

        Missing files are skipped, but the suite's own baseline must exist. A shard may lack even
        that one, because the merge may be about to write it.
        """
        required = None if settings.shard else settings.baseline
        paths = [path for path in self.compared if path == required or path.exists()]
        return {path: Baseline.read(path, outline=True) for path in paths}


def check_baselines(
    baselines: Baselines,
    outlines: Mapping[Path, Baseline],
    suite: Suite,
    samples: SampleSet,
    plan: RunPlan,
    ledger: Ledger,
) -> None:
    """Refuse a run that cannot be compared with its baselines, or must not replace them."""
    settings = suite.settings
    digests = samples.digests() if outlines or baselines.renewed else {}
    shared_ids = []
    for path, old in outlines.items():
        check_none_skipped(old, plan.skipped, f"the baseline {short(path)}")
        try:
            shared = check_comparable(old, plan, digests, samples.is_left_out, settings, path)
        except OtherVersionError as error:
            if settings.merge and _is_older(plan, old):
                raise GlyphgateError(f"{error}. Score the shards again") from error
            baseline_is_larger = any(map(samples.is_left_out, old.tallies))
            command = baselines.command.renewal_command(drop_limit=baseline_is_larger)
            advice = _renewal_advice(baselines.command, settings)
            raise GlyphgateError(f"{error}. {advice}: {command}") from error
        shared_ids.append(shared)

    prompts = set()
    if baselines.renewed:
        prompts = {sample.cluster or sample.id for sample in suite.samples}
    skipped = {each.id for each in plan.skipped}

    def is_left_out(tally: Tally) -> bool:
        """Also count a skipped file, and a further seed of one of this run's prompts."""
        is_skipped = (tally.cluster or tally.id) in skipped
        return samples.is_left_out(tally) or tally.cluster in prompts or is_skipped

    for path in baselines.renewed:
        check_renewal(path, suite.name, digests, plan.signature, is_left_out)

    if settings.stops_early:
        if not baselines.compared:
            raise GlyphgateError("--stop-early needs a baseline to compare the run with")
        watched = Baseline.read(baselines.compared[0])
        if shared_ids and len(shared_ids[0]) < len(watched.tallies):
            watched = watched.only(shared_ids[0])
        SequentialTest(watched, settings)  # it raises if a gated metric cannot be watched
        ledger.put(EARLY_STOP_BASELINE, watched.text().encode())


def _renewal_advice(command: Command, settings: Settings) -> str:
    advice = (
        "Renew the baseline from the model or the outputs that you accepted, not from a new "
        "candidate"
    )
    typed = [OPTIONS[name] for name in _NAME_A_CANDIDATE if name in command.options]
    if typed:
        advice += f", so point {' and '.join(one.flag(command.prefix) for one in typed)} at those"
    if settings.named_metrics(BOUNDS):
        advice = f"Your thresholds may need new values too. {advice}"
    return advice


def _is_older(plan: RunPlan, baseline: Baseline) -> bool:
    """Whether shards were scored by an older version of their reader or of a metric."""
    ours, theirs = (
        str(section(signature, "text").get("reader_version"))
        for signature in (plan.signature, baseline.signature)
    )
    shared = set(plan.catalog) & set(baseline.catalog)
    return (len(ours), ours) < (len(theirs), theirs) or any(
        plan.catalog[name].version < baseline.catalog[name].version for name in shared
    )
