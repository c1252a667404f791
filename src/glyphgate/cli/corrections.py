"""Find the picture that a row of `calibrate`'s manifest is about.

A row that the report page has written may name a `frame` of a clip or a `tile` of a picture. It
also has the `output_digest` of what was scored, and a `copy` of that in the run folder.
"""

import sys
from collections.abc import Mapping
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.outputs.clips import open_clip
from glyphgate.outputs.locate import OutputFolder
from glyphgate.outputs.output import Output, from_file, from_value, tile_of
from glyphgate.publish.diffs import printable
from glyphgate.sample import Sample, Tile


def picture_of(sample: Sample, folder: OutputFolder) -> Output:
    """Return a sample's picture. If its output has moved or changed, the copy stands in."""
    copy = sample.extra.get("copy")
    if not isinstance(copy, dict) or _is_unchanged(sample, folder):
        return _part_of(folder.find(sample), sample.extra, sample.id)
    path = Path(str(copy.get("output")))
    if not path.is_file():
        raise GlyphgateError(
            f"the output of {sample.id} has moved or changed since it was corrected, and its copy "
            f"{path} is gone too"
        )
    notice = f"The output of {sample.id} has moved or changed, so the report's JPEG of it is read."
    print(printable(notice), file=sys.stderr)
    return _part_of(path, copy, sample.id)


def _is_unchanged(sample: Sample, folder: OutputFolder) -> bool:
    try:
        content = from_file(folder.find(sample)).content
    except GlyphgateError:
        return False
    return content.startswith(str(sample.extra.get("output_digest") or ""))


def _part_of(path: Path, row: Mapping[str, object], name: str) -> Output:
    frame = row.get("frame")
    if frame not in (None, ""):
        return _frame_of(path, str(frame).strip(), name)
    match row.get("tile"):
        case None | "":
            return from_file(path)
        case [int(place), int(columns), int(rows)] if rows > 0 and 0 <= place < columns * rows:
            return tile_of(from_file(path), Tile(place, columns, rows))
    raise GlyphgateError(f"`tile` of {name} must be [number from 0, columns, rows]")


def _frame_of(path: Path, number: str, name: str) -> Output:
    clip = open_clip(path)
    for frame in clip.frames("all"):
        if str(frame.number) == number:
            return from_value(frame.pixels())
    last = len(clip.times) - 1
    raise GlyphgateError(
        f"`frame` of {name} is {number!r:.40}, but {path} has the frames 0 to {last}"
    )
