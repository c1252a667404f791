"""The settings that turn a report into a verdict."""

from math import isfinite
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from glyphgate.fields import Number, Share, Words


def _or_percent(value: Any, number: ValidatorFunctionWrapHandler) -> Any:
    """A percentage stays text until its metric's range is known."""
    if isinstance(value, str) and value.strip().endswith("%"):
        if not isfinite(share := float(value.strip()[:-1])):
            raise ValueError("must be a finite number")
        return f"{share!r}%"
    return number(value)


Level = Annotated[Number, WrapValidator(_or_percent), PlainSerializer(lambda level: level)]
Distances = dict[str, Annotated[Number, Field(ge=0)]]


class Gating(BaseModel):
    """Thresholds, and how to hold a run against a baseline. Shards hand these on to the merge."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = 0
    min: dict[str, Level] = {}
    max: dict[str, Level] = {}
    sample_min: dict[str, Level] = {}
    sample_max: dict[str, Level] = {}
    allowance: Annotated[Share, Field(ge=0, lt=1)] = 0.0
    baseline: Path | None = None
    baseline_test: Literal["tolerance", "paired"] = "tolerance"
    tolerance: Distances = {}
    strict: bool = False
    gate: Annotated[list[str], Words] = []
    margin: Distances = {}
    level: Annotated[Share, Field(ge=0.001, le=0.5)] = 0.05
    ignore_changed: bool = False
    stop_early: bool = False

    def named_metrics(self) -> set[str]:
        """Those that must be measured for the gates to be judged."""
        return {name.rpartition(".")[2] for key in NAMING for name in getattr(self, key)}


BOUNDS = ("min", "max", "sample_min", "sample_max")
COMPARING = ("tolerance", "gate", "margin")
NAMING = (*BOUNDS, *COMPARING)  # the settings that name metrics
