"""Embed frames and texts through the cache. torch is imported only when something is missing."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glyphgate.devices import check_device, torch_device, why_not_torch
from glyphgate.errors import fatal
from glyphgate.files import digest
from glyphgate.observe.batches import Batches
from glyphgate.observe.cache import Cache, Observation
from glyphgate.observe.embedders.models import Model
from glyphgate.observe.observer import Observer
from glyphgate.observe.settings import Observing
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.outputs.grounds import on_opposite_ground

if TYPE_CHECKING:
    from glyphgate.observe.embedders.runner import Runner

Rows = NDArray[np.float32]


class Embedding(Observation):
    """A row of features for each sampled frame, or one for a text."""

    rows: int
    device: str = ""
    cut: bool = False  # whether a text was too long for the network

    @property
    def matrix(self) -> Rows:
        return np.frombuffer(self.blob, np.float32).reshape(self.rows, -1)


class Embedder:
    """One network, loaded on first use. Without `threads`, torch keeps the number that it has."""

    def __init__(self, model: Model, settings: Observing, threads: int | None) -> None:
        self.model = model
        self._settings, self._threads = settings, threads
        self.batches = Batches[object, Rows](
            lambda given: list(self.runner.images(given)), settings.batch
        )

    @cached_property
    def _device(self) -> str:
        return torch_device(self._settings.device)

    @property
    def key(self) -> object:
        """In the cache. Last digits differ between devices, and on a GPU between batch sizes."""
        kind = self._device.partition(":")[0]
        return [self.model.signature, kind, kind != "cpu" and self._settings.batch]

    @cached_property
    def runner(self) -> "Runner":
        settings, name = self._settings, self.model.architecture
        with fatal(f"cannot load {name} from {self.model.file}"):
            from glyphgate.observe.embedders.runner import Runner

            runner = Runner(self.model, self._device, self._threads, settings.batch)
        check_device(settings.device, runner.device, name, why_not_torch(settings.device))
        return runner

    def text(self, text: str, cache: Cache) -> Embedding:
        mode = self._settings.clip_truncation
        key = digest(["text embedding", self.key, mode, text])
        if not (found := cache.get(key, Embedding)):
            rows, cut = self.runner.text(text, keep_end=mode == "keep-end")
            cache.put(key, found := Embedding(rows=1, cut=cut, blob=rows.tobytes()))
        return found


class EmbeddingObserver(Observer[Embedding]):
    """Observes one row for each sampling instant."""

    kind = Embedding

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._rows: list[Callable[[], Rows]] = []

    @property
    def key(self) -> object:
        return ["embedding", self._embedder.key]

    def see(self, clip: Clip, frame: Frame) -> None:
        if frame.samples:
            prepared = self._embedder.runner.network.prepare(on_opposite_ground(frame.picture()))
            self._rows += [self._embedder.batches.add(prepared)] * frame.samples

    def finish(self) -> Embedding:
        rows = np.stack([row() for row in self._rows])
        return Embedding(rows=len(rows), device=self._embedder.runner.device, blob=rows.tobytes())
