"""Count `text_kept`, which the protocols for sources share."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from glyphgate.metrics.diagnosis import LETTER_HEIGHTS, band
from glyphgate.metrics.metric import percentage
from glyphgate.observe.observed import Observed
from glyphgate.scoring.score import SourceFrame, SourceScore, SourceWord
from glyphgate.scoring.source.comparison import Comparison
from glyphgate.scoring.source.pairs import paired_frames

TEXT_KEPT = percentage(
    "text_kept", essential=True, unmeasured="no source has text that should be kept"
)
NO_PLACES = "The reader gives no positions, so text counts as kept wherever it is"
NO_TEXT = "no text in the source that the reader is sure of"
DOUBTED_WRITING = "writing in the source that was not judged, as the reader is unsure of it"


def text_kept(frames: Sequence[Sequence[SourceWord]]) -> tuple[float, float]:
    """Return the count for one sample: the mean share of kept words, over frames that have any."""
    shares = [fmean(word.kept for word in words) for words in frames if words]
    return (fmean(shares), 1) if shares else (0, 0)


def source_score(
    seen: Observed, comparisons: Sequence[Comparison], words: Sequence[Sequence[SourceWord]]
) -> SourceScore:
    """Record what was read in each frame of the source, and which of its words were lost."""
    frames = {}
    by_height = defaultdict[str, list[float]](lambda: [0, 0])  # kept, and all
    for (source, output, *_), comparison, own in zip(
        paired_frames(seen), comparisons, words, strict=True
    ):
        frames[output.number] = SourceFrame(
            number=source.number,
            output_frame=output.number,
            reading=comparison.source.text,
            lost=[word for word in own if not word.kept],
        )
        heights = seen.source_heights.get(source.number, ()) if comparison.zones else ()
        for word in own if heights else ():
            (line,) = comparison.places_of([word.span])
            counts = by_height[band(heights[line], LETTER_HEIGHTS)]
            counts[0] += word.kept / len(words)
            counts[1] += 1 / len(words)
    sums = {label: (kept, total) for label, (kept, total) in by_height.items()}
    return SourceScore(frames=list(frames.values()), heights=sums)
