"""Take a folder as a generator left it: pictures and clips, not all of which ask for text."""

import json
import os
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from glyphgate import limits
from glyphgate.benchmarks import manifest, textatlas
from glyphgate.benchmarks.rows import Columns, NotSamplesError, Row, tidy
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.files import digest, reading
from glyphgate.metrics.characters import composed
from glyphgate.outputs import images
from glyphgate.outputs.locate import IMAGE_SUFFIXES, RECORDS, VIDEO_SUFFIXES, media_in
from glyphgate.own_files import RECORD
from glyphgate.prompts.embedded.find import prompt_of
from glyphgate.prompts.errors import NoTargetError
from glyphgate.prompts.target import find_target
from glyphgate.report.skipped import Skipped

_FIELDS = (*manifest.FIELDS, *manifest.SOURCE_FIELDS, *textatlas.FIELDS)
_NAMING_FIELDS = {"id", "output", "source", "image_path", "img_name"}
_LOOKED_AT = 50  # files, to see whether a folder's pictures carry prompts
_OTHER_FORMATS = (".heic", ".heif", ".jxl", ".exr", ".avi")
_TARGET_FIELDS = {"text", "prompt", "caption", "raw_text", "annotations", "source"}


class Contents(NamedTuple):
    """What a folder holds."""

    rows: list[Row]  # one for each file that has a target
    skipped: list[Skipped]
    clips: set[str]  # the ids of the rows that are clips
    with_other_quotes: list[str]  # the ids of the rows whose prompt quotes more than its target


def media_under(folder: Path) -> Iterator[Path]:
    """Yield the pictures and clips in a folder and its subfolders."""
    for here in _folders(folder):
        yield from (file for file in media_in(here) if not file.is_dir())


def _in_other_formats(folder: Path) -> Iterator[Skipped]:
    for here in _folders(folder):
        for file in sorted(here.iterdir()):
            if file.suffix.lower() in _OTHER_FORMATS and not file.name.startswith("."):
                relative = file.relative_to(folder)
                name, why = relative.with_suffix("").as_posix(), f"{file.suffix} is not decoded"
                yield Skipped(name, relative.as_posix(), "an unknown format", why)


def _folders(top: Path) -> Iterator[Path]:
    """Yield a folder and its subfolders, each only once.

    Hidden subfolders are passed over, and so are those that glyphgate wrote itself.
    """
    seen = set()
    for name, subfolders, _ in os.walk(top, onerror=_unreadable, followlinks=True):
        here = Path(name)
        is_ours = here != top and ((here / RECORDS).is_dir() or (here / RECORD).is_file())
        if is_ours or here.resolve() in seen:
            subfolders.clear()
            continue
        seen.add(here.resolve())
        # A link comes last, so that a folder keeps its own name if both are there.
        visible = (each for each in subfolders if not each.startswith((".", "__MACOSX")))
        subfolders[:] = sorted(visible, key=lambda each: ((here / each).is_symlink(), each))
        yield here


def _unreadable(error: OSError) -> None:
    raise GlyphgateError(f"cannot read {error.filename}: {error.strerror}")


def is_manifest(path: Path, columns: Mapping[str, str], media: Sequence[Path]) -> bool:
    """Tell a manifest from the workflows, settings and logs that programs save beside pictures.

    A table that cannot be read may be a manifest, and so its error is raised. `media` are the files
    beside it. If those carry their own prompts, a table that has no way to name them is a log.
    """
    if path.suffix.lower() == ".json":
        with reading(path, limits.TABLE_BYTES):
            content = path.read_bytes()
        is_one_object = content.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
        if is_one_object and not _lists_samples(content):
            return False
    try:
        rows = read_rows(path, Columns(_FIELDS, columns))
    except NotSamplesError:
        return False
    fields = rows[0].fields.keys() if rows else set()
    if not _TARGET_FIELDS & fields:
        return False
    if _NAMING_FIELDS & fields or any(file.stem == "0000" for file in media):
        return True
    return not any(map(_has_a_prompt, media[:_LOOKED_AT]))


def _has_a_prompt(file: Path) -> bool:
    try:
        return bool(prompt_of(file))
    except NoTargetError:
        return False


def _lists_samples(content: bytes) -> bool:
    """Whether a file that starts as one JSON object is a sample, or holds some."""
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError):
        return b'"text"' in content and b'"class_type"' not in content
    names = set(map(tidy, fields))
    return bool("data_list" in names or ("id" in names and names & _TARGET_FIELDS))


def contents_of(folder: Path) -> Contents:
    """Make a row of each file that has a target. A subfolder's name is its files' subset."""
    contents = Contents([], list(_in_other_formats(folder)), set(), [])
    for name, relative in _named_files(folder):
        file = folder / relative
        if not file.exists():
            raise GlyphgateError(f"{file} is a link to a file that does not exist")
        try:
            prompt = prompt_of(file)
            target = find_target(prompt)
        except NoTargetError as error:
            contents.skipped.append(Skipped(name, relative.as_posix(), error.cause, str(error)))
            continue
        fields = {"id": name, "prompt": prompt, "text": target.lines, "output": relative.as_posix()}
        contents.rows.append(Row(str(file), fields | _subset_of(relative)))
        if target.left_out:
            contents.with_other_quotes.append(name)
        if _is_clip(file):
            contents.clips.add(name)
    return contents


def rows_of_sources(folder: Path) -> list[Row]:
    """Make a row of each file, as the source of the output that has the same name."""
    rows = []
    for name, relative in _named_files(folder):
        # The output may have another suffix, unless the suffix is what tells two sources apart.
        output = relative if name == composed(relative.as_posix()) else relative.with_suffix("")
        fields = {"id": name, "source": relative.as_posix()} | _subset_of(relative)
        if name != composed(output.as_posix()):
            fields["output"] = output.as_posix()
        rows.append(Row(str(folder / relative), fields))
    return rows


def _subset_of(relative: Path) -> dict[str, str]:
    return {"subset": relative.parent.as_posix()} if relative.parent.name else {}


def _named_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield each file's id and relative path. An id keeps its suffix only to tell two apart."""
    files = list(islice(media_under(folder), limits.SAMPLES + 1))
    if len(files) > limits.SAMPLES:
        raise GlyphgateError(f"{folder} is over the limit of {limits.SAMPLES:,} samples")
    paths = [file.relative_to(folder) for file in files]
    stems = [composed(path.with_suffix("").as_posix().strip()) for path in paths]
    uses = Counter(stems)
    for path, stem in zip(paths, stems, strict=True):
        name = composed(path.as_posix()) if uses[stem] > 1 else stem
        if len(name) > limits.ID_CHARACTERS:  # some programs name a file after its whole prompt
            name = f"{name[: limits.ID_CHARACTERS - 20]}-{digest(name)[:8]}"
        yield name, path


def _is_clip(file: Path) -> bool:
    if file.suffix.lower() not in IMAGE_SUFFIXES:
        return file.suffix.lower() in VIDEO_SUFFIXES
    try:
        with images.opened(file) as image:
            return images.is_animated(image)
    except GlyphgateError:
        return False  # the error is reported when the file is scored
