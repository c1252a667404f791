"""Embed the sampled frames of an output."""

import numpy as np

from glyphgate.embed.embedder import Embedder, Embedding, Rows
from glyphgate.networks.batch_queue import Pending
from glyphgate.observe.observer import Observer
from glyphgate.outputs.backgrounds import on_opposite_background
from glyphgate.outputs.clips import Clip, Frame


class EmbeddingObserver(Observer[Embedding]):
    """Makes one row of features for each sampled instant."""

    kind = Embedding
    defers = True

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._rows: list[Pending[Rows]] = []

    @property
    def key(self) -> object:
        return ["embedding", self._embedder.key]

    def see(self, clip: Clip, frame: Frame) -> None:
        if frame.samples:
            row = self._embedder.queue(on_opposite_background(frame.picture()))
            self._rows += [row] * frame.samples

    def finish(self) -> Embedding:
        rows = np.stack([row.result() for row in self._rows])
        return Embedding(rows=len(rows), device=self._embedder.runner.device, blob=rows.tobytes())
