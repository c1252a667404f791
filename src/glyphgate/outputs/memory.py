"""Pictures as programs hold them: PIL images, arrays, tensors, and lists of those."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageSequence

from glyphgate import limits
from glyphgate.errors import GlyphgateError
from glyphgate.outputs import images
from glyphgate.outputs.images import Pixels


def frames_of(value: object) -> list[Pixels]:
    """The frames of one output. They are copies, so the caller may go on using its own."""
    frames = _frames(value, limits.NESTING)
    if not frames or len({frame.shape[:2] for frame in frames}) > 1:
        raise GlyphgateError("it has no frames, or frames of different sizes")
    return frames


def _frames(value: Any, depth: int) -> list[Pixels]:
    if isinstance(value, Image.Image):
        images.check_size("it", *value.size)
        if not images.is_animated(value):
            return [images.to_pixels(value)]
        return [images.to_pixels(frame) for frame in ImageSequence.all_frames(value)]
    if isinstance(value, str | Path):
        return [images.load_image(Path(value))]
    if isinstance(value, list | tuple) and depth:
        return [frame for item in value for frame in _frames(item, depth - 1)]
    if hasattr(value, "detach"):  # a tensor; numpy has no bfloat16
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()
    if not hasattr(value, "__array__") or not np.ndim(value):
        raise GlyphgateError(
            "expected a PIL image, an array, a tensor, a list of frames or a path, "
            f"not {type(value).__name__}"
        )
    if (array := np.asarray(value)).ndim > 3:
        return _frames(list(array), depth)
    images.check_size("it", *sorted((1, *array.shape))[-2:])
    return [images.from_array(array)]
