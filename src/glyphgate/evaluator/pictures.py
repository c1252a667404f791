"""From the `images` or `references` of `Evaluator.score` to one output for each sample."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from glyphgate.errors import GlyphgateError, RunError, cause
from glyphgate.outputs.layout import LayoutError, checked
from glyphgate.outputs.output import Output, from_value


class Pictures:
    """How a call's pictures are laid out. `clips` says that the protocol scores clips."""

    def __init__(self, layout: str | None, clips: bool) -> None:
        self._layout = None if layout is None else checked(layout)
        self._axes = self._layout and self._layout.removeprefix("N")
        self._length = None if clips else 1

    def is_one(self, value: Any) -> bool:
        """Whether it is a single output, where a batch of one could stand too."""
        if hasattr(value, "shape"):
            return 1 < len(value.shape) <= len(self._axes or "HWC")
        return isinstance(value, str | Path | Mapping | Image.Image) or not isinstance(
            value, Iterable
        )

    def entries(self, name: str, value: Any) -> Iterator[Any]:
        """An entry for each sample."""
        shape = tuple(getattr(value, "shape", ()))
        if self._layout is None and len(shape) == 3:
            if shape[0] in (3, 4) and shape[2] > 4:
                raise GlyphgateError(
                    f"{name}: an array of shape {shape} could be one colour picture or {shape[0]} "
                    "grey ones; put a single one in a list, or say layout='NHW'"
                )
            single = shape[2] <= 4
        else:
            single = self.is_one(value)
        if single or isinstance(value, set):
            raise GlyphgateError(
                f"{name} must hold one entry for each sample; put a single one in a list"
            )
        if shape or isinstance(value, list | tuple):
            return (entry for entry in value)
        return self._copied(value)

    def _copied(self, pictures: Iterable[Any]) -> Iterator[Output | None]:
        """An iterator may draw each picture into one buffer, so each is copied before the next."""
        for index, picture in enumerate(pictures):
            with naming(index):
                copy = None if picture is None else self.output(picture)
            yield copy

    def output(self, entry: Any) -> Output:
        """For one of the `entries`."""
        if isinstance(entry, Output):
            return entry
        try:
            return from_value(entry, self._axes, self._length)
        except LayoutError as error:
            raise GlyphgateError(f"{error}; name its axes with layout=...") from error


@contextmanager
def naming(index: int) -> Iterator[None]:
    """Say in an error which sample it is about."""
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        raise GlyphgateError(f"sample {index}: {cause(error)}") from error
