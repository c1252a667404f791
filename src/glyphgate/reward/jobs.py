"""Take pictures and clips from their pixels to what the reader and CLIP make of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from glyphgate.evaluator.pictures import naming
from glyphgate.observe.models import Models
from glyphgate.observe.observed import FrameText, Needs
from glyphgate.observe.text import TextObserver
from glyphgate.observe.timing import TimingObserver
from glyphgate.options.types import Sampling
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.images import Pixels
from glyphgate.outputs.output import Output
from glyphgate.reward.scene import scene_similarity, without_writing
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
    # `read_jobs` and `judge_scenes` fill these in.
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


def read_jobs(jobs: Sequence[Job], models: Models) -> None:
    """Read the frames. All are queued before any is waited for."""
    observers = [TextObserver(models.ocr_for(job.sample.lang), Needs()) for job in jobs]
    for job, observer in zip(jobs, observers, strict=True):
        with naming(job.index):
            if not observer.recall(models.cache, job.content, job.sampling):
                for frame in job.frames:
                    observer.see(job.clip, frame)
    for job, observer in zip(jobs, observers, strict=True):
        with naming(job.index):
            job.readings = observer.observed().frames


def judge_scenes(jobs: Sequence[Job], models: Models) -> None:
    """Embed the frames of jobs that have been read, and compare them with their prompts."""
    queue = models.embedder("clip").queue
    queued = [
        [queue(without_writing(job.pixels[frame.number], frame)) for frame in job.readings]
        for job in jobs
    ]
    for job, frames in zip(jobs, queued, strict=True):
        with naming(job.index):
            job.scene = scene_similarity([frame.result() for frame in frames], job.sample, models)
