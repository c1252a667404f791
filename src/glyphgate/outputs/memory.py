"""Convert outputs that are in memory: PIL images, arrays, tensors, and lists of those."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.outputs import images, layout
from glyphgate.outputs.images import Pixels
from glyphgate.paths import user_path


def frames_of(value: object, axes: str | None = None, length: int | None = 1) -> list[Pixels]:
    """Return the frames of one output. They are copies, so the caller may reuse its own buffers.

    `axes` is the layout of the arrays, if the caller has named it. Otherwise the layout is guessed,
    with the help of `length`, which is the expected number of frames.
    """
    frames: list[Pixels] = []
    for frame in _frames(value, axes, length, limits.NESTING):
        frames.append(frame)
        images.check_frames("it", len(frames))
    if not frames or len({frame.shape[:2] for frame in frames}) > 1:
        raise GlyphgateError("it has no frames, or frames of different sizes")
    images.check_levels("it", frames)
    return frames


def _frames(value: Any, axes: str | None, length: int | None, depth: int) -> Iterator[Pixels]:
    if isinstance(value, Image.Image):
        images.check_size("it", *value.size)
        if images.is_animated(value):
            yield from map(images.to_pixels, ImageSequence.all_frames(value))
        else:
            yield images.to_pixels(value)
    elif isinstance(value, str | Path):
        yield images.load_image(user_path(value))
    elif isinstance(value, list | tuple | Iterator) and depth:
        # A list of one may be a batch. In a longer one, each item is a frame.
        is_single = isinstance(value, list | tuple) and len(value) == 1
        for item in value:
            yield from _frames(item, axes, length if is_single else 1, depth - 1)
    else:
        yield from _array_frames(as_array(value), axes, length)


def as_array(value: Any) -> Any:
    """Return an array, or a tensor on any device, as a NumPy array."""
    if hasattr(value, "detach"):  # a tensor; numpy has no bfloat16
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()
    if not hasattr(value, "__array__") or not np.ndim(value):
        raise GlyphgateError(
            "expected a PIL image, an array, a tensor, a list of frames or a path, "
            f"not {type(value).__name__}"
        )
    return np.asarray(value)


def _array_frames(array: Any, axes: str | None, length: int | None) -> Iterator[Pixels]:
    if axes is None:
        array = layout.without_batch(array)
        if length != 1 and array.ndim == 3 and len(array) == 3 and (array == array[0]).all():
            length = 1  # three equal planes look the same, whether they are colours or frames
        axes = layout.guessed(array.shape, length)
        if axes == "THW" and length != len(array):
            raise layout.LayoutError(
                f"an array of shape {array.shape} is not a picture, but may be grey frames (THW)"
            )
    frames = layout.as_frames(array, axes)
    images.check_frames("it", len(frames))
    images.check_size("it", frames.shape[2], frames.shape[1])
    return map(images.from_array, frames)
