"""Embed frames and texts through the cache. torch is imported only when something is missing."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glyphgate.devices import check_device, choose_device
from glyphgate.errors import fatal
from glyphgate.files import digest
from glyphgate.observe.cache import Cache, Observation
from glyphgate.observe.embedders.models import Model
from glyphgate.outputs.clips import Clip, Frame
from glyphgate.suite.settings import Settings

if TYPE_CHECKING:
    from glyphgate.observe.embedders.runner import Runner

Rows = NDArray[np.float32]


class Embedder:
    def __init__(self, model: Model, settings: Settings, threads: int) -> None:
        self.model = model
        self._settings, self._threads = settings, threads

    @cached_property
    def runner(self) -> "Runner":
        settings, name = self._settings, self.model.architecture
        with fatal(f"cannot load {name} from {self.model.file}"):
            from glyphgate.observe.embedders.runner import Runner

            device = choose_device(settings.device)
            runner = Runner(self.model, device, self._threads, settings.batch)
        check_device(settings.device, runner.device, name, "install a build of torch for CUDA")
        return runner

    def text(self, text: str, cache: Cache) -> Observation:
        mode = self._settings.clip_truncation
        key = digest(["text embedding", self.model.signature, mode, text])
        if not (found := cache.get(key)):
            rows, cut = self.runner.text(text, keep_end=mode == "keep-end")
            cache.put(key, found := Observation({"rows": 1, "cut": cut}, rows.tobytes()))
        return found


class EmbeddingWatcher:
    """Observes one row for each sampling instant."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._waiting: list[Any] = []
        self._rows: list[Rows] = []
        self._repeats: list[int] = []

    @property
    def key(self) -> object:
        return ["embedding", self._embedder.model.signature]

    def see(self, clip: Clip, frame: Frame) -> None:
        if frame.samples:
            runner = self._embedder.runner
            self._waiting.append(runner.network.prepare(frame.pixels()))
            self._repeats.append(frame.samples)
            if len(self._waiting) >= runner.batch:
                self._flush()

    def finish(self) -> Observation:
        self._flush()
        rows = np.repeat(np.concatenate(self._rows), self._repeats, axis=0)
        facts = {"rows": len(rows), "device": self._embedder.runner.device}
        return Observation(facts, rows.tobytes())

    def _flush(self) -> None:
        if self._waiting:
            self._rows.append(self._embedder.runner.images(self._waiting))
            self._waiting = []


def rows_of(observation: Observation) -> Rows:
    return np.frombuffer(observation.blob, np.float32).reshape(observation.facts["rows"], -1)
