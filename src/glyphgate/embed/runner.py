"""Run a network on its device, in batches that fit."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from glyphgate.embed.architectures import build
from glyphgate.embed.weights import Model
from glyphgate.errors import GlyphgateError
from glyphgate.networks.torch_state import building, inference, too_little_memory


class Runner:
    """A loaded network."""

    def __init__(self, model: Model, device: str, threads: int | None, batch: int) -> None:
        self.batch = batch
        self._threads, self._precision = threads, model.precision
        if model.precision != "fp32" and device == "cpu":
            raise GlyphgateError(f"precision {model.precision} needs a GPU")
        with building():
            self.network = build(model.architecture, model.file)
        self.network.module.eval().to(device)
        self._place, self.device = device, device.partition(":")[0]

    def images(self, prepared: list[Any]) -> NDArray[np.float32]:
        rows: list[NDArray[np.float32]] = []
        while len(rows) < len(prepared):
            batch = prepared[len(rows) : len(rows) + self.batch]
            # A GPU picks its kernels by the batch's size, which therefore is always the same.
            filled = batch + batch[:1] * (self.batch - len(batch)) * (self.device != "cpu")
            try:
                rows.extend(self._run(self.network.embed, torch.stack(filled))[: len(batch)])
            except torch.OutOfMemoryError as error:
                if len(filled) == 1:
                    raise too_little_memory("an embedding was computed") from error
                self.batch = len(filled) // 2
        return np.stack(rows)

    def text(self, text: str, keep_end: bool) -> tuple[NDArray[np.float32], bool]:
        assert self.network.tokens
        assert self.network.embed_text
        tokens, cut = self.network.tokens(text, keep_end)
        try:
            return self._run(self.network.embed_text, torch.tensor([tokens])), cut
        except torch.OutOfMemoryError as error:
            raise too_little_memory("a prompt was embedded") from error

    def _run(self, forward: Callable[[Any], Any], batch: Any) -> NDArray[np.float32]:
        with inference(self._place, self._threads, self._precision):
            rows: NDArray[np.float32] = forward(batch.to(self._place)).float().cpu().numpy()
        if not np.isfinite(rows).all():
            raise GlyphgateError("an embedding holds NaN or infinity")
        return rows
