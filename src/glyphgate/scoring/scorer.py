"""The core: it takes a sample and its pixels, and returns a score."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from glyphgate.errors import GlyphgateError
from glyphgate.fields import Sampling
from glyphgate.files import digest
from glyphgate.metrics.characters import plain_spaces
from glyphgate.metrics.common import LEGIBILITY
from glyphgate.metrics.features import cosines
from glyphgate.metrics.metric import values
from glyphgate.metrics.units import spelling
from glyphgate.observe.cache import NoCache
from glyphgate.observe.embedding import Embedding, EmbeddingObserver
from glyphgate.observe.models import Models
from glyphgate.observe.observed import Instruction, Needs, Observed, Polygon
from glyphgate.observe.observer import NotStillError, Observer, observe
from glyphgate.observe.preview import Preview, PreviewObserver
from glyphgate.observe.text import TextObserver
from glyphgate.outputs.clips import picks_of
from glyphgate.outputs.output import Output, from_file, tile_of
from glyphgate.sample import Sample
from glyphgate.scoring.common_counts import Matched, common_counts, doubtful
from glyphgate.scoring.features import Features
from glyphgate.scoring.plan import Plan, make_plan
from glyphgate.scoring.readable import check_readable
from glyphgate.scoring.registry import every_protocol, takes_clips
from glyphgate.scoring.remembered import Remembered
from glyphgate.scoring.score import Corners, LineScore, Media, Score
from glyphgate.scoring.settings import Scoring

_ELSEWHERE = "Text is right, but not at its position; --positions ignore scores it wherever it is"


class Measurement(NamedTuple):
    """A score, and what does not fit in its line of JSON."""

    score: Score
    features: Features  # for the distances between sets
    preview: bytes = b""  # the JPEG that `score.media.preview` names


class Scorer:
    """Scores samples under one protocol, with one set of models.

    `kept` tells the previews, by name, that the caller has already and need not be given again.
    """

    def __init__(
        self, settings: Scoring, models: Models, kept: Callable[[str], bool] = lambda _: False
    ) -> None:
        self.settings, self.models, self.protocol = settings, models, settings.make_protocol()
        self._kept = kept
        self._remembered: Remembered | None = None

    def plan(self, samples: Sequence[Sample], needed: Collection[str] = ()) -> Plan:
        return make_plan(self.protocol, samples, self.settings, self.models, needed)

    def needs(self, sample: Sample) -> Needs:
        return self.protocol.needs(self.settings.as_scored(sample))

    def start(
        self, plan: Plan, sample: Sample, output: Output | None, given: Observed | None = None
    ) -> Callable[[], Measurement]:
        """Look at an output, and return the way to its score. `given` is text read elsewhere.

        The frames of outputs that are started together share batches.
        """
        needs, preview, text = self.needs(sample), PreviewObserver(), None
        remarks, source = [], None
        output = tile_of(output, sample.tile) if output and sample.tile else output
        if given:
            given = _sampled(given, needs.frames)
        elif "text" in plan.families:
            remarks = check_readable(sample, self.models)
            text = TextObserver(ocr := self.models.ocr_for(sample.lang), needs, sample.size)
            for path in filter(None, (needs.source, needs.mask)):
                if not path.exists():
                    raise GlyphgateError(f"it is scored against {path}, which does not exist")
            if needs.source:
                source = TextObserver(ocr, needs, sample.size)
                self._observe(from_file(needs.source), needs.frames, [source])
        key = self._key(plan, sample, output, needs) if output and text and not source else None
        if key and output and (known := self._recalled(key, output, needs)):
            return lambda: known
        embeddings = self._embedding(plan.embedded)
        if output:
            self._observe(
                output, needs.frames, [preview, *filter(None, [text]), *embeddings.values()]
            )

        def finish() -> Measurement:
            score = Score.of(sample)
            if text:
                score.devices["text"] = text.observation().device
                score.execution = text.observation().execution or None
            if seen := text.observed() if text else given:
                seen = replace(seen, source=source.observed().frames) if source else seen
                self._count_text(
                    score, plan, self.settings.as_scored(sample), seen, needs.instruction
                )
                score.remarks += remarks
            if text and output and needs.regions and self._is_elsewhere(score, sample, output):
                score.remarks.append(_ELSEWHERE)
            found = {family: one.observation() for family, one in embeddings.items()}
            score.devices |= {family: embedding.device for family, embedding in found.items()}
            self._count_similarities(score, plan, sample, found)
            score.metrics = values(plan.measured, score.counts)
            features = {family: found[family].matrix for family in plan.distances}
            if not output:
                return Measurement(score, features)
            score.output = str(output.path) if output.path else None
            score.media = _media(
                preview.observation(), digest([output.content, needs.frames, preview.key])
            )
            if key and self._remembered:
                self._remembered.put(key, score)
            return Measurement(score, features, preview.observation().blob)

        return finish

    def start_reference(self, plan: Plan, output: Output) -> Callable[[], Features]:
        """The same for a real image or clip, which is sampled as the outputs are."""
        observers = self._embed(plan, plan.distances, output)
        return lambda: {
            f"{k}:{output.content}": v.observation().matrix for k, v in observers.items()
        }

    def references(self, plan: Plan, outputs: Iterable[Output]) -> Features:
        """The features of many such."""
        found: Features = {}
        started = (self.start_reference(plan, output) for output in outputs)
        while batch := list(islice(started, self.settings.batch)):
            for features in batch:
                found |= features()
        return found

    def embed_ahead(
        self, plan: Plan, outputs: Iterable[Callable[[], Output]], families: list[str]
    ) -> None:
        """Fill the cache in batches, for a caller that will score these one at a time."""
        started: list[EmbeddingObserver] = []
        for output in outputs:
            with suppress(GlyphgateError):  # each will meet its own error when its turn comes
                started += self._embed(plan, families, output()).values()
        for observer in started:
            with suppress(GlyphgateError):
                observer.observation()

    def _key(self, plan: Plan, sample: Sample, output: Output, needs: Needs) -> str | None:
        if needs.mask or isinstance(self.models.cache, NoCache):
            return None
        if not self._remembered or self._remembered.plan is not plan:
            self._remembered = Remembered(plan, self.protocol, self.models.cache)
        device, runtime, _ = self.models.ocr_for(sample.lang).route
        return self._remembered.key(sample, f"{output.content} {device} {runtime}")

    def _recalled(self, key: str, output: Output, needs: Needs) -> Measurement | None:
        if not (score := self._remembered and self._remembered.get(key)) or not score.media:
            return None
        score.output = str(output.path) if output.path else None
        if self._kept(score.media.preview):
            return Measurement(score, {})
        if (preview := PreviewObserver()).recall(self.models.cache, output.content, needs.frames):
            return Measurement(score, {}, preview.observation().blob)
        return None

    def _embed(
        self, plan: Plan, families: list[str], output: Output
    ) -> dict[str, EmbeddingObserver]:
        embeddings = self._embedding(families)
        sampling: Any = plan.signature.get("frames")
        self._observe(output, sampling, list(embeddings.values()))
        return embeddings

    def _embedding(self, families: Sequence[str]) -> dict[str, EmbeddingObserver]:
        return {family: EmbeddingObserver(self.models.embedder(family)) for family in families}

    def _observe(
        self, output: Output, sampling: Sampling | None, observers: list[Observer[Any]]
    ) -> None:
        try:
            observe(output, sampling, observers, self.models.cache)
        except NotStillError as error:
            raise GlyphgateError(f"{error}; {_for_clips()}") from error

    def _count_text(
        self, score: Score, plan: Plan, sample: Sample, seen: Observed, told: Instruction
    ) -> None:
        scored = self.protocol.score(sample, seen)  # its rules take the answer as it was given
        seen = seen.without(told)
        matched, doubts = Matched.of(sample, seen), LEGIBILITY.name in plan.measured
        score.counts |= common_counts(sample, seen, doubts, matched) | scored.counts
        score.reading = plain_spaces(seen.text) if scored.reading is None else scored.reading
        matched.diagnose(score)
        score.lines, score.remarks = list(scored.lines), list(scored.remarks)
        middle = seen.frames[len(seen.frames) // 2]
        if not scored.lines:
            found = (line for line in middle.lines or ())
            score.detections = [
                (line.text, _corners(line.polygon)) for line in found if line.polygon
            ]
        score.unread = [_corners(line.polygon) for line in middle.unread if line.polygon]
        score.doubtful = [(line.text, places) for line in middle.read if (places := doubtful(line))]

    def _is_elsewhere(self, score: Score, sample: Sample, output: Output) -> bool:
        """Where a line is never right at its position, the middle frame is read whole."""
        if not (wrong := [one for one in score.lines if not any(f.right for f in one.frames)]):
            return False
        whole = TextObserver(self.models.ocr_for(sample.lang), Needs())
        self._observe(output, "middle", [whole])
        text = whole.observed().text

        def misplaced(line: LineScore) -> bool:
            there = line.frames[len(line.frames) // 2].reading
            return spelling(text, line.text) == 100 != spelling(there, line.text)

        return any(map(misplaced, wrong))

    def _count_similarities(
        self, score: Score, plan: Plan, sample: Sample, found: dict[str, Embedding]
    ) -> None:
        for name, metric in plan.measured.items():
            if metric.against == "prompt":
                score.counts[name] = (0, 0)
                if words := sample.prompt if self.settings.clip_text == "prompt" else sample.text:
                    text = self.models.embedder(metric.family).text(words, self.models.cache)
                    alike = cosines(found[metric.family].matrix, text.matrix)
                    score.counts[name], score.prompt_cut = (float(alike.mean()), 1), text.cut
            elif metric.against == "next frame" and len(rows := found[metric.family].matrix) > 1:
                score.counts[name] = (float(cosines(rows[:-1], rows[1:]).mean()), 1)


def _for_clips() -> str:
    names = (protocol.name for protocol in every_protocol() if takes_clips(protocol))
    return f"use --protocol {' or '.join(names)}"


def _sampled(given: Observed, sampling: Sampling | None) -> Observed:
    """Text that was read elsewhere in every frame is sampled as the clip would have been."""
    if sampling is None and len(given.frames) > 1:
        raise GlyphgateError(f"its reading has frames, as a clip's does; {_for_clips()}")
    picks = picks_of(range(len(given.frames)), sampling or "first")
    return replace(given, frames=tuple(given.frames[number] for number in picks))


def _corners(polygon: Polygon) -> Corners:
    return [(int(x), int(y)) for x, y in polygon]


def _media(preview: Preview, name: str) -> Media:
    return Media(
        size=preview.size,
        length=preview.length,
        motion=preview.motion,
        frozen=preview.frozen,
        preview=f"{name}.jpg",
        strip=preview.strip,
    )
