"""What a reader is told about the user's settings and about the machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from glyphgate.cache import cache_folder
from glyphgate.errors import GlyphgateError, describe_invalid

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    """The user's settings for a reader."""

    device: Literal["cpu", "cuda"] = "cpu"  # with "cuda", use the GPU if the reader can
    gpu: int | None = None  # an index among the visible GPUs, if the user chose one
    runtime: Literal["auto", "onnxruntime", "torch"] = "auto"
    threads: int = 1
    torch_threads: int | None = None  # None inside another program, whose setting must not change
    language: str | None = None
    models: Path | None = None
    python: Path | None = None
    profile: Literal["default", "fast"] = "default"
    timeout: float = 3600
    downloads: Path = field(default_factory=lambda: cache_folder(None) / "weights")
    source: str = ""  # what follows the colon in `--ocr NAME:SOURCE`
    extra: Mapping[str, JsonValue] = field(default_factory=dict, hash=False)  # `ocr_options`
    concurrency: int = 1  # requests that a remote reader may have in flight

    def own(self, model: type[Model]) -> Model:
        """Validate the user's `ocr_options` against the reader's own pydantic model."""
        try:
            return model.model_validate(self.extra)
        except ValidationError as error:
            raise GlyphgateError(f"ocr_options: {describe_invalid(error)}") from error

    @property
    def place(self) -> str:
        """The device as torch names it, such as `cuda:1`."""
        return self.device if self.gpu is None else f"{self.device}:{self.gpu}"
