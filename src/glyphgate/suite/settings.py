"""A suite's validated settings."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    model_validator,
)

from glyphgate import limits


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _comma_separated(value: Any) -> Any:
    if not isinstance(items := _listed(value), list):
        return value
    return [word.strip() for item in items for word in str(item).split(",") if word.strip()]


def _share(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        return float(value.strip()[:-1]) / 100
    return value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _split_at(separator: str, example: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        if isinstance(value, str) and len(value := value.lower().split(separator)) != 2:
            raise ValueError(f"write it as {example}")
        return value

    return BeforeValidator(split)


def _shard_in_range(shard: tuple[int, int]) -> tuple[int, int]:
    if not 1 <= shard[0] <= shard[1]:
        raise ValueError(f"shards count from 1/{shard[1]} to {shard[1]}/{shard[1]}")
    return shard


def _frames(value: Any) -> Any:
    if str(value).isdigit() and 1 <= int(value) <= limits.FRAMES:
        return int(value)
    if value not in ("first", "middle", "all"):
        raise ValueError(f"must be from 1 to {limits.FRAMES:,}, first, middle or all")
    return value


def _workers(value: Any) -> str:
    if not re.fullmatch(r"auto|[0-9]+", str(value)):
        raise ValueError(f"must be a number of workers or auto, not {value!r}")
    return str(value)


Number = Annotated[float, BeforeValidator(_not_boolean)]
Distances = dict[str, Annotated[Number, Field(ge=0)]]
Share = Annotated[Number, BeforeValidator(_share)]
Words = BeforeValidator(_comma_separated)
Sampling = int | Literal["first", "middle", "all"]


class Gating(BaseModel):
    """The settings that turn a report into a verdict. Shards hand them on to the merge."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = 0
    min: dict[str, Number] = {}
    max: dict[str, Number] = {}
    sample_min: dict[str, Number] = {}
    sample_max: dict[str, Number] = {}
    allowance: Annotated[Share, Field(ge=0, lt=1)] = 0.0
    baseline: Path | None = None
    baseline_test: Literal["tolerance", "paired"] = "tolerance"
    tolerance: Distances = {}
    strict: bool = False
    gate: Annotated[list[str], Words] = []
    margin: Distances = {}
    level: Annotated[Share, Field(ge=0.001, le=0.5)] = 0.05


class Settings(Gating):
    format: Literal[1] = 1
    samples: Annotated[list[str], BeforeValidator(_listed)] = []
    protocol: Literal["textatlas", "text-animator"] = "textatlas"
    outputs: Path = Path("outputs")
    dataset: str | None = None
    columns: dict[str, str] = {}
    limit: PositiveInt | None = None
    seeds: int | None = Field(None, ge=1, le=100)

    generator: str | None = None
    generator_options: dict[str, Any] = {}
    checkpoint: list[str] = []
    size: Annotated[tuple[PositiveInt, PositiveInt], _split_at("x", "1024x768")] | None = None
    length: int | None = Field(None, ge=1, le=limits.FRAMES)
    reuse_existing: bool = False

    ocr: str = "rapidocr"
    ocr_language: str | None = None
    ocr_models: Path | None = None
    ocr_python: Path | None = None
    profile: Literal["default", "fast"] = "default"
    readings: Path | None = None
    word_similarity: int = Field(80, ge=1, le=100)
    frames: Annotated[Sampling, BeforeValidator(_frames)] = 16
    follow: bool = False
    fold: Annotated[list[Literal["case", "spaces", "punctuation"]], Words] = []

    metrics: Annotated[list[Literal["text", "clip", "fid", "dino"]], Words] = []
    clip_weights: str | None = None
    clip_text: Literal["prompt", "target"] = "prompt"
    clip_truncation: Literal["keep-end", "paper"] = "keep-end"
    references: Path | None = None
    fid_variant: Literal["clean", "torchvision"] = "clean"
    fid_weights: str | None = None
    dino_weights: str | None = None
    precision: Literal["fp32", "tf32", "fp16"] = "fp32"
    batch: PositiveInt = 16

    snapshot_update: bool = False
    out: Path | None = None
    cache: Path | None = None
    n: Annotated[str, BeforeValidator(_workers)] = "0"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    timeout: Annotated[Number, Field(gt=0, le=1e6)] = 3600
    shard: (
        Annotated[tuple[int, int], _split_at("/", "1/4"), AfterValidator(_shard_in_range)] | None
    ) = None
    merge: list[Path] = []
    stop_early: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for first, second in _EXCLUSIVE:
            if getattr(self, first) and getattr(self, second):
                raise ValueError(f"{first} and {second} do not go together")
        if not self.samples and not self.merge:
            raise ValueError('no samples; add a line such as samples = "manifest.jsonl"')
        return self


_EXCLUSIVE = (
    ("shard", "snapshot_update"),
    ("shard", "stop_early"),
    ("shard", "merge"),
    ("stop_early", "snapshot_update"),
    ("readings", "generator"),
)
