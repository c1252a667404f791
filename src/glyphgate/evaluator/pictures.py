"""From the `images` or `references` of `Evaluator.score` to one output for each sample."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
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
            return len(value.shape) <= len(self._axes or "HWC")
        return isinstance(value, str | Path | Mapping | Image.Image) or not isinstance(
            value, Iterable
        )

    def listed(self, name: str, value: Any, wanted: int) -> list[Any]:
        """An entry for each sample. Of an iterator, it takes at most one more than is `wanted`."""
        shape = tuple(getattr(value, "shape", ()))
        if self._layout is None and len(shape) == 3:
            if shape[0] == wanted > 1 and shape[0] in (3, 4) and shape[2] > 4:
                raise GlyphgateError(
                    f"{name}: an array of shape {shape} could be one colour picture or {wanted} "
                    "grey ones; put a single picture in a list, or say layout='NHW'"
                )
            single = shape[0] in (1, 3, 4) or shape[2] <= 4
        else:
            single = self.is_one(value)
        if single or isinstance(value, set):
            raise GlyphgateError(
                f"{name} must hold one entry for each sample; put a single one in a list"
            )
        if shape or isinstance(value, list | tuple):
            return list(value)
        # It may draw each picture into the same buffer, so each is copied before the next is made.
        copies = []
        for index, item in enumerate(islice(value, wanted + 1)):
            with naming(index):
                copies.append(None if item is None else self.output(item))
        return copies

    def output(self, entry: Any) -> Output:
        """One entry of `listed`."""
        if isinstance(entry, Output):
            return entry
        try:
            return from_value(entry, self._axes, self._length)
        except LayoutError as error:
            raise GlyphgateError(f"{error}; say which with layout=, as in layout='TCHW'") from error


@contextmanager
def naming(index: int, what: str = "") -> Iterator[None]:
    """Say in an error which sample it is about."""
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        raise GlyphgateError(f"sample {index}{what}: {cause(error)}") from error
