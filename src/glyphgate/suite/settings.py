"""A suite's validated settings."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt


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


Number = Annotated[float, BeforeValidator(_not_boolean)]
Words = BeforeValidator(_comma_separated)
Family = Literal["text"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    samples: Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
    protocol: Literal["textatlas"] = "textatlas"
    outputs: Path = Path("outputs")
    dataset: str | None = None
    columns: dict[str, str] = {}
    limit: PositiveInt | None = None
    seed: int = 0

    metrics: Annotated[list[Family], Words] = []
    ocr: str = "rapidocr"
    readings: Path | None = None
    word_similarity: int = Field(80, ge=1, le=100)

    min: dict[str, Number] = {}
    max: dict[str, Number] = {}
    sample_min: dict[str, Number] = {}
    sample_max: dict[str, Number] = {}
    allowance: Annotated[Number, BeforeValidator(_share), Field(ge=0, lt=1)] = 0.0
    baseline: Path | None = None
    snapshot_update: bool = False
    tolerance: dict[str, Annotated[Number, Field(ge=0)]] = {}
    strict: bool = False

    out: Path | None = None
    cache: Path | None = None
    n: Annotated[str, BeforeValidator(str), Field(pattern=r"^(auto|\d+)$")] = "0"
