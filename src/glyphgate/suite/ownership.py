"""Which suite a folder of outputs or a run folder belongs to."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from glyphgate.benchmarks.sources import is_name
from glyphgate.files import digest, short
from glyphgate.own_files import OwnFiles

RUNS = "glyphgate-runs"


@dataclass(frozen=True)
class Owner:
    """A suite, known by what the user named to run it: files, as whole paths, and benchmarks."""

    sources: tuple[str, ...] = ()

    @classmethod
    def of(cls, sources: Sequence[str], folder: Path = Path()) -> "Owner":
        """Paths may be relative to `folder`."""
        return cls(tuple(one if is_name(one) else str((folder / one).resolve()) for one in sources))

    def seen_from(self, folder: Path) -> list[str]:
        """As it is stored in `folder`: with relative paths, so that a project may be moved."""
        return [one if is_name(one) else _relative(one, folder) for one in self.sources]

    @property
    def exists(self) -> bool:
        return all(is_name(one) or Path(one).exists() for one in self.sources)

    def has_moved_to(self, other: "Owner") -> bool:
        """Whether it is gone, and the other's files have the same names."""
        ours, theirs = ([Path(one).name for one in each.sources] for each in (self, other))
        return ours == theirs and not self.exists

    def __str__(self) -> str:
        return " with ".join(str(short(Path(one))) for one in self.sources)


def default_run_folder(home: str | Path, name: str, owner: Owner, shard: object) -> Path:
    """It has the suite's name, and a mark after that if another suite has the name already."""
    part = "-{}of{}".format(*shard) if isinstance(shard, list | tuple) and len(shard) == 2 else ""
    plain = Path(home, RUNS, name + part)
    marked = plain.with_name(f"{name}-{digest(owner.seen_from(plain))[:6]}{part}")
    holder = Owner.of(OwnFiles(plain).suite, plain)
    taken = holder.sources and owner.sources and holder != owner and holder.exists
    return marked if taken or marked.exists() else plain


def _relative(path: str, folder: Path) -> str:
    start = folder.resolve()
    if Path(path).drive != start.drive:
        return path
    return f"./{Path(os.path.relpath(path, start)).as_posix()}"  # never a benchmark's name
