"""Types for options. Each accepts a value as it is typed on a command line or in a suite file."""

import re
from collections.abc import Callable
from math import isfinite
from typing import Annotated, Any, Literal

from glyphgate import limits


class Rule:
    """Marks a type with a parser that runs before validation, and with pydantic's constraints.

    It stands in for `BeforeValidator` and `Field`, which would need pydantic at import time.
    """

    def __init__(self, parse: Callable[[Any], Any] | None = None, **constraints: Any) -> None:
        self._parse = parse
        self._constraints = constraints

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import BeforeValidator, Field

        marked = Annotated[source, Field(**self._constraints)]
        if self._parse:
            marked = Annotated[marked, BeforeValidator(self._parse)]  # type: ignore[misc]
        return handler.generate_schema(marked)


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _comma_separated(value: Any) -> Any:
    items = _one_or_many(value)
    if not isinstance(items, list | tuple):
        return value
    return [word.strip() for item in items for word in str(item).split(",") if word.strip()]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _is_percentage(value: Any) -> bool:
    return isinstance(value, str) and value.strip().endswith("%")


def _share(value: Any) -> Any:
    if _is_percentage(value):
        return float(value.strip()[:-1]) / 100
    return _not_boolean(value)


def _threshold(value: Any) -> float | str:
    """Parse a threshold. A percentage stays text until the range of its metric is known."""
    percentage = _is_percentage(value)
    try:
        number = float(value.strip()[:-1] if percentage else _not_boolean(value))
    except (TypeError, ValueError):
        raise ValueError(f"must be a number, not {value!r:.60}") from None
    if not isfinite(number):
        raise ValueError("must be a finite number")
    return f"{number!r}%" if percentage else number


def _sampling(value: Any) -> Any:
    if str(value).isdigit() and 1 <= int(value) <= limits.FRAMES:
        return int(value)
    if value not in ("first", "middle", "all"):
        raise ValueError(f"must be from 1 to {limits.FRAMES:,}, first, middle or all")
    return value


def _two_parts(value: Any, separator: str, example: str) -> Any:
    if not isinstance(value, str):
        return value
    parts = re.split(separator, value.lower())
    if len(parts) != 2:
        raise ValueError(f"write it as {example}")
    return parts


def _shard(value: Any) -> tuple[int, int]:
    try:
        index, total = (int(str(part)) for part in _two_parts(value, "/", "1/4"))
    except (TypeError, ValueError):
        raise ValueError("write it as 1/4") from None
    if not 1 <= index <= total:
        raise ValueError(f"shards count from 1/{total} to {total}/{total}")
    return index, total


def _workers(value: Any) -> str:
    if not re.fullmatch(r"auto|[0-9]+", str(value)):
        raise ValueError(f"must be a number of workers or auto, not {value!r}")
    return str(value)


def _device(value: Any) -> str:
    """Check a device's name. The value may also be a `torch.device`."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,3})?", str(value)):
        raise ValueError(f"must be auto, cpu, cuda, cuda:N or mps, not {value!r:.60}")
    return str(value)


CommaSeparated = Rule(_comma_separated)
Names = Annotated[list[str], Rule(_one_or_many)]
Count = Annotated[int, Rule(gt=0)]
Seconds = Annotated[float, Rule(_not_boolean, gt=0, le=1e6)]
Allowance = Annotated[float, Rule(_share, ge=0, lt=1)]
Level = Annotated[float, Rule(_share, ge=0.001, le=0.5)]
Thresholds = dict[str, Annotated[float | str, Rule(_threshold)]]
Distances = dict[str, Annotated[float, Rule(_not_boolean, ge=0)]]
Sampling = Annotated[int | Literal["first", "middle", "all"], Rule(_sampling)]
Size = Annotated[tuple[Count, Count], Rule(lambda value: _two_parts(value, "x", "1024x768"))]
_Cells = Annotated[int, Rule(ge=1, le=10)]
Grid = Annotated[tuple[_Cells, _Cells], Rule(lambda value: _two_parts(value, "[,x]", "2,2"))]
Shard = Annotated[tuple[int, int], Rule(_shard)]
Workers = Annotated[str, Rule(_workers)]
Device = Annotated[str, Rule(_device)]
Label = Annotated[str, Rule(min_length=1, max_length=80, coerce_numbers_to_str=True)]
