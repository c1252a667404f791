"""Run a network on its device, in batches that fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError
from glyphgate.observe.embedders.models import Model
from glyphgate.observe.embedders.networks import build, clip_tokens


def torch_device(wanted: str) -> str:
    return "cuda" if wanted == "cuda" and torch.cuda.is_available() else "cpu"


@contextmanager
def torch_settings(threads: int, tf32: bool = False) -> Iterator[None]:
    """Ours only for a block: a generator in the same process keeps its own."""
    backends = torch.backends.cuda.matmul, torch.backends.cudnn.conv
    before = [backend.fp32_precision for backend in backends], torch.get_num_threads()
    for backend in backends:
        backend.fp32_precision = "tf32" if tf32 else "ieee"
    torch.set_num_threads(threads)
    try:
        with torch.inference_mode():
            yield
    finally:
        for backend, precision in zip(backends, before[0], strict=True):
            backend.fp32_precision = precision
        torch.set_num_threads(before[1])


class Runner:
    def __init__(self, model: Model, device: str, threads: int, batch: int) -> None:
        self.batch = batch
        self._threads, self._precision = threads, model.precision
        device = torch_device(device)
        if model.precision != "fp32" and device == "cpu":
            raise GlyphgateError(f"precision {model.precision} needs a GPU")
        with torch.random.fork_rng(devices=[]):  # building a network draws random numbers
            self.network = build(model.architecture, model.file)
        self.network.module.eval().to(device)
        self.device: str = next(self.network.module.parameters()).device.type

    def images(self, prepared: list[Any]) -> NDArray[np.float32]:
        rows: list[NDArray[np.float32]] = []
        while len(rows) < len(prepared):
            batch = prepared[len(rows) : len(rows) + self.batch]
            try:
                rows.extend(self._run(self.network.embed, torch.stack(batch)))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch = len(batch) // 2
                torch.cuda.empty_cache()
        return np.stack(rows)

    def text(self, text: str, keep_end: bool) -> tuple[NDArray[np.float32], bool]:
        tokens, cut = clip_tokens(self._tokenizer, text, keep_end)
        return self._run(self.network.module.encode_text, torch.tensor([tokens])), cut

    @cached_property
    def _tokenizer(self) -> Any:
        import open_clip

        return open_clip.get_tokenizer("ViT-B-32-quickgelu")

    def _run(self, forward: Callable[[Any], Any], batch: Any) -> NDArray[np.float32]:
        half = torch.autocast(self.device, torch.float16, enabled=self._precision == "fp16")
        with torch_settings(self._threads, self._precision == "tf32"), half:
            rows: NDArray[np.float32] = forward(batch.to(self.device)).float().cpu().numpy()
        if not np.isfinite(rows).all():
            raise GlyphgateError("an embedding holds NaN or infinity")
        return rows
