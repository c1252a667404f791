"""Fill in a score from what was observed."""

from collections.abc import Mapping

from glyphgate.embed.embedder import Embedding
from glyphgate.metrics.characters import plain_spaces
from glyphgate.metrics.common import LEGIBILITY
from glyphgate.metrics.features import cosines
from glyphgate.observe.models import Models
from glyphgate.observe.observed import Observed
from glyphgate.read.lines import Polygon
from glyphgate.sample import Sample
from glyphgate.scoring.common_counts import TargetMatches, common_counts, doubtful
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.score import Corners, Score


def count_text(
    score: Score, plan: Plan, protocol: Protocol, sample: Sample, seen: Observed
) -> None:
    """Count the protocol's metrics and the common ones, and note what was read where."""
    # The protocol's rules apply to the answer exactly as the reader gave it, so it counts first.
    scored = protocol.score(sample, seen)
    seen = seen.without(protocol.needs(sample).instruction)
    matched = TargetMatches.of(sample, seen)
    with_legibility = LEGIBILITY.name in plan.measured
    score.counts |= common_counts(sample, seen, with_legibility, matched) | scored.counts
    score.reading = plain_spaces(seen.text) if scored.reading is None else scored.reading
    matched.diagnose(score)
    score.lines = list(scored.lines)
    score.remarks = list(scored.remarks)

    middle = seen.frames[len(seen.frames) // 2]
    if not scored.lines:
        located = [line for line in middle.lines or () if line.polygon]
        score.detections = [(line.text, _corners(line.polygon or ())) for line in located]
    score.unread = [_corners(line.polygon) for line in middle.unread if line.polygon]
    doubts = [(line.text, doubtful(line)) for line in middle.read]
    score.doubtful = [(text, places) for text, places in doubts if places]


def count_similarities(
    score: Score, plan: Plan, models: Models, prompt: str | None, frames: Mapping[str, Embedding]
) -> None:
    """Count how similar the frames are to the prompt and to each other.

    `frames` holds the frames' embeddings, by family.
    """
    for name, metric in plan.measured.items():
        if metric.against == "prompt" and not prompt:
            score.counts[name] = (0, 0)
        elif metric.against == "prompt" and prompt:
            text = models.embedder(metric.family).text(prompt, models.cache)
            similarity = cosines(frames[metric.family].matrix, text.matrix).mean()
            score.counts[name] = (float(similarity), 1)
            score.prompt_cut = text.cut
        elif metric.against == "next frame":
            rows = frames[metric.family].matrix
            if len(rows) > 1:
                score.counts[name] = (float(cosines(rows[:-1], rows[1:]).mean()), 1)


def _corners(polygon: Polygon) -> Corners:
    return [(int(x), int(y)) for x, y in polygon]
