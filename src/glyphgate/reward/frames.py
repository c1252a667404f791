"""Work out the parts of the text's reward over the sampled frames of a picture or a clip."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from math import prod
from statistics import fmean

from glyphgate.errors import RunError
from glyphgate.metrics.units import units
from glyphgate.reward.attempts import Attempts
from glyphgate.reward.jobs import Job
from glyphgate.reward.parts import TextParts, text_parts
from glyphgate.scoring.timed import Due, due_lines, untimely_lines

_OUT_OF_TIME = 0.5  # what is left of a frame's reward if it shows a line outside its time


def mean_parts(job: Job) -> tuple[float, TextParts]:
    """Return the mean over the frames of the text's reward, and that of each of its parts."""
    if any(line.polygon is None for frame in job.readings for line in frame.read):
        raise RunError("a reward needs a reader that says where each line is; choose another ocr")
    if job.sample.is_timed:
        parts = list(_timed_parts(job))
    else:
        parts = [_parts(job, index, job.sample.texts) for index in range(len(job.readings))]
    return fmean(map(prod, parts)), TextParts(*map(fmean, zip(*parts, strict=True)))


def _parts(job: Job, index: int, lines: list[str]) -> TextParts:
    frame = job.readings[index]
    return text_parts(Attempts(frame, lines), frame, job.pixels[frame.number], job.sample)


def _timed_parts(job: Job) -> Iterator[TextParts]:
    """Hold each frame to the lines that are due in it."""
    texts, instants = job.sample.texts, job.instants()
    untimely = untimely_lines(job.sample.lines, instants)

    def counted(lines: Iterable[str]) -> Counter[str]:
        return Counter(units(" ".join(lines)))

    @cache
    def judged(index: int, due: Due) -> TextParts:
        lines = [texts[line] for line in due]
        parts = _parts(job, index, lines)
        spare = counted(job.readings[index].texts) - counted(lines)
        if spare & counted(texts[line] for line in untimely[index]):
            return parts._replace(order=min(parts.order, _OUT_OF_TIME))
        return parts

    chosen = due_lines(job.sample.lines, instants, lambda *frame: 1 - prod(judged(*frame)))
    for index, due in enumerate(chosen):
        parts = judged(index, due)
        if due:
            yield parts
        elif parts.order < 1:  # a rightly blank pause is not counted, or a blank clip would earn
            yield parts._replace(letters=0)
