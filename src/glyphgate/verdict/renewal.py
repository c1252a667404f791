"""Replacing a baseline: whether a run may, and what that changes."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.files import short
from glyphgate.scoring.signature import FAMILIES, Signature
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import DISTANCE_KEYS, SAMPLE_SET_KEYS, Baseline
from glyphgate.verdict.compare import differences_from
from glyphgate.verdict.comparison import Comparison

_MARK = re.compile(rb'"glyphgate"\s*:\s*"baseline"')


def check_renewal(
    path: Path,
    suite: str,
    digests: Mapping[str, str | None],
    signature: Signature,
    left_out: Callable[[Tally], bool],
) -> None:
    """Refuse to replace the baseline at `path` by a run that lacks some of its samples or metrics.

    `digests` are those of the run's samples, by id. `left_out` says whether an option kept a sample
    out of the run. Only the suite that the baseline was made from may edit or remove samples.
    """
    _check_is_a_baseline(path)
    try:
        old = Baseline.read(path, outline=True)
    except GlyphgateError:
        return  # a baseline that is absent or damaged holds nothing to lose
    is_other_suite = old.suite not in (None, suite)
    if is_other_suite:
        samples = [tally.id for tally in old.tallies if digests.get(tally.id) != tally.digest]
    else:
        samples = [tally.id for tally in old.tallies if tally.id not in digests and left_out(tally)]
    families = [name for name in FAMILIES if name in old.signature and name not in signature]
    if samples:
        lacking = f"{count(len(samples), 'sample')} ({list_some(samples, 3)})"
    elif families:
        lacking = f"the {list_some(families)} metrics"
    else:
        return
    whose = f" of {old.suite}" if is_other_suite else ""
    raise GlyphgateError(
        f"this run leaves out {lacking}{whose} that the baseline {short(path)} holds, so the "
        "baseline is not replaced. Run the whole suite; or, to drop them, delete the file first"
    )


def _check_is_a_baseline(path: Path) -> None:
    """Refuse to overwrite another kind of file, which a slip in `--baseline` may have named.

    A damaged baseline or a blank file may be replaced.
    """
    if path.is_dir():
        raise GlyphgateError(f"{path} is a folder; name the baseline's file")
    if not path.exists():
        return
    is_blank = True
    with path.open("rb") as stream:
        for line in stream:
            if _MARK.search(line):
                return
            if line.strip():
                is_blank = False
    if not is_blank:
        raise GlyphgateError(f"{path} is not a glyphgate baseline, so it is not overwritten")


class Renewal(NamedTuple):
    """What replacing a baseline changes."""

    outputs: str  # a phrase that says whether both baselines were made from the same outputs
    comparison: Comparison | None  # None if the two have no sample or no metric in common


def describe_renewal(new: Baseline, path: Path, seed: int) -> Renewal | None:
    """Compare a new baseline with the one at `path`. Returns None if there is none to read."""
    try:
        old = Baseline.read(path)
    except GlyphgateError:
        return None
    outputs = _compare_outputs(old, new)
    comparison = differences_from(old, new, seed)
    if comparison:
        changes = old.signature_differences(new.signature, (*SAMPLE_SET_KEYS, *DISTANCE_KEYS))
        if changes:
            comparison.notes.append(
                f"The old baseline was scored differently: {list_some(changes, 3)}."
            )
        dropped = sorted({tally.id for tally in old.tallies} - {tally.id for tally in new.tallies})
        if dropped:
            comparison.notes.append(
                f"The suite no longer has {count(len(dropped), 'sample')} of the old baseline: "
                f"{list_some(dropped)}."
            )
    return Renewal(outputs, comparison)


def _compare_outputs(old: Baseline, new: Baseline) -> str:
    if not (old.outputs and new.outputs):
        which = "new" if old.outputs else "old"
        return f"the {which} baseline does not record its outputs, so they were not compared"
    accepted = {tally.id: tally.output_digest for tally in old.tallies}
    shared = [tally for tally in new.tallies if tally.id in accepted]
    changed = [tally.id for tally in shared if tally.output_digest != accepted[tally.id]]
    if not shared:
        return "not made from the accepted outputs: it shares no sample with the old baseline"
    if changed:
        return (
            f"not made from the accepted outputs: {len(changed):,} of {len(shared):,} differ from "
            f"the old baseline's, namely {list_some(changed, 3)}"
        )
    added = len(new.tallies) - len(shared)
    and_others = f", and from {count(added, 'new sample')}" if added else ""
    return f"made from the same outputs as the old baseline{and_others}"
