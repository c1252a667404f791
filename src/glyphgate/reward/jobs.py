"""Take pictures and clips from their pixels to what the reader and CLIP make of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from glyphgate.evaluator.pictures import naming
from glyphgate.observe.embedding import EmbeddingObserver
from glyphgate.observe.models import Models
from glyphgate.observe.observed import FrameText, Needs
from glyphgate.observe.observer import Observer
from glyphgate.observe.text import TextObserver
from glyphgate.observe.timing import TimingObserver
from glyphgate.options.types import Sampling
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels
from glyphgate.outputs.output import Output
from glyphgate.reward.scene import scene_similarity
from glyphgate.sample import Sample


@dataclass
class Job:
    """One sample of a call, with its sampled frames decoded."""

    index: int
    sample: Sample
    content: str  # the output's digest
    sampling: Sampling
    clip: Clip
    frames: list[Frame]
    pixels: dict[int, Pixels]  # by the number of the frame
    # `observe_jobs` fills these in.
    readings: Sequence[FrameText] = ()
    scene: float = 1

    @classmethod
    def decode(cls, index: int, sample: Sample, output: Output, sampling: Sampling) -> Self:
        """Decode an output before it is read, so that a broken one is told from a failed reader."""
        clip = output.open()
        job = cls(index, sample, output.content, sampling, clip, [], {})
        for frame in clip.frames(sampling):
            if frame.samples:
                job.frames.append(frame)
                job.pixels[frame.number] = frame.pixels()
        output.check_unchanged()
        return job

    def instants(self) -> list[float]:
        """Return when each of the `readings` is shown, as a share of the clip."""
        timing = TimingObserver()
        for frame in self.frames:
            timing.see(self.clip, frame)
        return timing.finish().instants

    def show(self, observer: Observer[Any], models: Models) -> None:
        if not observer.recall(models.cache, self.content, self.sampling):
            for frame in self.frames:
                observer.see(self.clip, frame)


def in_batches(jobs: Iterable[Job], frames: int) -> Iterator[list[Job]]:
    """Group jobs so that the networks get full batches, and few frames are held at once."""
    batch: list[Job] = []
    for job in jobs:
        batch.append(job)
        if sum(len(each.frames) for each in batch) >= frames:
            yield batch
            batch = []
    if batch:
        yield batch


def observe_jobs(jobs: Sequence[Job], models: Models, with_scene: bool) -> None:
    """Read and embed the frames. All are queued before any is waited for."""
    started = []
    for job in jobs:
        text = TextObserver(models.ocr_for(job.sample.lang), Needs())
        embedding = EmbeddingObserver(models.embedder("clip")) if with_scene else None
        with naming(job.index):
            job.show(text, models)
            if embedding:
                job.show(embedding, models)
        started.append((job, text, embedding))
    for job, text, embedding in started:
        with naming(job.index):
            job.readings = text.observed().frames
            if embedding:
                job.scene = scene_similarity(embedding.observation(), job.sample, models)
