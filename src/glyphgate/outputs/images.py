"""Decode pictures to the RGB pixels that a viewer would see."""

import io
import mmap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence, PngImagePlugin, UnidentifiedImageError

from glyphgate import limits
from glyphgate.errors import GlyphgateError

Pixels = NDArray[np.uint8]  # height x width x RGB; a freshly decoded picture may be RGBA

# Only these are allowed, because some of Pillow's other formats run external programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_DECODING_ERRORS = (OSError, SyntaxError, ValueError, EOFError, IndexError, RuntimeError)
_TOO_DIM = (
    "its pixels have 16 bits or more, but none is above 255, so that it looks black; "
    "save it with 8 bits"
)
# Generators store workflows in a PNG's text, and those outgrow Pillow's limit for one chunk. Its
# limit for all chunks together still applies.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)


class RangeError(GlyphgateError):
    """An array's values lie outside the range that its type has for pixels."""


def load_image(path: Path) -> Pixels:
    """Decode a still picture from a file. An animation is an error."""
    with opened(path) as image:
        if is_animated(image):
            raise GlyphgateError(f"{path} is a clip, where an image was expected")
        is_16_bit = any(";16" in str(tile[3]) for tile in getattr(image, "tile", ()))
        try:
            pixels = to_pixels(image)
        except GlyphgateError as error:
            raise GlyphgateError(f"{path}: {error}") from error
    # Pillow keeps only the high byte of 16-bit colour, so a very dim picture decodes as black.
    if is_16_bit and not pixels[..., :3].any():
        import cv2

        exact = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if exact is not None and exact.any():
            raise GlyphgateError(f"{path}: {_TOO_DIM}")
    return pixels


def decode_image(name: str, content: bytes) -> Pixels:
    """Decode a picture from bytes, such as a data set holds. `name` is for error messages."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            check_size(name, *image.size)
            return to_pixels(image)
    except (*_DECODING_ERRORS, Image.DecompressionBombError) as error:
        raise GlyphgateError(f"{name} is damaged, or not an image: {error}") from error


def as_jpeg(pixels: Pixels) -> Pixels:
    """Save a picture as a JPEG with Pillow's defaults, and decode it again."""
    saved = io.BytesIO()
    Image.fromarray(pixels).save(saved, "JPEG")
    return decode_image("it", saved.getvalue())


def is_animated(image: Image.Image) -> bool:
    """Whether an image is an animation.

    A TIFF with one page larger than the rest is a still picture with thumbnails. For such a file,
    this also seeks to that page.
    """
    # The extra pictures in a phone's JPEG (MPO) are depth and gain maps.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    areas = [page.width * page.height for page in islice(ImageSequence.Iterator(image), 16)]
    has_main_page = areas.count(max(areas)) == 1 and len(areas) < 16
    image.seek(areas.index(max(areas)) if has_main_page else 0)
    check_size("it", *image.size)
    return not has_main_page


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
    except _DECODING_ERRORS as error:
        raise GlyphgateError(f"{path} is truncated or damaged: {error}") from error


def check_size(path: Path | str, width: int, height: int) -> None:
    """Refuse a frame that is over the limit."""
    if width * height > limits.PIXELS:
        raise GlyphgateError(
            f"{path} is {width} x {height}, over the limit of {limits.PIXELS:,} pixels"
        )
    if max(width, height) > limits.SIDE:
        raise GlyphgateError(
            f"{path} is {width} x {height}, over the limit of {limits.SIDE:,} pixels on a side"
        )


def check_levels(path: Path | str, frames: Iterable[Pixels]) -> None:
    """Refuse an 8-bit output whose values are only 0 and 1, as if they had not been scaled to 255.

    All the frames are judged together, because a single frame of a fade can be that dark.
    """
    highest = 0
    for frame in frames:
        highest = max(highest, _highest_level(frame))
        if highest > 1:
            return
    if highest:
        raise GlyphgateError(
            f"{path} has 8-bit pixels of only 0 and 1, so that it looks black; "
            "they must run to 255, or be floats or booleans"
        )


def _highest_level(frame: Pixels) -> int:
    """Return an opaque frame's highest colour value, or a transparent frame's highest alpha.

    Black letters on a transparent background show only in the alpha channel.
    """
    if frame.shape[2] == 3 or frame[..., 3].min() == 255:
        return int(frame[..., :3].max())
    return int(frame[..., 3].max())


def check_frames(path: Path | str, frames: int) -> None:
    """Refuse a clip that is empty, or over the limit."""
    if not frames:
        raise GlyphgateError(f"{path} holds no frames")
    if frames > limits.FRAMES:
        raise GlyphgateError(f"{path} is over the limit of {limits.FRAMES:,} frames")


def _check_ending(path: Path, kind: str | None) -> None:
    """Require a PNG's or GIF's end marker. Pillow accepts a file that stops between two frames."""
    if kind not in ("PNG", "GIF"):
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        complete = data.rfind(b"IEND\xaeB`\x82") > 0 if kind == "PNG" else _gif_ends(data)
    if not complete:
        raise EOFError(f"the {kind} has no end marker")


def _gif_ends(data: mmap.mmap) -> bool:
    """Whether a GIF has its end marker.

    The marker is a single byte that can also occur in pixel data, so this walks through the blocks.
    """
    offset = 13 + _gif_palette_size(data[10])
    with suppress(IndexError):
        while data[offset] != ord(";"):
            if data[offset] == ord("!"):  # an extension
                offset += 2
            elif data[offset] == ord(","):  # an image
                offset += 11 + _gif_palette_size(data[offset + 9])
            else:  # padding
                offset += 1
                continue
            while data[offset]:  # each sub-block starts with its length, and 0 ends them
                offset += data[offset] + 1
            offset += 1
        return True
    return False


def _gif_palette_size(flags: int) -> int:
    return 3 * 2 ** (flags % 8 + 1) if flags > 127 else 0


def to_pixels(image: Image.Image) -> Pixels:
    """Convert an image to upright 8-bit RGB, or to RGBA if it has transparency."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # convert() would clip 16-bit grey to white
        levels = np.asarray(image)
        if levels.min() < 0 or levels.max() > 65535:
            raise GlyphgateError("its pixels lie outside 0 to 65,535; save it with 8 or 16 bits")
        if 0 < levels.max() <= 255:
            raise GlyphgateError(_TOO_DIM)
        image = Image.fromarray((levels >> 8).astype(np.uint8))
    elif image.mode == "F":
        return from_array(np.asarray(image))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def from_array(array: NDArray[np.generic]) -> Pixels:
    """Convert one frame, with any channels last, to 8-bit pixels.

    The array may hold 8-bit or 16-bit integers, booleans, or floats from 0 to 1.
    """
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.dtype != np.uint8:
        # `top` is the value of white. Integers that stay within `too_dim` have the wrong scale.
        if array.dtype.kind in "fb":
            top, too_dim = 1, None
        elif array.dtype.kind == "u" and array.dtype.itemsize == 2:
            top, too_dim = 65535, 255
        else:
            top, too_dim = 255, 1
        if too_dim is not None and 0 < array.max() <= too_dim:
            wanted = f"they must run to {top}; or make them uint8, floats or booleans"
            raise GlyphgateError(f"its {array.dtype} pixels reach only {array.max()}, but {wanted}")
        levels = array.astype(np.float32) / top
        if not np.isfinite(levels).all():
            raise GlyphgateError("its pixels hold NaN or infinity")
        if levels.min() < -0.01 or levels.max() > 1.01:
            raise RangeError(
                f"{array.dtype} pixels must run from 0 to {top}, "
                f"not from {levels.min() * top:g} to {levels.max() * top:g}"
            )
        array = np.rint(levels.clip(0, 1) * 255).astype(np.uint8)
    if array.shape[2:] == (3,):
        if array.flags.c_contiguous:
            return np.array(array, np.uint8)
        # A tensor's planes are interleaved several times as fast if each is copied whole.
        return np.asarray(np.stack(list(array.transpose(2, 0, 1)), axis=2), np.uint8)
    return to_pixels(Image.fromarray(np.ascontiguousarray(array)))
