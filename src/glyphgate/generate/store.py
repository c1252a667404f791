"""Store generated outputs, each with a record of what made it."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from glyphgate.errors import GlyphgateError
from glyphgate.files import content_digest, digest, replacing, write
from glyphgate.generate.media import Media, save, suffix_of
from glyphgate.outputs.locate import MEDIA_SUFFIXES, RECORDS
from glyphgate.sample import Sample

_LONGEST_NAME = 250  # bytes, which leaves room for a suffix
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


class Purpose(BaseModel):
    """What an output was made for."""

    suite: list[str]
    prompt: str
    text: str
    saw_text: bool  # whether the generator was given the text as well as the prompt
    request: str  # a digest of the whole request
    source: str = ""  # a digest of the source and the edit, if there are any


class Record(BaseModel):
    """What made an output."""

    format: Literal[1] = 1
    id: str
    suffix: str = ""
    content: str = ""  # the file's digest: a file that differs has become the user's own
    model: str
    label: str
    request: str
    epoch: str = ""
    sources: dict[str, str] | None = None  # the user's source files that were loaded by then
    remarks: list[str] = []
    made_for: Purpose | None = None  # None if the record does not say
    # The record of the output that this one replaces, in case the replacement is interrupted.
    earlier: "Record | None" = None


class Store:
    """The folder of outputs, as a generator writes it."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def in_use(self) -> bool:
        return (self.root / RECORDS).is_dir()

    def find(self, sample: Sample) -> tuple[Path, Record] | None:
        """Return a sample's output and its record, if it was generated and is unchanged since."""
        with suppress(OSError, ValidationError):
            latest = self._read_record(sample)
            for record in (latest, latest.earlier):
                if record is None or record.suffix not in MEDIA_SUFFIXES:
                    continue
                path = self._path(sample, record.suffix)
                if path.is_file() and content_digest(path) == record.content:
                    return path, record.model_copy(update={"earlier": None})
        return None

    def suite_of(self, sample: Sample) -> list[str] | None:
        """Return the suite that a sample's record names, without reading the output itself."""
        with suppress(OSError, ValidationError):
            purpose = self._read_record(sample).made_for
            return purpose.suite if purpose else None
        return None

    def put(
        self, sample: Sample, media: Media, record: Record, earlier: tuple[Path, Record] | None
    ) -> tuple[Path, Record]:
        """Store a sample's output. Returns its path and its completed record.

        `earlier` is the sample's last output. It is removed only once the new one is whole.
        """
        suffix = suffix_of(media)
        path = self._path(sample, suffix)
        old_path, old_record = earlier or (None, None)
        in_place = path == old_path or (
            isinstance(media, Path) and path.exists() and media.samefile(path)
        )
        if path.exists() and not in_place:
            raise GlyphgateError(f"{path} is in the way, and is not glyphgate's to overwrite")
        # The record is written before the file is moved into place. If the process were killed
        # between the two the other way round, it would leave a file that looks like the user's.
        with replacing(path) as temporary:
            save(media, temporary)
            record = record.model_copy(
                update={"suffix": suffix, "content": content_digest(temporary)}
            )
            self.write_record(sample, record.model_copy(update={"earlier": old_record}))
        if old_path and old_path != path:
            old_path.unlink(missing_ok=True)
        return path, record

    def write_record(self, sample: Sample, record: Record) -> None:
        write(self.record_path(sample), record.model_dump_json())

    def check_names(self, samples: Iterable[Sample]) -> None:
        """Refuse file names that cannot be used, or a read-only folder, before generating."""
        owners: dict[str, str] = {}
        for sample in samples:
            path = Path(stem_of(sample))
            # Folded, because some file systems take two cases for one name.
            first = owners.setdefault(path.as_posix().casefold(), sample.id)
            if first != sample.id:
                raise GlyphgateError(f"{first} and {sample.id} would be generated into one file")
            parts = path.parts[1:] if path.anchor else path.parts
            if any(len(part.encode()) > _LONGEST_NAME for part in parts):
                raise GlyphgateError(
                    f"{sample.id!r:.60} is too long for a file's name, which may have "
                    f"{_LONGEST_NAME} bytes; give it a shorter id, or an output"
                )
            if sys.platform == "win32" and any(map(_NOT_ON_WINDOWS.search, parts)):
                raise GlyphgateError(f"Windows has no file name {path}; give {sample.id} an output")
        probe = self.root / RECORDS / f"probe-{os.getpid()}"
        write(probe, "-")
        probe.unlink(missing_ok=True)

    def check_inside(self, sample: Sample) -> None:
        if not self._path(sample, ".png").parent.resolve().is_relative_to(self.root.resolve()):
            raise GlyphgateError(f"its output would lie outside {self.root}; rename it")

    def record_path(self, sample: Sample) -> Path:
        return self.root / RECORDS / f"{digest(stem_of(sample))}.json"

    def _read_record(self, sample: Sample) -> Record:
        return Record.model_validate_json(self.record_path(sample).read_bytes())

    def _path(self, sample: Sample, suffix: str) -> Path:
        return self.root / (stem_of(sample) + suffix)


def stem_of(sample: Sample) -> str:
    """Return the path of a sample's output without its suffix, which depends on what is made."""
    if not sample.output:
        return sample.id
    path = Path(sample.output)
    return str(path.with_suffix("") if path.suffix.lower() in MEDIA_SUFFIXES else path)
