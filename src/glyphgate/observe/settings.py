"""The settings of readers and networks."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, PositiveInt

from glyphgate.fields import Number
from glyphgate.observe.engines.interface import METHOD


def _device(value: object) -> str:
    """It may be a `torch.device`."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,3})?", str(value)):
        raise ValueError(f"must be auto, cpu, cuda, cuda:N or mps, not {value!r:.60}")
    return str(value)


class Observing(BaseModel):
    """Which models look at the outputs, and where they run."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    ocr: str = "rapidocr"
    ocr_options: dict[str, JsonValue] = {}
    ocr_language: str | None = None
    ocr_models: Path | None = None
    ocr_python: Path | None = None
    profile: Literal["default", "fast"] = "default"
    runtime: Literal["auto", "onnxruntime", "torch"] = "auto"
    reading_method: int | None = Field(None, ge=1, le=METHOD)  # else a baseline's, or the newest

    clip_weights: str | None = None
    clip_truncation: Literal["keep-end", "paper"] = "keep-end"
    fid_variant: Literal["clean", "torchvision"] = "clean"
    fid_weights: str | None = None
    dino_weights: str | None = None
    precision: Literal["fp32", "tf32", "fp16"] = "fp32"
    batch: PositiveInt = 16

    device: Annotated[str, BeforeValidator(_device)] = "auto"
    timeout: Annotated[Number, Field(gt=0, le=1e6)] = 3600
    concurrency: int = Field(4, ge=1, le=256)

    @property
    def engine(self) -> str:
        """The reader's name, without its model or address."""
        return self.ocr.partition(":")[0]
