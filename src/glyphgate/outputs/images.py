"""Decode pictures to the RGB pixels that a viewer would see."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from glyphgate import limits
from glyphgate.errors import GlyphgateError

Pixels = NDArray[np.uint8]  # height x width x RGB; as decoded, RGBA too

# Named, because some of Pillow's other formats run outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, RuntimeError)
_ENDINGS = {"GIF": b";", "PNG": b"IEND\xaeB`\x82"}


def load_image(path: Path) -> Pixels:
    with opened(path) as image:
        if is_animated(image):
            raise GlyphgateError(f"{path} is a clip, where an image was expected")
        return to_pixels(image)


def decode_image(name: str, content: bytes) -> Pixels:
    """A picture that came as bytes, as from a data set."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            check_size(name, *image.size)
            return to_pixels(image)
    except (*_DAMAGE, Image.DecompressionBombError) as error:
        raise GlyphgateError(f"{name} is damaged, or not an image: {error}") from error


def is_animated(image: Image.Image) -> bool:
    # The further pictures in a phone's JPEG are depth and gain maps.
    return image.format != "MPO" and bool(getattr(image, "is_animated", False))


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Open a picture, and turn whatever goes wrong while it is decoded into a clear error."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path, formats=_FORMATS)
        with image:
            check_size(path, *image.size)
            _check_ending(path, image.format)
            yield image
    except Image.DecompressionBombError as error:
        raise GlyphgateError(f"{path} is over the limit of {limits.PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        state = "not an image" if path.stat().st_size else "empty"
        raise GlyphgateError(f"{path} is {state}; generate it again") from error
    except _DAMAGE as error:
        raise GlyphgateError(f"{path} is truncated or damaged: {error}") from error


def check_size(path: Path | str, width: int, height: int) -> None:
    if width * height > limits.PIXELS:
        raise GlyphgateError(
            f"{path} is {width} x {height}, over the limit of {limits.PIXELS:,} pixels"
        )


def check_frames(path: Path | str, frames: int) -> None:
    if not frames:
        raise GlyphgateError(f"{path} holds no frames")
    if frames > limits.FRAMES:
        raise GlyphgateError(f"{path} is over the limit of {limits.FRAMES:,} frames")


def _check_ending(path: Path, kind: str | None) -> None:
    """Pillow takes a file that stops between two frames for a whole one."""
    if kind in _ENDINGS:
        with path.open("rb") as stream:
            stream.seek(max(0, path.stat().st_size - 4096))
            tail = stream.read()
        whole = _ENDINGS[kind] in tail if kind == "PNG" else tail.rstrip(b"\0\r\n").endswith(b";")
        if not whole:
            raise EOFError(f"the {kind} has no end marker")


def to_pixels(image: Image.Image) -> Pixels:
    """Upright 8-bit RGB, with a fourth channel if the picture has a clear ground."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # convert() would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    elif image.mode == "F":
        return from_array(np.asarray(image))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def from_array(array: NDArray[np.generic]) -> Pixels:
    """One frame of 8- or 16-bit integers, or of floats from 0 to 1; channels last or first."""
    if array.ndim == 3 and array.shape[2] > 4 and array.shape[0] in (1, 3, 4):
        array = array.transpose(1, 2, 0)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if not array.size or (array.ndim != 2 and array.shape[2:] not in ((3,), (4,))):
        raise GlyphgateError(f"an array of shape {array.shape} is not a picture")
    if array.dtype != np.uint8:
        top = 1 if array.dtype.kind == "f" else 65535 if array.dtype == np.uint16 else 255
        levels = array.astype(np.float32) / top
        if not np.isfinite(levels).all():
            raise GlyphgateError("its pixels hold NaN or infinity")
        if levels.min() < -0.01 or levels.max() > 1.01:
            raise GlyphgateError(
                f"{array.dtype} pixels must run from 0 to {top}, "
                f"not from {levels.min() * top:g} to {levels.max() * top:g}"
            )
        array = np.rint(levels.clip(0, 1) * 255).astype(np.uint8)
    return to_pixels(Image.fromarray(np.ascontiguousarray(array)))
