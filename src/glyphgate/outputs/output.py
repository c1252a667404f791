"""`Output` is a sample's picture or clip, whether it comes from a file or from memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xxhash

from glyphgate.errors import GlyphgateError, RunError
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
        """Raise an error if the file has changed since it was hashed. Call this after decoding.

        Otherwise one picture's reading could be scored and cached under another's digest.
        """
        if self.path and from_file(self.path).content != self.file_content:
            raise GlyphgateError(
                f"{self.path} was changed while it was being scored; give each output a file of "
                "its own, and score it once it is written"
            )


def from_file(path: Path, content: str | None = None) -> Output:
    """Make an output from a file. Pass its digest as `content`, if known, to save hashing it."""
    try:
        content = content or content_digest(path)
    except OSError as error:
        raise GlyphgateError(f"cannot read {path}: {error.strerror}") from error
    return Output(content, partial(open_clip, path), path, content)


def from_value(value: object, axes: str | None = None, length: int | None = 1) -> Output:
    """Make an output from a path or from pictures in memory. See `frames_of` for the arguments."""
    if isinstance(value, str | Path):
        return from_file(user_path(value))
    frames = frames_of(value, axes, length)
    content = digest([(frame.shape, xxhash.xxh3_128_hexdigest(frame.data)) for frame in frames])
    decoders: list[Callable[[], Pixels]] = [partial(_already_decoded, frame) for frame in frames]
    return Output(content, partial(even_clip, "it", decoders))


def _already_decoded(pixels: Pixels) -> Pixels:
    return pixels


def tile_of(output: Output, tile: Tile) -> Output:
    """Return one cell of a grid. Leftover pixels at the right and bottom belong to no cell."""
    content = digest([output.content, tile])
    return output._replace(content=content, open=partial(_open_tile, output, tile))


def _open_tile(output: Output, tile: Tile) -> Clip:
    clip = output.open()
    if len(clip.times) > 1:
        raise GlyphgateError(f"{clip.name} is a clip, and only a picture can be a grid")
    (grid,) = (frame.picture() for frame in clip.frames("all"))
    if not grid.any():
        raise GlyphgateError(f"no output: every tile of {clip.name} is black")
    height, width = grid.shape[0] // tile.rows, grid.shape[1] // tile.columns
    if height == 0 or width == 0:
        raise GlyphgateError(f"{clip.name} is too small for a grid")
    row, column = divmod(tile.place, tile.columns)
    top, left = row * height, column * width
    cell = grid[top : top + height, left : left + width].copy()
    return even_clip(clip.name, [partial(_already_decoded, cell)])


def reference_of(sample: Sample) -> Output:
    """Return the real image or clip that a sample names as its reference."""
    if isinstance(sample.reference, Path):
        if not sample.reference.exists():
            raise GlyphgateError(f"its reference {sample.reference} does not exist")
        return from_file(sample.reference)
    assert sample.reference
    encoded = sample.reference()
    name = "its reference"
    decoders: list[Callable[[], Pixels]] = [partial(decode_image, name, encoded)]
    return Output(xxhash.xxh3_128_hexdigest(encoded), partial(even_clip, name, decoders))


@contextmanager
def naming_source() -> Iterator[None]:
    """Say of an error in the block that it is about a sample's source, and not its output."""
    try:
        yield
    except RunError:
        raise
    except GlyphgateError as error:
        reason = str(error).removesuffix("; generate it again")
        raise GlyphgateError(f"its source: {reason}") from error


def source_of(sample: Sample) -> Output:
    """Return the picture or clip that a sample names as its source."""
    assert sample.source
    if not sample.source.exists():
        raise GlyphgateError(f"its source {sample.source} does not exist")
    with naming_source():
        return from_file(sample.source, sample.source_digest)


def with_source_digest(sample: Sample) -> Sample:
    """Make a source's content a part of its sample's identity."""
    if not sample.source:
        return sample
    sample = sample.model_copy(update={"source_digest": None})
    try:
        return sample.model_copy(update={"source_digest": source_of(sample).content})
    except GlyphgateError as error:
        raise GlyphgateError(f"sample {sample.id}: {error}") from error
