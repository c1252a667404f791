"""Read an ONNX file's metadata without loading its graph, which a cached run has no use for."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from glyphgate.errors import GlyphgateError

_METADATA = 14  # the field's number in ModelProto


def metadata(path: Path) -> dict[str, str]:
    """The model's `metadata_props`."""
    try:
        with path.open("rb") as stream:
            entries = [
                dict(_fields(io.BytesIO(entry), (1, 2)))
                for _, entry in _fields(stream, (_METADATA,))
            ]
        return {entry[1].decode(): entry.get(2, b"").decode() for entry in entries}
    except (IndexError, KeyError, ValueError, OverflowError, OSError) as error:
        raise GlyphgateError(f"{path} is damaged, or no ONNX model") from error


def _fields(stream: BinaryIO, wanted: tuple[int, ...]) -> Iterator[tuple[int, bytes]]:
    """At these levels, protobuf's fields are numbers or have a length."""
    while stream.read(1) and stream.seek(-1, io.SEEK_CUR) >= 0:
        (number, kind), size = divmod(_varint(stream), 8), _varint(stream)
        if kind == 2 and number in wanted:
            yield number, stream.read(size)
        elif kind == 2:
            stream.seek(size, io.SEEK_CUR)


def _varint(stream: BinaryIO) -> int:
    value = shift = 0
    while (byte := stream.read(1)[0]) > 127:
        value, shift = value | (byte - 128) << shift, shift + 7
    return value | byte << shift
