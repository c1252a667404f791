"""What may replace a baseline. Later runs would pass against one that has lost a part."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from glyphgate.errors import GlyphgateError, count, some
from glyphgate.files import short
from glyphgate.scoring.signature import FAMILIES, Signature
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline


def check_renewal(
    path: Path, ids: Collection[str], signature: Signature, left_out: Callable[[Tally], bool]
) -> None:
    """Refuse a run of `ids` as the baseline at `path`, if it is only a part of what is there.

    `left_out` tells the samples that the run could have scored, and was told not to.
    """
    _check_is_a_baseline(path)
    old = None
    with suppress(GlyphgateError):  # one that is absent or damaged holds nothing to lose
        old = Baseline.outline(path)
    if old is None:
        return
    lacking = ""
    if samples := [tally.id for tally in old.tallies if tally.id not in ids and left_out(tally)]:
        lacking = f"{count(len(samples), 'sample')} ({some(samples, 3)})"
    elif families := [one for one in FAMILIES if one in old.signature and one not in signature]:
        lacking = f"the {some(families)} metrics"
    if lacking:
        raise GlyphgateError(
            f"this run leaves out {lacking} that the baseline {short(path)} holds, so it does not "
            "replace it. Run the whole suite; or, if a smaller baseline is meant, delete the file"
        )


def _check_is_a_baseline(path: Path) -> None:
    """A slip in `--baseline` must not cost the user a file. A damaged baseline may be replaced."""
    if path.is_dir():
        raise GlyphgateError(f"{path} is a folder; name the baseline's file")
    if path.exists():
        with path.open("rb") as stream:
            start = stream.read(4096)
        if start.strip() and b'"glyphgate":"baseline"' not in b"".join(start.split()):
            raise GlyphgateError(f"{path} is not a glyphgate baseline, so it is not overwritten")
