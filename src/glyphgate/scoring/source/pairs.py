"""Say which frame of the source each sampled frame of the output is compared with."""

from collections.abc import Collection
from typing import NamedTuple

from glyphgate.errors import GlyphgateError
from glyphgate.observe.observed import FrameText, Observed
from glyphgate.read.lines import Polygon
from glyphgate.scoring.source.zones import Size


class FramePair(NamedTuple):
    """The text of a frame of the output, and of the source's frame that it was made from."""

    source: FrameText
    output: FrameText
    sizes: tuple[Size | None, Size | None]  # of the two, if their pixels were seen
    unchanged: Collection[Polygon]  # the outlines of output lines that look the same in the source
    intact: Collection[Polygon]  # those of source lines that are untouched, but read otherwise
    erased: Collection[Polygon]  # those of source lines in whose place the output has no writing


def paired_frames(seen: Observed) -> list[FramePair]:
    """Pair each sampled frame of the output with the source's at the same share of its clip."""
    source = seen.source
    if source is None:
        raise GlyphgateError("its source has no reading; give that as source_reading")
    if (len(source) == 1) != (len(seen.frames) == 1):
        kinds = ("a picture", "a clip") if len(source) == 1 else ("a clip", "a picture")
        raise GlyphgateError("its source is {}, but its output is {}".format(*kinds))
    step = len(source) / len(seen.frames)
    sizes = seen.source_size, seen.size
    return [
        FramePair(
            source[int((n + 0.5) * step)],
            frame,
            sizes,
            seen.unchanged.get(frame.number, ()),
            seen.intact.get(frame.number, ()),
            seen.erased,
        )
        for n, frame in enumerate(seen.frames)
    ]
