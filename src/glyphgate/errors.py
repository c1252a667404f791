"""The errors that glyphgate raises, and functions that help to word their messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class GlyphgateError(Exception):
    """Bad input, a broken output or a failed engine. Shown without a traceback; exit code 2."""


class RunError(GlyphgateError):
    """A fault that stops the whole run and not just one sample, such as a model failing to load."""


class RefusedError(GlyphgateError):
    """A model declined a prompt or a picture, for example because of content moderation."""


class UnmeasuredError(GlyphgateError, AttributeError):
    """A score or a report was asked for a metric that it does not have."""


class SampleTimeout(BaseException):
    """A sample timed out. This is not an `Exception`, so that a model's code does not catch it."""


INTERRUPTIONS = (KeyboardInterrupt, SampleTimeout)


@contextmanager
def fatal(what: str) -> Iterator[None]:
    """Turn any error in a block of third-party code into a `RunError` that begins with `what`."""
    try:
        yield
    except (RunError, *INTERRUPTIONS):
        raise
    except BaseException as error:  # such as sys.exit() and pytest.skip()
        raise RunError(f"{what}: {cause(error)}") from error


def describe_unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not one of `known`, and suggest the closest match."""
    choices = sorted(known)
    nearest = get_close_matches(name, choices, n=1)
    if nearest:
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}; choose from {list_some(choices, 20)}"


def list_some(names: Iterable[str], most: int = 5) -> str:
    """List the first few names and count the rest."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def list_all(names: Sequence[str]) -> str:
    """List names as a sentence does: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def count(number: int, noun: str) -> str:
    """Write a number with its noun, as in "2 samples"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_invalid(error: "ValidationError") -> str:
    """Describe the first error of a pydantic validation in one line."""
    first = error.errors(include_url=False)[0]
    field = ".".join(str(part) for part in first["loc"])
    message = first["msg"].removeprefix("Value error, ")
    if isinstance(first["input"], str | int | float) and field and first["type"] != "value_error":
        message += f", not {first['input']!r:.60}"
    return f"{field}: {message}" if field else message


def cause(error: BaseException) -> str:
    """Describe any exception: ours by its message, others with their type."""
    if isinstance(error, GlyphgateError):
        return shorten_message(str(error))
    return shorten_message(f"{type(error).__name__}: {error}".strip(), 600)


def shorten_message(message: str, most: int = 1500) -> str:
    """Shorten a message of over `most` characters by cutting out its middle."""
    if len(message) <= most:
        return message
    cut = f" [... {len(message) - most:,} characters ...] "
    return message[: most * 3 // 4] + cut + message[-most // 4 :]


def require(extra: str, *modules: str) -> None:
    """If a module is absent, raise an error that says how to install `extra`. Imports nothing."""
    absent = [module for module in modules if find_spec(module) is None]
    if absent:
        raise GlyphgateError(
            f"{list_some(absent)} not installed; in a clone of glyphgate run: "
            f"pip install '.[{extra}]'"
        )
