"""Replacing a baseline: whether a run may, and what that changes."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, count, some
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
    """Refuse a run as the baseline at `path`, if it is only a part of what is there.

    `digests` are those of its samples, by id. `left_out` tells the samples that it could have
    scored, and was told not to. Only the baseline's own suite may edit or remove samples.
    """
    _check_is_a_baseline(path)
    old = None
    with suppress(GlyphgateError):  # one that is absent or damaged holds nothing to lose
        old = Baseline.read(path, outline=True)
    if old is None:
        return
    lacking, foreign = "", old.suite not in (None, suite)
    if foreign:
        samples = [one.id for one in old.tallies if digests.get(one.id) != one.digest]
    else:
        samples = [one.id for one in old.tallies if one.id not in digests and left_out(one)]
    if samples:
        lacking = f"{count(len(samples), 'sample')} ({some(samples, 3)})"
    elif families := [one for one in FAMILIES if one in old.signature and one not in signature]:
        lacking = f"the {some(families)} metrics"
    if lacking:
        whose = f" of {old.suite}" if foreign else ""
        raise GlyphgateError(
            f"this run leaves out {lacking}{whose} that the baseline {short(path)} holds, so it "
            "does not replace it. Run the whole suite; or, if that is meant, delete the file first"
        )


def _check_is_a_baseline(path: Path) -> None:
    """A slip in `--baseline` must not cost the user a file. A damaged baseline may be replaced."""
    if path.is_dir():
        raise GlyphgateError(f"{path} is a folder; name the baseline's file")
    if path.exists():
        with path.open("rb") as stream:
            written = (line for line in stream if line.strip())
            if (first := next(written, None)) and not any(
                map(_MARK.search, chain([first], written))
            ):
                raise GlyphgateError(
                    f"{path} is not a glyphgate baseline, so it is not overwritten"
                )


class Renewal(NamedTuple):
    """What replacing a baseline changes."""

    outputs: str  # in words, whether the new one is made from the outputs of the old one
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
        unlike = old.unlike(new.signature, (*SAMPLE_SET_KEYS, *DISTANCE_KEYS))
        if unlike:
            comparison.notes.append(f"The old baseline was scored otherwise: {some(unlike, 3)}.")
        dropped = sorted({tally.id for tally in old.tallies} - {tally.id for tally in new.tallies})
        if dropped:
            comparison.notes.append(
                f"The suite no longer has {count(len(dropped), 'sample')} of the old baseline: "
                f"{some(dropped)}."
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
            f"the old baseline's, namely {some(changed, 3)}"
        )
    added = len(new.tallies) - len(shared)
    and_others = f", and from {count(added, 'new sample')}" if added else ""
    return f"made from the same outputs as the old baseline{and_others}"
