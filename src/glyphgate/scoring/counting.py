"""Fill in a score from what was observed."""

from collections.abc import Mapping

from glyphgate.embed.embedder import Embedding
from glyphgate.metrics.characters import plain_spaces
from glyphgate.metrics.common import LEGIBILITY
from glyphgate.metrics.features import cosines
from glyphgate.observe.models import Models
from glyphgate.observe.observed import Observed
from glyphgate.sample import Sample
from glyphgate.scoring.aligned import align_expected, align_sample, record_misses, record_words
from glyphgate.scoring.common_counts import common_counts, doubtful
from glyphgate.scoring.layout import corners
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.score import Score


def count_text(
    score: Score, plan: Plan, protocol: Protocol, sample: Sample, seen: Observed
) -> None:
    """Count the protocol's metrics and the common ones, and note what was read where."""
    # The protocol's rules apply to the answer exactly as the reader gave it, so it counts first.
    scored = protocol.score(sample, seen)
    needs = protocol.needs(sample)
    seen = seen.without(needs.instruction)
    score.source = scored.source
    if scored.left_out:
        score.left_out = scored.left_out
        names = (name for name, metric in plan.measured.items() if metric.family == "text")
        score.counts |= dict.fromkeys(names, (0, 0))
        return
    if scored.expected:
        score.text, frames = align_expected(sample, scored.expected)
    else:
        frames = align_sample(sample, seen.frames)
    score.counts |= common_counts(frames, LEGIBILITY.name in plan.measured) | scored.counts
    score.reading = plain_spaces(seen.text) if scored.reading is None else scored.reading
    record_words(score, frames, is_clip=needs.frames is not None)
    record_misses(score, frames)
    score.unjudged = list(scored.unjudged)
    score.lines = list(scored.lines)
    score.remarks = list(scored.remarks)
    for unlisted in sorted({name for frame in frames for name in frame.junk.unlisted}):
        score.remarks.append(
            f"There is no word list for {unlisted}, so unasked text in it counts as gibberish "
            "only if the reader is unsure of it"
        )

    middle = seen.frames[len(seen.frames) // 2]
    if not scored.lines:
        located = [line for line in middle.lines or () if line.polygon]
        score.detections = [(line.text, corners(line.polygon or ())) for line in located]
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
