"""Which suite a folder of outputs or a run folder belongs to."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from glyphgate.benchmarks.sources import is_benchmark_name
from glyphgate.files import digest, short
from glyphgate.own_files import OwnFiles

RUNS = "glyphgate-runs"


@dataclass(frozen=True)
class Owner:
    """Identifies a suite by what the user named to run it: absolute paths and benchmarks' names."""

    sources: tuple[str, ...] = ()

    @classmethod
    def of(cls, sources: Sequence[str], folder: Path = Path()) -> "Owner":
        """Build an owner from sources, whose paths may be relative to `folder`."""
        return cls(
            tuple(
                source if is_benchmark_name(source) else str((folder / source).resolve())
                for source in sources
            )
        )

    def seen_from(self, folder: Path) -> list[str]:
        """Return the sources to store in `folder`. Paths are relative, so a project can move."""
        return [
            source if is_benchmark_name(source) else _relative(source, folder)
            for source in self.sources
        ]

    @property
    def exists(self) -> bool:
        return all(is_benchmark_name(source) or Path(source).exists() for source in self.sources)

    def has_moved_to(self, other: "Owner") -> bool:
        """Whether this suite's files are gone, and the other's files have the same names."""
        our_names = [Path(source).name for source in self.sources]
        their_names = [Path(source).name for source in other.sources]
        return our_names == their_names and not self.exists

    def __str__(self) -> str:
        return " with ".join(str(short(Path(source))) for source in self.sources)


def default_run_folder(home: str | Path, name: str, owner: Owner, shard: object) -> Path:
    """Return `glyphgate-runs/NAME`, with a digest appended if another suite has that folder."""
    shard_suffix = ""
    if isinstance(shard, list | tuple) and len(shard) == 2:
        shard_suffix = f"-{shard[0]}of{shard[1]}"
    plain = Path(home, RUNS, name + shard_suffix)
    with_digest = plain.with_name(f"{name}-{digest(owner.seen_from(plain))[:6]}{shard_suffix}")
    holder = Owner.of(OwnFiles(plain).suite, plain)
    taken = holder.sources and owner.sources and holder != owner and holder.exists
    return with_digest if taken or with_digest.exists() else plain


def _relative(path: str, folder: Path) -> str:
    start = folder.resolve()
    if Path(path).drive != start.drive:
        return path
    # The "./" keeps the path from being taken for a benchmark's name.
    return f"./{Path(os.path.relpath(path, start)).as_posix()}"
