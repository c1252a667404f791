"""Types of settings, which take a value as it is typed on a command line or in a suite file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from glyphgate import limits


def listed(value: Any) -> Any:
    """One string stands for a list of it."""
    return [value] if isinstance(value, str) else value


def _comma_separated(value: Any) -> Any:
    if not isinstance(items := listed(value), list | tuple):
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


def _sampling(value: Any) -> Any:
    if str(value).isdigit() and 1 <= int(value) <= limits.FRAMES:
        return int(value)
    if value not in ("first", "middle", "all"):
        raise ValueError(f"must be from 1 to {limits.FRAMES:,}, first, middle or all")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean)]
Share = Annotated[Number, BeforeValidator(_share)]
Words = BeforeValidator(_comma_separated)
Sampling = Annotated[int | Literal["first", "middle", "all"], BeforeValidator(_sampling)]
