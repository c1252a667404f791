"""What the core is handed for a sample, wherever it came from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xxhash

from glyphgate.errors import GlyphgateError
from glyphgate.files import content_digest, digest
from glyphgate.outputs.clips import Clip, even_clip, open_clip
from glyphgate.outputs.images import Pixels, decode_image
from glyphgate.outputs.memory import frames_of
from glyphgate.paths import user_path
from glyphgate.sample import Sample, Tile


class Output(NamedTuple):
    """An image or a clip. It is decoded only if an observation of its `content` is not cached."""

    content: str  # a digest
    open: Callable[[], Clip]
    path: Path | None = None
    file_content: str | None = None  # the digest of the file at `path`

    def check_unchanged(self) -> None:
        """Call after decoding. What was read must not be scored or cached as another picture's."""
        if self.path and from_file(self.path).content != self.file_content:
            raise GlyphgateError(
                f"{self.path} was changed while it was being scored; give each output a file of "
                "its own, and score it once it is written"
            )


def from_file(path: Path, content: str | None = None) -> Output:
    """`content` saves hashing a file whose digest is known."""
    try:
        content = content or content_digest(path)
    except OSError as error:
        raise GlyphgateError(f"cannot read {path}: {error.strerror}") from error
    return Output(content, partial(open_clip, path), path, content)


def from_value(value: object, axes: str | None = None, length: int | None = 1) -> Output:
    """A path, or pictures in memory. `axes` and `length` are as for `frames_of`."""
    if isinstance(value, str | Path):
        return from_file(user_path(value))
    frames = frames_of(value, axes, length)
    content = digest([(frame.shape, xxhash.xxh3_128_hexdigest(frame.data)) for frame in frames])
    return Output(content, partial(even_clip, "it", [partial(_itself, one) for one in frames]))


def _itself(pixels: Pixels) -> Pixels:
    return pixels


def tile_of(output: Output, tile: Tile) -> Output:
    """One cell of a grid. What is left over at the right and below is in none."""

    def opened() -> Clip:
        clip = output.open()
        if len(clip.times) > 1:
            raise GlyphgateError(f"{clip.name} is a clip, and only a picture can be a grid")
        (whole,) = (frame.picture() for frame in clip.frames("all"))
        if not whole.any():
            raise GlyphgateError(f"no output: every tile of {clip.name} is black")
        height, width = whole.shape[0] // tile.rows, whole.shape[1] // tile.columns
        if not height * width:
            raise GlyphgateError(f"{clip.name} is too small for a grid")
        row, column = divmod(tile.place, tile.columns)
        cell = whole[row * height :, column * width :][:height, :width].copy()
        return even_clip(clip.name, [partial(_itself, cell)])

    return output._replace(content=digest([output.content, tile]), open=opened)


def reference_of(sample: Sample) -> Output:
    """The real image or clip that a sample names."""
    if isinstance(sample.reference, Path):
        if not sample.reference.exists():
            raise GlyphgateError(f"its reference {sample.reference} does not exist")
        return from_file(sample.reference)
    assert sample.reference
    encoded, name = sample.reference(), "its reference"
    decoders: list[Callable[[], Pixels]] = [partial(decode_image, name, encoded)]
    return Output(xxhash.xxh3_128_hexdigest(encoded), partial(even_clip, name, decoders))
