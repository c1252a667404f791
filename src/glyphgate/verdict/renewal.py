"""What may replace a baseline. Later runs would pass against one that has lost a part."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from glyphgate.errors import GlyphgateError, count, some
from glyphgate.files import short
from glyphgate.scoring.signature import FAMILIES, Signature
from glyphgate.scoring.tally import Tally
from glyphgate.verdict.baseline import Baseline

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
        old = Baseline.outline(path)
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
