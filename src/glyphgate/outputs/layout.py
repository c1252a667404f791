"""Work out which axis of an array is which. A layout names the axes in order, as in "TCHW".

N is the samples of a batch, T a clip's frames, C the channels, and H and W the height and width.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError

_CHANNELS = (1, 3, 4)  # grey, RGB and RGBA
_LAYOUTS = {2: ("HW",), 3: ("HWC", "CHW", "THW"), 4: ("THWC", "TCHW", "CTHW")}  # by dimensions


class LayoutError(GlyphgateError):
    """An array's shape fits no layout, or several. The code that catches this adds advice."""


def checked(layout: object) -> str:
    """Validate and normalise a user's layout. diffusers' B (batch) and F (frames) are accepted."""
    axes = str(layout).upper().replace("B", "N").replace("F", "T")
    sample_axes = axes.removeprefix("N")
    distinct = set(sample_axes)
    if len(distinct) != len(sample_axes) or not {"H", "W"} <= distinct <= set("TCHW"):
        raise GlyphgateError(
            f"the layout {layout!r:.40} must name each axis once, as 'NCTHW' does: N for the "
            "samples, which come first, T for frames, C for channels, and H and W"
        )
    return axes


def guessed(shape: Sequence[int], length: int | None = None) -> str:
    """Guess an output's layout from its shape, or raise `LayoutError` if several fit.

    `length` is the expected number of frames, if it is known.
    """
    fitting = [layout for layout in _LAYOUTS.get(len(shape), ()) if _fits(layout, shape)]
    if not fitting:
        raise GlyphgateError(f"an array of shape {tuple(shape)} is not a picture or a clip")
    if fitting[0][-1] == "C":  # no picture with text in it is four pixels wide
        return fitting[0]
    if length == 1 and fitting[0] == "CHW":
        return "CHW"
    # A model may round the requested length, so the length is trusted only for the usual RGB clip.
    right_length = [
        layout
        for layout in fitting
        if _frames(layout, shape) == length and _channels(layout, shape) == 3
    ]
    if len(right_length) == 1 and length != 1:
        return right_length[0]
    if len(fitting) > 1:
        meanings = " or ".join(f"{_describe(layout, shape)} ({layout})" for layout in fitting)
        raise LayoutError(f"an array of shape {tuple(shape)} could be {meanings}")
    return fitting[0]


def as_frames(array: NDArray[np.generic], layout: str) -> NDArray[np.generic]:
    """Return a view of the array as frames x height x width x channels."""
    if array.ndim != len(layout) or not _fits(layout, array.shape):
        raise LayoutError(f"an array of shape {array.shape} does not fit the layout {layout}")
    for axis in "TC":
        if axis not in layout:
            array = array[np.newaxis]
            layout = axis + layout
    return array.transpose([layout.index(axis) for axis in "THWC"])


def without_batch(array: NDArray[np.generic]) -> NDArray[np.generic]:
    """Drop leading axes of size 1. As a batch, a frame or a grey channel, they mean the same."""
    while array.ndim > 2 and len(array) == 1 and (array.ndim > 3 or array.shape[2] > 4):
        array = array[0]
    return array


def _fits(layout: str, shape: Sequence[int]) -> bool:
    return all(shape) and ("C" not in layout or shape[layout.index("C")] in _CHANNELS)


def _frames(layout: str, shape: Sequence[int]) -> int:
    return shape[layout.index("T")] if "T" in layout else 1


def _channels(layout: str, shape: Sequence[int]) -> int:
    return shape[layout.index("C")] if "C" in layout else 1


def _describe(layout: str, shape: Sequence[int]) -> str:
    channels = _channels(layout, shape)
    colours = {1: "grey", 3: "RGB", 4: "RGBA"}[channels]
    frames = _frames(layout, shape)
    return f"one {colours} picture" if frames == 1 else f"{frames} {colours} frames"
