"""The CPU and memory limits of the container, which the machine's own figures do not show.

Linux keeps them in control groups, in two versions. A limit holds for every group below its own.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# For version 2 and version 1: the files of the limit and of the use, and the prefix of statistics.
_MEMORY = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def cpu_limit() -> float | None:
    """How many cores' worth of time this process may use, if that is limited."""
    limits = []
    for group in _groups("cpu"):
        words = _words(group / "cpu.max")
        words = words or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(words) == 2 and words[0].isdecimal():  # no limit is written as "max" or -1
            limits.append(int(words[0]) / int(words[1]))
    return min(limits, default=None)


def memory_left() -> int | None:
    """The bytes that are left under a limit. Cached files count as free: Linux gives them back."""
    left = []
    for group in _groups("memory"):
        words = _words(group / "memory.stat")
        statistics = dict(zip(words[::2], words[1::2], strict=False))
        for limit_file, use_file, prefix in _MEMORY:
            limit, use = _words(group / limit_file), _words(group / use_file)
            if limit and use and limit[0].isdecimal():
                cached = (statistics.get(f"{prefix}{kind}active_file", 0) for kind in ("", "in"))
                left.append(max(0, int(limit[0]) - int(use[0]) + sum(map(int, cached))))
    return min(left, default=None)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it.

    A container may see its own group as the topmost, under a path that names the host's groups.
    """
    with suppress(OSError):  # on another system than Linux
        for line in _MEMBERSHIP.read_text("utf-8", "surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                top, own = _GROUPS / controller if controllers else _GROUPS, Path(path.lstrip("/"))
                yield from (top / group for group in (own, *own.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text("ascii").split()
    except OSError:
        return []
