"""Generated outputs, each with a record of what made it."""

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
    saw_text: bool  # whether the generator was given the text beside the prompt
    request: str  # a digest of the whole request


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
    made_for: Purpose | None = None  # if it is known
    earlier: "Record | None" = None  # of the output before, in case replacing it is interrupted


class Store:
    """The folder of outputs, as a generator writes it."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def in_use(self) -> bool:
        return (self.root / RECORDS).is_dir()

    def find(self, sample: Sample) -> tuple[Path, Record] | None:
        """The sample's output, if a generator made it and nobody has changed it since."""
        with suppress(OSError, ValidationError):
            record = self._record(sample)
            for own in filter(None, (record, record.earlier)):
                path = self._path(sample, own.suffix)
                if (
                    own.suffix in MEDIA_SUFFIXES
                    and path.is_file()
                    and content_digest(path) == own.content
                ):
                    return path, own.model_copy(update={"earlier": None})
        return None

    def suite_of(self, sample: Sample) -> list[str] | None:
        """The suite that the sample's record names. Unlike `find`, it does not read the output."""
        with suppress(OSError, ValidationError):
            purpose = self._record(sample).made_for
            return purpose.suite if purpose else None
        return None

    def put(
        self, sample: Sample, media: Media, record: Record, earlier: tuple[Path, Record] | None
    ) -> tuple[Path, Record]:
        """`earlier` is the sample's last output, which goes only once the new one is whole."""
        suffix = suffix_of(media)
        path = self._path(sample, suffix)
        old_path, old_record = earlier or (None, None)
        in_place = path == old_path or (
            isinstance(media, Path) and path.exists() and media.samefile(path)
        )
        if path.exists() and not in_place:
            raise GlyphgateError(f"{path} is in the way, and is not glyphgate's to overwrite")
        # The record comes first: a kill in between must not leave a file that looks like a user's.
        with replacing(path) as temporary:
            save(media, temporary)
            record = record.model_copy(
                update={"suffix": suffix, "content": content_digest(temporary)}
            )
            self.note(sample, record.model_copy(update={"earlier": old_record}))
        if old_path and old_path != path:
            old_path.unlink(missing_ok=True)
        return path, record

    def note(self, sample: Sample, record: Record) -> None:
        """Store the record of the sample's output."""
        write(self.record_path(sample), record.model_dump_json())

    def check_names(self, samples: Iterable[Sample]) -> None:
        """Refuse what could not be stored, before anything is generated."""
        owners: dict[str, str] = {}
        for sample in samples:
            path = Path(stem_of(sample))
            # Folded, because some file systems take two cases for one name.
            if (first := owners.setdefault(path.as_posix().casefold(), sample.id)) != sample.id:
                raise GlyphgateError(f"{first} and {sample.id} would be generated into one file")
            parts = path.parts[bool(path.anchor) :]
            if any(len(part.encode()) > _LONGEST_NAME for part in parts):
                raise GlyphgateError(
                    f"{sample.id!r:.60} is too long for a file's name, which may have "
                    f"{_LONGEST_NAME} bytes; give it a shorter id, or an output"
                )
            if sys.platform == "win32" and any(map(_NOT_ON_WINDOWS.search, parts)):
                raise GlyphgateError(f"Windows has no file name {path}; give {sample.id} an output")
        write(probe := self.root / RECORDS / f"probe-{os.getpid()}", "-")
        probe.unlink(missing_ok=True)

    def check_inside(self, sample: Sample) -> None:
        if not self._path(sample, ".png").parent.resolve().is_relative_to(self.root.resolve()):
            raise GlyphgateError(f"its output would lie outside {self.root}; rename it")

    def record_path(self, sample: Sample) -> Path:
        return self.root / RECORDS / f"{digest(stem_of(sample))}.json"

    def _record(self, sample: Sample) -> Record:
        return Record.model_validate_json(self.record_path(sample).read_bytes())

    def _path(self, sample: Sample, suffix: str) -> Path:
        return self.root / (stem_of(sample) + suffix)


def stem_of(sample: Sample) -> str:
    """Where a sample's output is written, short of the suffix, which depends on what is made."""
    if not sample.output:
        return sample.id
    path = Path(sample.output)
    return str(path.with_suffix("") if path.suffix.lower() in MEDIA_SUFFIXES else path)
