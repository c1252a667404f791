"""The error that means "no verdict", and the wording that its messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class GlyphgateError(Exception):
    """Bad input, a broken output or a failed engine. Shown without a traceback; exit code 2."""


class RunError(GlyphgateError):
    """A fault that is no one sample's, such as a model that does not load. It stops the run."""


class RefusedError(GlyphgateError):
    """A model declined a prompt or a picture, as on moderation."""


class UnmeasuredError(GlyphgateError, AttributeError):
    """A score or a report was asked for a metric that it does not have."""


class OverdueError(BaseException):
    """A sample's time is up. It is no `Exception`, so that a model's own handlers let it pass."""


INTERRUPTIONS = (KeyboardInterrupt, OverdueError)


@contextmanager
def fatal(what: str) -> Iterator[None]:
    """Stop the run on whatever goes wrong in a block of other people's code."""
    try:
        yield
    except (RunError, *INTERRUPTIONS):
        raise
    except BaseException as error:  # such as sys.exit() and pytest.skip()
        raise RunError(f"{what}: {cause(error)}") from error


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not one of `known`, and offer the nearest."""
    choices = sorted(known)
    if nearest := get_close_matches(name, choices, n=1):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}; choose from {some(choices, 20)}"


def some(names: Iterable[str], most: int = 5) -> str:
    """List the first few names and count the rest."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def count(number: int, noun: str) -> str:
    """A number with its noun, as in "2 samples"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def invalid(error: "ValidationError") -> str:
    """Put pydantic's first complaint on one line."""
    first = error.errors(include_url=False)[0]
    field = ".".join(str(part) for part in first["loc"])
    message = first["msg"].removeprefix("Value error, ")
    if isinstance(first["input"], str | int | float) and field and first["type"] != "value_error":
        message += f", not {first['input']!r:.60}"
    return f"{field}: {message}" if field else message


def cause(error: BaseException) -> str:
    """Describe any exception: ours by its message, others with their type."""
    if isinstance(error, GlyphgateError):
        return brief(str(error))
    return brief(f"{type(error).__name__}: {error}".strip(), 600)


def brief(message: str, most: int = 1500) -> str:
    """The start and the end of a message that is too long to show."""
    if len(message) <= most:
        return message
    cut = f" [... {len(message) - most:,} characters ...] "
    return message[: most * 3 // 4] + cut + message[-most // 4 :]


def require(extra: str, *modules: str) -> None:
    """Fail with the way to install `extra` if one of its modules is absent. Imports nothing."""
    if absent := [module for module in modules if find_spec(module) is None]:
        raise GlyphgateError(
            f"{some(absent)} not installed; in a clone of glyphgate run: pip install '.[{extra}]'"
        )
