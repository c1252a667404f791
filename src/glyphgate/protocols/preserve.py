"""Text that should come through unchanged, as from an autoencoder, an upscaler or a codec."""

from statistics import fmean

from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.metric import Metric
from glyphgate.observe.observed import FrameText, Needs, Observed
from glyphgate.options.types import Sampling
from glyphgate.sample import Sample
from glyphgate.scoring.expected import Expected
from glyphgate.scoring.protocol import Protocol, Scored
from glyphgate.scoring.source.comparison import Comparison, with_replacements
from glyphgate.scoring.source.kept import (
    DOUBTED_WRITING,
    NO_PLACES,
    NO_TEXT,
    TEXT_KEPT,
    source_score,
    text_kept,
)
from glyphgate.scoring.source.pairs import paired_frames

_AN_EDIT = "an old and a new, which only --protocol edit looks at"


class Preserve(Protocol):
    """Our `text_kept`, and the `recon_ned` of OmniDoc-TokenBench."""

    name = "preserve"
    metrics = (TEXT_KEPT, Metric(name="recon_ned", tolerance=0.005))

    class Options(Protocol.Options):
        """Which frames of a clip are read."""

        frames: Sampling = 16

    options: Options

    def needs(self, sample: Sample) -> Needs:
        return Needs(frames=self.options.frames, with_source=True)

    def score(self, sample: Sample, seen: Observed) -> Scored:
        pairs = paired_frames(seen)
        comparisons = [Comparison(pair) for pair in pairs]
        compared = [comparison.compare() for comparison in comparisons]
        words = [each.words for each in compared]
        source = source_score(seen, comparisons, words)
        if not any(words):
            return Scored({}, source=source, left_out=NO_TEXT)
        expected = [
            Expected(
                with_replacements(comparison.source.text, [(span, "\n") for span in each.unsure]),
                comparison.judged_frame(each),
            )
            for comparison, each in zip(comparisons, compared, strict=True)
        ]
        with_text = [pair for pair, own in zip(pairs, words, strict=True) if own]
        counts = {
            "text_kept": text_kept(words),
            "recon_ned": (fmean(recon_ned(pair.source, pair.output) for pair in with_text), 1),
        }
        remarks = [] if all(comparison.zones for comparison in comparisons) else [NO_PLACES]
        unjudged = [_AN_EDIT] if sample.old or sample.new else []
        if any(map(Comparison.has_unjudged_writing, comparisons, compared)):
            unjudged.append(DOUBTED_WRITING)
        return Scored(counts, remarks=remarks, expected=expected, source=source, unjudged=unjudged)


def recon_ned(source: FrameText, output: FrameText) -> float:
    """Compare two whole readings, with nothing between their lines and nothing normalised."""
    return Levenshtein.normalized_similarity("".join(source.texts), "".join(output.texts))


PROTOCOL = Preserve
