"""Embed frames and texts, and cache the results. The network is loaded only on a cache miss."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glyphgate.cache import Cache, Observation
from glyphgate.devices import check_device, torch_device, why_not_torch
from glyphgate.embed.weights import Model
from glyphgate.errors import fatal
from glyphgate.files import digest
from glyphgate.networks.batch_queue import BatchQueue, Pending
from glyphgate.options.validation import ModelSettings
from glyphgate.outputs.images import Pixels

if TYPE_CHECKING:
    from glyphgate.embed.runner import Runner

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
    """One network, loaded on first use. If `threads` is None, torch's thread count is unchanged."""

    def __init__(self, model: Model, settings: ModelSettings, threads: int | None) -> None:
        self.model = model
        self._settings = settings
        self._threads = threads
        self._queue = BatchQueue(self._embed_batch, settings.batch)

    @cached_property
    def _device(self) -> str:
        return torch_device(self._settings.device)

    @property
    def key(self) -> object:
        """The embedder's part of a cache key.

        An embedding's last digits differ between devices, and on a GPU between batch sizes.
        """
        kind = self._device.partition(":")[0]
        batch = False if kind == "cpu" else self._settings.batch
        return [self.model.signature, kind, batch]

    @cached_property
    def runner(self) -> "Runner":
        settings = self._settings
        name = self.model.architecture
        with fatal(f"cannot load {name} from {self.model.file}"):
            from glyphgate.embed.runner import Runner

            runner = Runner(self.model, self._device, self._threads, settings.batch)
        check_device(settings.device, runner.device, name, why_not_torch(settings.device))
        return runner

    def queue(self, frame: Pixels) -> Pending[Rows]:
        """Queue a frame. Call `result()` on the returned object to get its row of features."""
        return self._queue.add(self.runner.network.prepare(frame))

    def _embed_batch(self, prepared: list[object]) -> list[Rows]:
        return list(self.runner.images(prepared))

    def text(self, text: str, cache: Cache) -> Embedding:
        mode = self._settings.clip_truncation
        key = digest(["text embedding", self.key, mode, text])
        embedding = cache.get(key, Embedding)
        if embedding is None:
            rows, cut = self.runner.text(text, keep_end=mode == "keep-end")
            embedding = Embedding(rows=1, cut=cut, blob=rows.tobytes())
            cache.put(key, embedding)
        return embedding
