"""The settings of readers and networks."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from glyphgate.fields import Number
from glyphgate.observe.engines.interface import METHOD


class Observing(BaseModel):
    """Which models look at the outputs, and where they run."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    ocr: str = "rapidocr"
    ocr_language: str | None = None
    ocr_models: Path | None = None
    ocr_python: Path | None = None
    profile: Literal["default", "fast"] = "default"
    reading_method: int | None = Field(None, ge=1, le=METHOD)  # else a baseline's, or the newest

    clip_weights: str | None = None
    clip_truncation: Literal["keep-end", "paper"] = "keep-end"
    fid_variant: Literal["clean", "torchvision"] = "clean"
    fid_weights: str | None = None
    dino_weights: str | None = None
    precision: Literal["fp32", "tf32", "fp16"] = "fp32"
    batch: PositiveInt = 16

    device: Literal["auto", "cpu", "cuda"] = "auto"
    timeout: Annotated[Number, Field(gt=0, le=1e6)] = 3600
