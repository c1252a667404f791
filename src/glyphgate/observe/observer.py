"""Decode an output once, and show its frames to each observer whose observation is not cached."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic

from glyphgate.cache import Cache, Kind
from glyphgate.errors import GlyphgateError
from glyphgate.files import digest
from glyphgate.options.types import Sampling
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.output import Output

_DECODING_VERSION = 2  # in cache keys; raise it when a file may give other pixels than before


class NotStillError(GlyphgateError):
    """A clip was given where only a still image can be scored."""


class Observer(ABC, Generic[Kind]):
    """Makes one kind of observation of one output."""

    kind: type[Kind]
    defers = False  # whether its frames may wait in a queue, to be batched with other outputs'
    _observation: Kind | None = None

    @property
    @abstractmethod
    def key(self) -> object:
        """Everything that the observation depends on, other than the output and the sampling."""

    @abstractmethod
    def see(self, clip: Clip, frame: Frame) -> None:
        """Take the next frame. This is called for every frame, whether or not it is sampled."""

    @abstractmethod
    def finish(self) -> Kind:
        """Build the observation from the frames that were seen."""

    def recall(self, cache: Cache, content: str, sampling: Sampling | None) -> bool:
        """Look the observation up in the cache, and return whether it was there."""
        self._cache = cache
        self._cache_key = digest([_DECODING_VERSION, content, sampling, self.key])
        self._observation = cache.get(self._cache_key, self.kind)
        return self._observation is not None

    def observation(self) -> Kind:
        """Return the observation. The first call finishes it, and puts it in the cache."""
        if self._observation is None:
            self._observation = self.finish()
            self._cache.put(self._cache_key, self._observation)
        return self._observation


def observe(
    output: Output, sampling: Sampling | None, observers: Iterable[Observer[Any]], cache: Cache
) -> None:
    """Decode an output and show its frames to the observers, unless all have a cached result.

    With no `sampling`, the output must be a still image.
    """
    missing = [
        observer for observer in observers if not observer.recall(cache, output.content, sampling)
    ]
    if not missing:
        return
    clip = output.open()
    if sampling is None and len(clip.times) > 1:
        raise NotStillError(f"{clip.name} is a clip, not an image")
    for frame in clip.frames(sampling or "first"):
        for observer in missing:
            observer.see(clip, frame)
    output.check_unchanged()
    for observer in missing:
        if not observer.defers:
            observer.observation()  # cached now, so an interrupt later in the batch loses nothing
