"""Note when in a clip each sampled frame is shown."""

from glyphgate.cache import Observation
from glyphgate.observe.observer import Observer
from glyphgate.outputs.clips import Clip, Frame


class Timing(Observation):
    """The instant of each sample of a clip, as a share of the clip from 0 to 1."""

    instants: list[float]


class TimingObserver(Observer[Timing]):
    """Takes the middle of a frame's time. A frame that is sampled again divides its time evenly."""

    kind = Timing
    key = ("timing", 1)

    def __init__(self) -> None:
        self._instants: list[float] = []

    def see(self, clip: Clip, frame: Frame) -> None:
        times = clip.times
        last_duration = times[-1] - times[-2] if len(times) > 1 else 1
        clip_end = times[-1] + last_duration
        start = times[frame.number]
        end = times[frame.number + 1] if frame.number + 1 < len(times) else clip_end
        for number in range(frame.samples):
            instant = start + (number + 0.5) / frame.samples * (end - start)
            self._instants.append((instant - times[0]) / ((clip_end - times[0]) or 1))

    def finish(self) -> Timing:
        return Timing(instants=self._instants)
