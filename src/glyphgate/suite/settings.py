"""A suite's validated settings."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from glyphgate import limits
from glyphgate.fields import listed
from glyphgate.scoring.settings import Scoring
from glyphgate.verdict.gating import Gating


def _split_at(separator: str, example: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        if isinstance(value, str) and len(value := re.split(separator, value.lower())) != 2:
            raise ValueError(f"write it as {example}")
        return value

    return BeforeValidator(split)


def _shard_in_range(shard: tuple[int, int]) -> tuple[int, int]:
    if not 1 <= shard[0] <= shard[1]:
        raise ValueError(f"shards count from 1/{shard[1]} to {shard[1]}/{shard[1]}")
    return shard


def _workers(value: Any) -> str:
    if not re.fullmatch(r"auto|[0-9]+", str(value)):
        raise ValueError(f"must be a number of workers or auto, not {value!r}")
    return str(value)


_Cells = Annotated[int, Field(ge=1, le=10)]


class Settings(Gating, Scoring):
    """How to score and how to gate, and what only a run needs: samples, outputs and workers."""

    format: Literal[1] = 1
    samples: Annotated[list[str], BeforeValidator(listed)] = []
    outputs: Path = Path("outputs")
    dataset: str | None = None
    columns: dict[str, str] = {}
    limit: PositiveInt | None = None
    seeds: int | None = Field(None, ge=1, le=100)
    grid: Annotated[tuple[_Cells, _Cells], _split_at("[,x]", "2,2")] | None = None
    match: Literal["name", "order"] = "name"
    skip_unreadable: bool = False

    generator: str | None = None
    generator_options: dict[str, Any] = {}
    checkpoint: list[str] = []
    size: Annotated[tuple[PositiveInt, PositiveInt], _split_at("x", "1024x768")] | None = None
    length: int | None = Field(None, ge=1, le=limits.FRAMES)
    reuse_existing: bool = False
    resume: bool = False
    refused: Literal["error", "zero"] = "error"

    snapshot_update: bool = False
    label: str | None = Field(None, min_length=1, max_length=80, coerce_numbers_to_str=True)
    out: Path | None = None
    cache: Path | None = None
    n: Annotated[str, BeforeValidator(_workers)] = "0"
    shard: (
        Annotated[tuple[int, int], _split_at("/", "1/4"), AfterValidator(_shard_in_range)] | None
    ) = None
    merge: list[Path] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for first, second in _EXCLUSIVE:
            if getattr(self, first) and getattr(self, second):
                raise ValueError(f"{first} and {second} do not go together")
        if self.match == "order" and (self.generator or self.readings):
            raise ValueError(
                "match = order is for outputs that exist, not for a generator or readings"
            )
        return self


_EXCLUSIVE = (
    ("shard", "snapshot_update"),
    ("shard", "stop_early"),
    ("shard", "merge"),
    ("stop_early", "snapshot_update"),
    ("readings", "generator"),
    ("grid", "generator"),
)
