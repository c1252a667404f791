"""The core: it takes a sample and its pixels, and returns a score."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from glyphgate.cache import NoCache
from glyphgate.errors import GlyphgateError, RunError
from glyphgate.files import digest
from glyphgate.metrics.matching import spelling
from glyphgate.metrics.metric import values
from glyphgate.networks.batch_queue import Pending, Ready
from glyphgate.observe.embedding import EmbeddingObserver
from glyphgate.observe.models import Models
from glyphgate.observe.observed import FrameText, Needs, Observed
from glyphgate.observe.observer import NotStillError, Observer, observe
from glyphgate.observe.preview import PreviewObserver
from glyphgate.observe.text import TextObserver
from glyphgate.observe.timing import TimingObserver
from glyphgate.options.types import Sampling
from glyphgate.outputs.clips import sampled_frames
from glyphgate.outputs.output import (
    Output,
    from_file,
    naming_source,
    reference_of,
    source_of,
    tile_of,
)
from glyphgate.sample import Sample
from glyphgate.scoring.counting import count_similarities, count_text
from glyphgate.scoring.features import Features
from glyphgate.scoring.plan import Plan, make_plan
from glyphgate.scoring.readable import check_readable
from glyphgate.scoring.registry import every_protocol, takes_clips, takes_sources
from glyphgate.scoring.score import Media, Score
from glyphgate.scoring.score_cache import ScoreCache
from glyphgate.scoring.settings import ScoringSettings
from glyphgate.scoring.source.pixels import with_pixels
from glyphgate.scoring.timed import STILL_PICTURE

_ELSEWHERE = "Text is right, but not at its position; --positions ignore scores it wherever it is"
_EMPTY_READING = "The given reading is empty, and so scores zero"
_OTHER_LENGTH = (
    "The output has another number of frames than its source, so they are paired by time"
)


class Inputs(NamedTuple):
    """What a sample is scored on."""

    output: Output | None
    reading: Observed | None = None  # text that was read elsewhere, in place of the reader's
    reference: Output | None = None  # a real picture, in place of the one that the sample names
    source: Output | None = None  # likewise


class Measurement(NamedTuple):
    """A score, with the data that does not fit in its line of JSON."""

    score: Score
    features: Features  # for the distances between sets
    previews: Mapping[str, bytes] = {}  # the JPEGs that `score.previews` names


@dataclass
class _Started:
    """A sample whose frames were shown to the observers. Some may still wait for a batch."""

    scorer: "Scorer"
    plan: Plan
    sample: Sample
    needs: Needs
    output: Output | None
    reading: Observed | None
    reference: Output | None = None
    cache_key: str | None = None
    remarks: list[str] = field(default_factory=list)
    preview: PreviewObserver = field(default_factory=PreviewObserver)
    text: TextObserver | None = None
    timing: TimingObserver | None = None
    source: Output | None = None
    source_text: TextObserver | None = None
    source_preview: PreviewObserver | None = None
    embeddings: dict[str, EmbeddingObserver] = field(default_factory=dict)  # by family
    reference_embeddings: dict[str, EmbeddingObserver] = field(default_factory=dict)

    def result(self) -> Measurement:
        return self.scorer.finish(self)


class Scorer:
    """Scores samples under one protocol, with one set of models.

    `has_preview(name)` says whether the caller already has the preview of that name. If so, a
    cached score is returned without its preview.
    """

    def __init__(
        self,
        settings: ScoringSettings,
        models: Models,
        has_preview: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self.settings = settings
        self.models = models
        self.protocol = settings.make_protocol()
        self._has_preview = has_preview
        self._score_cache: ScoreCache | None = None

    def plan(self, samples: Sequence[Sample], needed: Collection[str] = ()) -> Plan:
        return make_plan(self.protocol, samples, self.settings, self.models, needed)

    def needs(self, sample: Sample) -> Needs:
        return self.protocol.needs(self.settings.as_scored(sample))

    def start(self, plan: Plan, sample: Sample, inputs: Inputs) -> Pending[Measurement]:
        """Decode a sample's output and start observing it. Call `result()` to get its measurement.

        Callers should go through `batch.score_batch`.
        """
        needs = self.needs(sample)
        output = inputs.output
        if output and sample.tile:
            output = tile_of(output, sample.tile)
        reading = inputs.reading and _sampled(inputs.reading, needs)
        started = _Started(self, plan, sample, needs, output, reading)
        if needs.with_source:
            started.source = inputs.source
        if not reading and "text" in plan.families:
            self._prepare_to_read(started)
        cached = self._cached(started)
        if cached:
            return Ready(cached)

        started.embeddings = self._embedding_observers(plan.embedded)
        observers: list[Observer[Any]] = [started.preview, *started.embeddings.values()]
        if started.text:
            observers.append(started.text)
        if started.text and needs.timed:
            started.timing = TimingObserver()
            observers.append(started.timing)
        if output:
            self._observe(output, needs.frames, observers)
        if plan.distances and not self.settings.references:
            started.reference = inputs.reference or reference_of(sample)
            started.reference_embeddings = self._embed_reference(plan, started.reference)
        if any(observer.defers for observer in observers):
            return started
        return Ready(self.finish(started))

    def finish(self, started: _Started) -> Measurement:
        """Wait for a sample's observations, and count them."""
        plan, sample, output = started.plan, started.sample, started.output
        score = Score.of(sample)
        score.output_digest = _output_digest(output, started.reading)
        self._count_text(score, started)

        embeddings = {
            family: observer.observation() for family, observer in started.embeddings.items()
        }
        score.devices |= {family: embedding.device for family, embedding in embeddings.items()}
        prompt = sample.prompt if self.settings.clip_text == "prompt" else sample.text
        count_similarities(score, plan, self.models, prompt, embeddings)
        score.metrics = values(plan.measured, score.counts)

        features = {family: embeddings[family].matrix for family in plan.distances}
        if started.reference:
            score.reference = started.reference.content
            features |= _reference_features(started.reference, started.reference_embeddings)
        if not output:
            return Measurement(score, features)

        score.output = str(output.path) if output.path else None
        score.media, picture = _media(output, started.preview, started.needs)
        previews = {score.media.preview: picture}
        if score.source and started.source and started.source_preview:
            media, picture = _media(started.source, started.source_preview, started.needs)
            score.source.media = media
            score.source.path = str(started.source.path) if started.source.path else None
            previews[media.preview] = picture
        if started.cache_key and self._score_cache:
            self._score_cache.put(started.cache_key, score)
        return Measurement(score, features, previews)

    def references(self, plan: Plan, outputs: Iterable[Output]) -> Features:
        """Embed real images or clips that belong to no one sample."""
        started = [(output, self._embed_reference(plan, output)) for output in outputs]
        features: Features = {}
        for output, observers in started:
            features |= _reference_features(output, observers)
        return features

    def _prepare_to_read(self, started: _Started) -> None:
        sample, needs = started.sample, started.needs
        started.remarks = check_readable(sample, self.models)
        reader = self.models.ocr_for(sample.lang)
        started.text = TextObserver(reader, needs, sample.size)
        for path in (needs.source, needs.mask):
            if path and not path.exists():
                raise GlyphgateError(f"it is scored against {path}, which does not exist")
        if needs.source:
            started.source_text = TextObserver(reader, needs, sample.size)
            self._observe(from_file(needs.source), needs.frames, [started.source_text])
        elif needs.with_source:
            started.source = started.source or source_of(sample)
            started.source_text = TextObserver(reader, needs, sample.size)
            started.source_preview = PreviewObserver()
            observers: list[Observer[Any]] = [started.source_text, started.source_preview]
            with naming_source():
                observe(started.source, needs.frames, observers, self.models.cache)

    def _cached(self, started: _Started) -> Measurement | None:
        """Look a score up in the cache, and note its key in case it is not there."""
        plan, needs, output = started.plan, started.needs, started.output
        if not (output and started.text):
            return None
        if started.source_text or needs.mask:  # a cached score does not cover these files
            return None
        if isinstance(self.models.cache, NoCache):
            return None
        if not self._score_cache or self._score_cache.plan is not plan:
            self._score_cache = ScoreCache(plan, self.protocol, self.models.cache)
        device, runtime, _ = self.models.ocr_for(started.sample.lang).backend
        key = self._score_cache.key(started.sample, f"{output.content} {device} {runtime}")
        started.cache_key = key
        score = self._score_cache.get(key) if key else None
        if not (score and score.media):
            return None
        score.output = str(output.path) if output.path else None
        if self._has_preview(score.media.preview):
            return Measurement(score, {})
        if started.preview.recall(self.models.cache, output.content, needs.frames):
            return Measurement(score, {}, {score.media.preview: started.preview.observation().blob})
        return None

    def _embedding_observers(self, families: Sequence[str]) -> dict[str, EmbeddingObserver]:
        return {family: EmbeddingObserver(self.models.embedder(family)) for family in families}

    def _embed_reference(self, plan: Plan, reference: Output) -> dict[str, EmbeddingObserver]:
        """Start embedding a reference. A clip is sampled at the same instants as the outputs."""
        observers = self._embedding_observers(plan.distances)
        sampling: Any = plan.signature.get("frames")
        try:
            self._observe(reference, sampling, list(observers.values()))
        except RunError:
            raise
        except GlyphgateError as error:
            raise GlyphgateError(f"the reference cannot be embedded: {error}") from error
        return observers

    def _observe(
        self, output: Output, sampling: Sampling | None, observers: list[Observer[Any]]
    ) -> None:
        try:
            observe(output, sampling, observers, self.models.cache)
        except NotStillError as error:
            raise GlyphgateError(f"{error}; {_advice_for_clips()}") from error

    def _count_text(self, score: Score, started: _Started) -> None:
        seen = started.reading
        if started.text:
            score.devices["text"] = started.text.observation().device
            score.execution = started.text.observation().execution or None
            seen = started.text.observed()
        if not seen:
            return
        if started.source_text:
            seen = replace(seen, source=started.source_text.observed().frames)
        if started.output and started.source and started.source_preview:
            seen = replace(
                seen,
                size=started.preview.observation().size,
                source_size=started.source_preview.observation().size,
            )
            seen = with_pixels(
                seen, started.output, started.source, started.needs, self.models, started.sample
            )
        if started.timing:
            if started.preview.observation().length == 1:
                raise GlyphgateError(STILL_PICTURE)
            seen = replace(seen, instants=tuple(started.timing.observation().instants))
        sample = self.settings.as_scored(started.sample)
        count_text(score, started.plan, self.protocol, sample, seen)
        score.remarks += started.remarks
        source = started.source_preview
        if source and source.observation().length != started.preview.observation().length:
            score.remarks.append(_OTHER_LENGTH)
        if started.text and started.needs.regions and self._is_elsewhere(score, started):
            score.remarks.append(_ELSEWHERE)
        if started.reading and sample.text.strip():
            read_something = any(any(frame.texts) for frame in started.reading.frames)
            if not read_something:
                score.remarks.append(_EMPTY_READING)

    def _is_elsewhere(self, score: Score, started: _Started) -> bool:
        """Whether a line that is never right at its position is read elsewhere in the picture."""
        wrong = [line for line in score.lines if not any(frame.right for frame in line.frames)]
        if not (wrong and started.output):
            return False
        whole = TextObserver(self.models.ocr_for(started.sample.lang), Needs())
        self._observe(started.output, "middle", [whole])
        anywhere = whole.observed().text
        for line in wrong:
            at_its_position = line.frames[len(line.frames) // 2].reading
            if spelling(anywhere, line.text) == 100 and spelling(at_its_position, line.text) != 100:
                return True
        return False


def _output_digest(output: Output | None, reading: Observed | None) -> str | None:
    """Return a digest of the output. If no media is opened, the given reading stands in for it."""
    if output:
        return output.content[:12]
    if reading:
        return digest([frame.texts for frame in reading.frames])[:12]
    return None


def _reference_features(reference: Output, observers: dict[str, EmbeddingObserver]) -> Features:
    return {
        f"{family}:{reference.content}": observer.observation().matrix
        for family, observer in observers.items()
    }


def _advice_for_clips() -> str:
    protocols = (protocol for protocol in every_protocol() if not takes_sources(protocol))
    names = (protocol.name for protocol in protocols if takes_clips(protocol))
    return f"use --protocol {' or '.join(names)}"


def _sampled(reading: Observed, needs: Needs) -> Observed:
    """Pick the same frames from a reading made elsewhere as would be picked from the clip."""
    length = len(reading.frames)
    if needs.frames is None and length > 1:
        raise GlyphgateError(f"its reading has frames, as a clip's does; {_advice_for_clips()}")
    if needs.timed and length == 1:
        raise GlyphgateError(STILL_PICTURE)

    def picked(frames: tuple[FrameText, ...]) -> tuple[FrameText, ...]:
        return tuple(frames[n] for n in sampled_frames(range(len(frames)), needs.frames or "first"))

    frames = picked(reading.frames)
    instants = tuple((frame.number + 0.5) / length for frame in frames if needs.timed)
    source = reading.source and picked(reading.source)
    return replace(reading, frames=frames, source=source, instants=instants)


def _media(output: Output, observer: PreviewObserver, needs: Needs) -> tuple[Media, bytes]:
    """Describe a picture or a clip, and return its preview too."""
    preview = observer.observation()
    media = Media(
        size=preview.size,
        length=preview.length,
        motion=preview.motion,
        frozen=preview.frozen,
        preview=f"{digest([output.content, needs.frames, observer.key])}.jpg",
        strip=preview.strip,
    )
    return media, preview.blob
