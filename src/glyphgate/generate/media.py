"""Store whatever a generator returns, without loss."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from glyphgate.errors import GlyphgateError
from glyphgate.outputs.backgrounds import on_contrasting_background
from glyphgate.outputs.clips import open_clip
from glyphgate.outputs.images import Pixels
from glyphgate.outputs.layout import LayoutError
from glyphgate.outputs.locate import MEDIA_SUFFIXES
from glyphgate.outputs.memory import frames_of
from glyphgate.paths import user_path

Media = Path | list[Pixels]

SOURCE_SIZE = "The model keeps the size of its source, so the size that was set has no effect"


@dataclass(frozen=True)
class Made:
    """A generator's result, with remarks for the report on how it was made."""

    result: Any
    remarks: list[str]


def as_media(result: Any, length: int) -> Media:
    """Turn a generator's result into a file to copy, or frames to encode.

    `length` is the number of frames that was asked for.
    """
    if isinstance(result, str | Path):
        path = user_path(result)
        if not path.is_dir() and not (path.is_file() and path.suffix.lower() in MEDIA_SUFFIXES):
            raise GlyphgateError(f"it returned {str(result)!r:.200}, which is no image or clip")
        frames = []
        # A file is decoded too, because a broken one must not be kept and reused.
        for frame in open_clip(path).frames("all"):
            if path.is_dir():
                frames.append(frame.picture())
        return frames or path
    try:
        return frames_of(result, length=length)
    except LayoutError as error:
        raise GlyphgateError(f"{error}; return frames x height x width x channels") from error


def suffix_of(media: Media) -> str:
    """Return the suffix of the file in which `media` will be stored."""
    if isinstance(media, Path):
        return media.suffix.lower()
    return ".png" if len(media) == 1 else ".mkv"


def save(media: Media, path: Path) -> None:
    """Copy a file, or encode frames."""
    if isinstance(media, Path):
        shutil.copyfile(media, path)
    elif len(media) == 1:
        Image.fromarray(media[0]).save(path, "PNG", compress_level=3)
    else:
        from glyphgate.outputs.video import write_lossless

        write_lossless(path, list(map(on_contrasting_background, media)))
