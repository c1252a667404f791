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

Pixels = NDArray[np.uint8]  # height x width x RGB; as decoded, RGBA too

# Named, because some of Pillow's other formats run outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, RuntimeError)
_DIM = (
    "its pixels have 16 bits or more, but none is above 255, so that it looks black; "
    "save it with 8 bits"
)
# Workflows in a PNG's text outgrow Pillow's limit for one chunk. Its limit for all of them holds.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)


def load_image(path: Path) -> Pixels:
    """A still picture."""
    with opened(path) as image:
        if is_animated(image):
            raise GlyphgateError(f"{path} is a clip, where an image was expected")
        deep = any(";16" in str(tile[3]) for tile in getattr(image, "tile", ()))
        try:
            pixels = to_pixels(image)
        except GlyphgateError as error:
            raise GlyphgateError(f"{path}: {error}") from error
    if deep and not pixels[..., :3].any():  # Pillow keeps only the high bytes of deep colour
        import cv2

        whole = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if whole is not None and whole.any():
            raise GlyphgateError(f"{path}: {_DIM}")
    return pixels


def decode_image(name: str, content: bytes) -> Pixels:
    """A picture that came as bytes, as from a data set."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            check_size(name, *image.size)
            return to_pixels(image)
    except (*_DAMAGE, Image.DecompressionBombError) as error:
        raise GlyphgateError(f"{name} is damaged, or not an image: {error}") from error


def as_jpeg(pixels: Pixels) -> Pixels:
    """What is left of a picture that Pillow has saved as a JPEG with its defaults."""
    Image.fromarray(pixels).save(saved := io.BytesIO(), "JPEG")
    return decode_image("it", saved.getvalue())


def is_animated(image: Image.Image) -> bool:
    """A TIFF with a thumbnail is none, and is turned to its main picture."""
    # The further pictures in a phone's JPEG are depth and gain maps.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    areas = [page.width * page.height for page in islice(ImageSequence.Iterator(image), 16)]
    alone = areas.count(max(areas)) == 1 and len(areas) < 16
    image.seek(areas.index(max(areas)) if alone else 0)
    check_size("it", *image.size)
    return not alone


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
    """Refuse an output that was meant to run from 0 to 1. One frame of a fade may look so."""
    highest = 0
    for frame in frames:
        if (highest := max(highest, _highest_level(frame))) > 1:
            return
    if highest:
        raise GlyphgateError(
            f"{path} has 8-bit pixels of only 0 and 1, so that it looks black; "
            "they must run to 255, or be floats or booleans"
        )


def _highest_level(frame: Pixels) -> int:
    """Of its colours if it is opaque. Otherwise of its alpha, where black letters may be."""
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
    """Pillow takes a file that stops between two frames for a whole one."""
    if kind in ("PNG", "GIF"):
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if not (data.rfind(b"IEND\xaeB`\x82") > 0 if kind == "PNG" else _gif_ends(data)):
                raise EOFError(f"the {kind} has no end marker")


def _gif_ends(data: mmap.mmap) -> bool:
    """Its end marker is one byte, which can be told from pixels only by going block by block."""

    def palette(flags: int) -> int:
        return 3 * 2 ** (flags % 8 + 1) if flags > 127 else 0

    place = 13 + palette(data[10])
    with suppress(IndexError):
        while (block := data[place]) != ord(";"):
            if block not in b",!":  # padding
                place += 1
                continue
            place += 2 if block == ord("!") else 11 + palette(data[place + 9])
            while length := data[place]:
                place += length + 1
            place += 1
        return True
    return False


def to_pixels(image: Image.Image) -> Pixels:
    """Upright 8-bit RGB, with a fourth channel if the picture has a clear ground."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # convert() would clip 16-bit grey to white
        levels = np.asarray(image)
        if levels.min() < 0 or levels.max() > 65535:
            raise GlyphgateError("its pixels lie outside 0 to 65,535; save it with 8 or 16 bits")
        if 0 < levels.max() <= 255:
            raise GlyphgateError(_DIM)
        image = Image.fromarray((levels >> 8).astype(np.uint8))
    elif image.mode == "F":
        return from_array(np.asarray(image))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def from_array(array: NDArray[np.generic]) -> Pixels:
    """One frame of 8- or 16-bit integers, or of floats from 0 to 1, with any channels last."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.dtype != np.uint8:
        deep = array.dtype.kind == "u" and array.dtype.itemsize == 2
        top = 1 if array.dtype.kind in "fb" else 65535 if deep else 255
        if top > 1 and 0 < array.max() <= top // 256 + (not deep):
            wanted = f"they must run to {top}; or make them uint8, floats or booleans"
            raise GlyphgateError(f"its {array.dtype} pixels reach only {array.max()}, but {wanted}")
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
