"""Replace the files that we wrote in a folder, and no others.

A hidden record beside them holds their digests. So a file that the user has put there, or has
edited since, is known to be the user's.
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

_RECORD, _DRAFT = ".glyphgate-files.json", ".glyphgate-draft-"


class _Record(BaseModel):
    format: Literal[1] = 1
    suite: list[str] = []  # whose run the folder holds
    files: dict[str, list[str]] = {}  # by name: the digests that a file of ours may have


class OwnFiles:
    """`looks_ours` decides about files that no record names, as in a folder that was copied."""

    def __init__(self, folder: Path, looks_ours: Callable[[Path], bool] = lambda _: False) -> None:
        self.folder, self._looks_ours = folder, looks_ours

    @property
    def suite(self) -> list[str]:
        return self._read().suite

    @suite.setter
    def suite(self, names: list[str]) -> None:
        self._write(self._read().model_copy(update={"suite": names}))

    def holds(self, name: str) -> bool:
        """Whether a file of this name is there, and is ours."""
        if not (path := self.folder / name).is_file():
            return False
        digests = self._read().files.get(name)
        return self._looks_ours(path) if digests is None else content_digest(path) in digests

    def check_free(self, names: Collection[str]) -> None:
        """Refuse if a file of the user's has one of these names."""
        for name in names:
            if (self.folder / name).exists() and not self.holds(name):
                raise GlyphgateError(
                    f"{self.folder / name} is in the way and would be lost: it was edited, or is "
                    "not glyphgate's. Move it, or choose another --out"
                )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder in which to prepare files for `commit`."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            folder = Path(mkdtemp(prefix=_DRAFT, dir=self.folder))
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
        except OSError as error:
            raise GlyphgateError(f"cannot write in {self.folder}: {error.strerror}") from error

    def commit(self, draft: Path, names: Collection[str]) -> None:
        """Move these files in, in this order. One that the draft lacks is removed."""
        record = self._read()
        for name in names:  # the old and the new are both ours, wherever this is interrupted
            both = (folder / name for folder in (self.folder, draft))
            record.files[name] = [content_digest(path) for path in both if path.is_file()]
        self._write(record)
        for name in names:
            if (draft / name).exists():
                (draft / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink(missing_ok=True)

    def write(self, name: str, content: str | bytes) -> None:
        """Replace one file, which the caller has found free."""
        with self.draft() as draft:
            write(draft / name, content)
            self.commit(draft, [name])

    def forget(self) -> None:
        """Remove the record, once the files that it names are gone."""
        (self.folder / _RECORD).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove the drafts of a process that was killed. No other may be at work here."""
        for draft in self.folder.glob(f"{_DRAFT}*"):
            shutil.rmtree(draft, ignore_errors=True)

    def _read(self) -> _Record:
        with suppress(OSError, ValidationError):
            return _Record.model_validate_json((self.folder / _RECORD).read_bytes())
        return _Record()

    def _write(self, record: _Record) -> None:
        write(self.folder / _RECORD, record.model_dump_json())
