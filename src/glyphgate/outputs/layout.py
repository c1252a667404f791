"""Which axis of an array is which. A layout names them in order, as "TCHW" does.

N is the samples of a batch, T a clip's frames, C the channels, and H and W the height and width.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError

_CHANNELS = (1, 3, 4)  # grey, RGB and RGBA
_USUAL = {2: ("HW",), 3: ("HWC", "CHW", "THW"), 4: ("THWC", "TCHW", "CTHW")}


class LayoutError(GlyphgateError):
    """An array's shape does not tell its layout. Whoever catches this adds the way out."""


def checked(layout: object) -> str:
    """A layout as a user gave it. diffusers' B for the batch and F for the frames will do too."""
    axes = str(layout).upper().replace("B", "N").replace("F", "T")
    own = axes.removeprefix("N")
    if len(set(own)) != len(own) or not {"H", "W"} <= set(own) <= set("TCHW"):
        raise GlyphgateError(
            f"the layout {layout!r:.40} must name each axis once, as 'NCTHW' does: N for the "
            "samples, which come first, T for frames, C for channels, and H and W"
        )
    return axes


def guessed(shape: Sequence[int], length: int | None = None) -> str:
    """The one layout that fits an output's shape. `length` is its number of frames, if known."""
    fitting = [layout for layout in _USUAL.get(len(shape), ()) if _fits(layout, shape)]
    if not fitting:
        raise GlyphgateError(f"an array of shape {tuple(shape)} is not a picture or a clip")
    if fitting[0][-1] == "C":  # no picture with text in it is four pixels wide
        return fitting[0]
    if length == 1 and fitting[0] == "CHW":
        return "CHW"
    # A model may round the length, so that decides only for the usual clip, which is RGB.
    as_long = [
        one for one in fitting if _frames(one, shape) == length and _channels(one, shape) == 3
    ]
    if len(as_long) == 1 and length != 1:
        return as_long[0]
    if len(fitting) > 1:
        meanings = " or ".join(f"{_meaning(one, shape)} ({one})" for one in fitting)
        raise LayoutError(f"an array of shape {tuple(shape)} could be {meanings}")
    return fitting[0]


def as_frames(array: NDArray[np.generic], layout: str) -> NDArray[np.generic]:
    """A view of the array as frames x height x width x channels."""
    if array.ndim != len(layout) or not _fits(layout, array.shape):
        raise GlyphgateError(f"an array of shape {array.shape} does not fit the layout {layout}")
    for axis in "TC":
        if axis not in layout:
            array, layout = array[np.newaxis], axis + layout
    return array.transpose([layout.index(axis) for axis in "THWC"])


def without_batch(array: NDArray[np.generic]) -> NDArray[np.generic]:
    """Leading axes of size 1 are a batch of one, or one frame, or grey, which all mean the same."""
    while array.ndim > 2 and len(array) == 1 and (array.ndim > 3 or array.shape[2] > 4):
        array = array[0]
    return array


def _fits(layout: str, shape: Sequence[int]) -> bool:
    return all(shape) and ("C" not in layout or shape[layout.index("C")] in _CHANNELS)


def _frames(layout: str, shape: Sequence[int]) -> int:
    return shape[layout.index("T")] if "T" in layout else 1


def _channels(layout: str, shape: Sequence[int]) -> int:
    return shape[layout.index("C")] if "C" in layout else 1


def _meaning(layout: str, shape: Sequence[int]) -> str:
    channels = _channels(layout, shape)
    colours, frames = {1: "grey", 3: "RGB", 4: "RGBA"}[channels], _frames(layout, shape)
    return f"one {colours} picture" if frames == 1 else f"{frames} {colours} frames"
