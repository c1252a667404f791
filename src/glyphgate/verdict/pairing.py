"""Find which samples can be compared with a baseline, when the suite may have changed since."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.report.skipped import Skipped
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline


class Pairing(NamedTuple):
    """The ids of the samples, grouped by what has happened to them since the baseline."""

    shared: set[str]
    added: list[str]
    edited: list[str]
    removed: list[str]
    left_out: list[str]  # still on the list, but not in this run

    @property
    def whole(self) -> bool:
        """Whether the run and the baseline have exactly the same samples."""
        return not (self.added or self.edited or self.removed or self.left_out)

    def scope(self) -> list[str]:
        """Return phrases for the verdict that say which samples were not compared."""
        changed = [*self.edited, *self.removed]
        phrases = []
        if self.left_out:
            total = len(self.shared) + len(changed) + len(self.left_out)
            phrases.append(f"partial: {len(self.shared):,} of {total:,} samples compared")
        if self.added:
            phrases.append(f"{count(len(self.added), 'new sample')} not compared")
        if changed:
            phrases.append(
                f"{count(len(changed), 'changed sample')} ignored: {list_some(changed, 3)}"
            )
        return phrases


def check_none_skipped(old: Baseline, skipped: Sequence[Skipped], what: str) -> None:
    """Refuse a run that has left out a file which the baseline has a score for.

    A model could otherwise pass by losing the prompts of its worst pictures.
    """
    scored = {tally.cluster or tally.id for tally in old.tallies}
    lost = [each for each in skipped if each.id in scored]
    if lost:
        raise GlyphgateError(
            f"{what} has scores for {list_some(each.id for each in lost)}, which this run cannot "
            f"judge ({lost[0].file}: {lost[0].detail}). Put a clear prompt in a .txt beside each, "
            "or remove them and accept a new baseline"
        )


def pair(
    old: Baseline,
    new: Mapping[str, str | None],
    left_out: Callable[[Tally], bool],
    ignore_changed: bool,
    what: str,
) -> Pairing:
    """Pair a run's samples with a baseline's. Raises if they differ in a way that is not allowed.

    `new` maps the run's ids to digests. `left_out` says whether a sample of the baseline was left
    out of the run on purpose. `what` names the baseline in errors.
    """
    before = {tally.id: tally.digest for tally in old.tallies}
    absent = [tally for tally in old.tallies if tally.id not in new]
    pairing = Pairing(
        shared={name for name, digest in new.items() if before.get(name) == digest},
        added=[name for name in new if name not in before],
        edited=[name for name, digest in new.items() if before.get(name, digest) != digest],
        removed=[tally.id for tally in absent if not left_out(tally)],
        left_out=[tally.id for tally in absent if left_out(tally)],
    )
    if not ignore_changed and (pairing.edited or pairing.removed):
        changes = ((pairing.edited, "edited"), (pairing.removed, "removed"))
        details = [
            f"{count(len(ids), 'sample')} {how}: {list_some(ids)}" for ids, how in changes if ids
        ]
        if len(new) != len(before):
            details.append(f"samples.count was {len(before)} and is {len(new)}")
        raise GlyphgateError(
            f"the samples have changed since {what} ({'; '.join(details)}). "
            "Compare the rest with --ignore-changed, or accept a new baseline"
        )
    if old.limited and len(new) > len(before) and not ignore_changed:
        raise GlyphgateError(
            f"{what} was made with --limit, and holds only {len(before):,} samples for this run's "
            f"{len(new):,}. Accept a new one from the whole suite, or compare those few with "
            "--ignore-changed"
        )
    if not pairing.shared:
        raise GlyphgateError(f"this run shares no sample with {what}")
    return pairing
