"""Decode an output once, and show its frames to each observer whose observation is not cached."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic

from glyphgate.errors import GlyphgateError
from glyphgate.fields import Sampling
from glyphgate.files import digest
from glyphgate.observe.cache import Cache, Kind
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.output import Output

_VERSION = 2  # raise it when a file may give other pixels than before, or an answer other lines


class NotStillError(GlyphgateError):
    """A clip was given where only a still image can be scored."""


class Observer(ABC, Generic[Kind]):
    """Makes one kind of observation of one output."""

    kind: type[Kind]
    _known: Kind | None = None

    @property
    @abstractmethod
    def key(self) -> object:
        """All that its observation depends on, besides the media and the sampling."""

    @abstractmethod
    def see(self, clip: Clip, frame: Frame) -> None:
        """Every frame passes here, sampled or not."""

    @abstractmethod
    def finish(self) -> Kind:
        """The observation of the frames seen."""

    def recall(self, cache: Cache, content: str, sampling: Sampling | None) -> bool:
        self._cache, self._entry = cache, digest([_VERSION, content, sampling, self.key])
        self._known = cache.get(self._entry, self.kind)
        return self._known is not None

    def observation(self) -> Kind:
        """Asked for late, so that the frames of several outputs can share a batch."""
        if self._known is None:
            self._known = self.finish()
            self._cache.put(self._entry, self._known)
        return self._known


def observe(
    output: Output, sampling: Sampling | None, observers: Iterable[Observer[Any]], cache: Cache
) -> None:
    """With no `sampling`, the output must be a still image."""
    if missing := [one for one in observers if not one.recall(cache, output.content, sampling)]:
        clip = output.open()
        if sampling is None and len(clip.times) > 1:
            raise NotStillError(f"{clip.name} is a clip, not an image")
        for frame in clip.frames(sampling or "first"):
            for observer in missing:
                observer.see(clip, frame)
        output.check_unchanged()
