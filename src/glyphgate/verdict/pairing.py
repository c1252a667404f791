"""Which samples of a run can be held against a baseline, when the list has changed since."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, count, some
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline


class Pairing(NamedTuple):
    """Ids, by what has become of their samples."""

    shared: set[str]
    added: list[str]
    edited: list[str]
    removed: list[str]
    left_out: list[str]  # still on the list, but not in this run

    @property
    def whole(self) -> bool:
        return not (self.added or self.edited or self.removed or self.left_out)

    def scope(self) -> list[str]:
        """What a verdict must say of it."""
        changed = [*self.edited, *self.removed]
        before = len(self.shared) + len(changed) + len(self.left_out)
        told = (
            (self.left_out, f"partial: {len(self.shared):,} of {before:,} samples compared"),
            (self.added, f"{count(len(self.added), 'new sample')} not compared"),
            (changed, f"{count(len(changed), 'changed sample')} ignored: {some(changed, 3)}"),
        )
        return [words for ids, words in told if ids]


def pair(
    old: Baseline,
    new: Mapping[str, str | None],
    left_out: Callable[[Tally], bool],
    ignore_changed: bool,
    what: str,
) -> Pairing:
    """`new` maps ids to digests. `left_out` tells the samples that were not meant to run."""
    before = {tally.id: tally.digest for tally in old.tallies}
    absent = [tally for tally in old.tallies if tally.id not in new]
    found = Pairing(
        shared={name for name, digest in new.items() if before.get(name) == digest},
        added=[name for name in new if name not in before],
        edited=[name for name, digest in new.items() if before.get(name, digest) != digest],
        removed=[tally.id for tally in absent if not left_out(tally)],
        left_out=[tally.id for tally in absent if left_out(tally)],
    )
    if not ignore_changed and (found.edited or found.removed):
        changes = ((found.edited, "edited"), (found.removed, "removed"))
        told = [f"{count(len(ids), 'sample')} {how}: {some(ids)}" for ids, how in changes if ids]
        if len(new) != len(before):
            told.append(f"samples.count was {len(before)} and is {len(new)}")
        raise GlyphgateError(
            f"the samples have changed since {what} ({'; '.join(told)}). "
            "Compare the rest with --ignore-changed, or accept a new baseline"
        )
    if old.limited and len(new) > len(before) and not ignore_changed:
        raise GlyphgateError(
            f"{what} was made with --limit, and holds only {len(before):,} samples for this run's "
            f"{len(new):,}. Accept a new one from the whole suite, or compare those few with "
            "--ignore-changed"
        )
    if not found.shared:
        raise GlyphgateError(f"this run shares no sample with {what}")
    return found
