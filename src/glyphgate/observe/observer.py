"""Decode an output once, and show its frames to each watcher whose observation is not cached."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from glyphgate.errors import GlyphgateError
from glyphgate.files import digest
from glyphgate.observe.cache import Cache, Observation
from glyphgate.outputs.clips import Clip, Frame, open_clip
from glyphgate.suite.settings import Sampling


class Watcher(Protocol):
    @property
    def key(self) -> object:
        """All that its observation depends on, besides the media and the sampling."""

    def see(self, clip: Clip, frame: Frame) -> None: ...

    def finish(self) -> Observation: ...


def observe(
    path: Path,
    content: str,
    sampling: Sampling | None,
    watchers: Mapping[str, Watcher],
    cache: Cache,
) -> dict[str, Observation]:
    """`content` is the file's digest. With no `sampling`, the file must be a still image."""
    keys = {name: digest([content, sampling, watcher.key]) for name, watcher in watchers.items()}
    found = {name: known for name, key in keys.items() if (known := cache.get(key))}
    if missing := [name for name in watchers if name not in found]:
        clip = open_clip(path)
        if sampling is None and len(clip.times) > 1:
            raise GlyphgateError(f"{path} is a clip, not an image; use --protocol text-animator")
        for frame in clip.frames(sampling or "first"):
            for name in missing:
                watchers[name].see(clip, frame)
        for name in missing:
            found[name] = watchers[name].finish()
            cache.put(keys[name], found[name])
    return found
