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
    """Converts the pictures of one call into outputs.

    `layout` names the axes of arrays, as in "NCHW". `clips` says whether the protocol scores clips.
    """

    def __init__(self, layout: str | None, clips: bool) -> None:
        self._layout = None if layout is None else checked(layout)
        self._axes = self._layout and self._layout.removeprefix("N")
        self._length = None if clips else 1

    def is_single(self, value: Any) -> bool:
        """Whether a value is one output, as opposed to a batch of them."""
        if hasattr(value, "shape"):
            return 1 < len(value.shape) <= len(self._axes or "HWC")
        if isinstance(value, str | Path | Mapping | Image.Image):
            return True
        return not isinstance(value, Iterable)

    def entries(self, name: str, value: Any) -> Iterator[Any]:
        """Split a batch into one entry for each sample. `name` names the argument in errors."""
        shape = tuple(getattr(value, "shape", ()))
        if self._layout is None and len(shape) == 3:
            if shape[0] in (3, 4) and shape[2] > 4:
                raise GlyphgateError(
                    f"{name}: an array of shape {shape} could be one colour picture or {shape[0]} "
                    "grey ones; put a single one in a list, or say layout='NHW'"
                )
            single = shape[2] <= 4
        else:
            single = self.is_single(value)
        if single or isinstance(value, set):
            raise GlyphgateError(
                f"{name} must hold one entry for each sample; put a single one in a list"
            )
        if shape or isinstance(value, list | tuple):
            return (entry for entry in value)
        return self._copied(value)

    def _copied(self, pictures: Iterable[Any]) -> Iterator[Output | None]:
        """Copy each picture before taking the next, since an iterator may reuse one buffer."""
        for index, picture in enumerate(pictures):
            with naming(index):
                copy = None if picture is None else self.output(picture)
            yield copy

    def output(self, entry: Any) -> Output:
        """Convert one of the `entries` into an output."""
        if isinstance(entry, Output):
            return entry
        try:
            return from_value(entry, self._axes, self._length)
        except LayoutError as error:
            raise LayoutError(f"{error}; name its axes with layout=...") from error


@contextmanager
def naming(index: int) -> Iterator[None]:
    """Put the sample's index in front of any error that is raised in the block."""
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        raise GlyphgateError(f"sample {index}: {cause(error)}") from error
