"""Run an embedding network on its device, in batches that fit in memory."""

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
        self._threads = threads
        self._precision = model.precision
        if model.precision != "fp32" and device == "cpu":
            raise GlyphgateError(f"precision {model.precision} needs a GPU")
        with building():
            self.network = build(model.architecture, model.file)
        self.network.module.eval().to(device)
        self._torch_device = device
        self.device = device.partition(":")[0]  # without the GPU's index

    def images(self, prepared: list[Any]) -> NDArray[np.float32]:
        """Embed prepared frames. The batch size is halved whenever the GPU runs out of memory."""
        rows: list[NDArray[np.float32]] = []
        while len(rows) < len(prepared):
            batch = prepared[len(rows) : len(rows) + self.batch]
            padded = list(batch)
            if self.device != "cpu":
                # A GPU picks its kernels by batch size, so every batch is padded to the same size.
                padded += [batch[0]] * (self.batch - len(batch))
            try:
                rows.extend(self._run(self.network.embed, torch.stack(padded))[: len(batch)])
            except torch.OutOfMemoryError as error:
                if len(padded) == 1:
                    raise too_little_memory("an embedding was computed") from error
                self.batch = len(padded) // 2
        return np.stack(rows)

    def text(self, text: str, keep_end: bool) -> tuple[NDArray[np.float32], bool]:
        """Return a text's embedding, and whether the text had to be truncated."""
        assert self.network.tokens
        assert self.network.embed_text
        tokens, cut = self.network.tokens(text, keep_end)
        try:
            return self._run(self.network.embed_text, torch.tensor([tokens])), cut
        except torch.OutOfMemoryError as error:
            raise too_little_memory("a prompt was embedded") from error

    def _run(self, forward: Callable[[Any], Any], batch: Any) -> NDArray[np.float32]:
        with inference(self._torch_device, self._threads, self._precision):
            rows: NDArray[np.float32] = forward(batch.to(self._torch_device)).float().cpu().numpy()
        if not np.isfinite(rows).all():
            raise GlyphgateError("an embedding holds NaN or infinity")
        return rows
