"""Replace the files that glyphgate wrote in a folder, and never the user's.

A hidden record in the folder holds the digests of our files. A file that the user has added or
edited does not match the record, and so is known to be the user's.
"""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

from pydantic import BaseModel, ValidationError

from glyphgate.errors import GlyphgateError
from glyphgate.files import content_digest, write

RECORD = ".glyphgate-files.json"
_DRAFT_PREFIX = ".glyphgate-draft-"


class _Record(BaseModel):
    format: Literal[1] = 1
    suite: list[str] = []  # the names of the suite whose run is in the folder
    files: dict[str, list[str]] = {}  # by name: the digests that a file of ours may have


class OwnFiles:
    """The files that glyphgate wrote in one folder.

    `looks_ours` decides about a file that the record does not list, as in a folder that was copied.
    """

    def __init__(self, folder: Path, looks_ours: Callable[[Path], bool] = lambda _: False) -> None:
        self.folder = folder
        self._looks_ours = looks_ours

    @property
    def suite(self) -> list[str]:
        return self._read().suite

    @suite.setter
    def suite(self, names: list[str]) -> None:
        self._write(self._read().model_copy(update={"suite": names}))

    def holds(self, name: str) -> bool:
        """Whether the folder has a file of this name that glyphgate wrote."""
        path = self.folder / name
        if not path.is_file():
            return False
        digests = self._read().files.get(name)
        return self._looks_ours(path) if digests is None else content_digest(path) in digests

    def check_free(self, names: Collection[str]) -> None:
        """Raise an error if a file of the user's has one of these names."""
        for name in names:
            if (self.folder / name).exists() and not self.holds(name):
                raise GlyphgateError(
                    f"{self.folder / name} is in the way and would be lost: it was edited, or is "
                    "not glyphgate's. Move it, or choose another --out"
                )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield an empty temporary folder in which to prepare files for `commit`."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            folder = Path(mkdtemp(prefix=_DRAFT_PREFIX, dir=self.folder))
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
        except OSError as error:
            raise GlyphgateError(f"cannot write in {self.folder}: {error.strerror}") from error

    def commit(self, draft: Path, names: Collection[str]) -> None:
        """Move the named files in from `draft`, in order. Delete those that the draft lacks."""
        record = self._read()
        # Record both the old and the new version, so either is recognised after an interruption.
        for name in names:
            versions = (self.folder / name, draft / name)
            record.files[name] = [content_digest(path) for path in versions if path.is_file()]
        self._write(record)
        for name in names:
            if (draft / name).exists():
                (draft / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink(missing_ok=True)

    def write(self, name: str, content: str | bytes) -> None:
        """Replace one file. The caller must have checked that it is not the user's."""
        with self.draft() as draft:
            write(draft / name, content)
            self.commit(draft, [name])

    def forget(self) -> None:
        """Remove the record, once the files that it names are gone."""
        (self.folder / RECORD).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove drafts that a killed process left. No other process may be using the folder."""
        for draft in self.folder.glob(f"{_DRAFT_PREFIX}*"):
            shutil.rmtree(draft, ignore_errors=True)

    def _read(self) -> _Record:
        with suppress(OSError, ValidationError):
            return _Record.model_validate_json((self.folder / RECORD).read_bytes())
        return _Record()

    def _write(self, record: _Record) -> None:
        write(self.folder / RECORD, record.model_dump_json())
