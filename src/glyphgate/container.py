"""Read a container's CPU and memory limits, which the host's own figures do not show.

Linux keeps them in control groups (cgroups), of which there are two versions. A group's limit also
applies to every group below it.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")

# For cgroup v2 and then v1: the limit file, the usage file, and the prefix of keys in memory.stat.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def cpu_limit() -> float | None:
    """Return how many cores' worth of time this process may use, or None if there is no limit."""
    limits = []
    for group in _groups("cpu"):
        words = _words(group / "cpu.max")
        if not words:
            words = _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(words) == 2 and words[0].isdecimal():  # no limit is written as "max" or -1
            limits.append(int(words[0]) / int(words[1]))
    return min(limits, default=None)


def memory_left() -> int | None:
    """Return the bytes that are left under the tightest limit, or None if there is no limit.

    Cached files count as free memory, because Linux drops them when it needs the space.
    """
    left = []
    for group in _groups("memory"):
        words = _words(group / "memory.stat")
        statistics = dict(zip(words[::2], words[1::2], strict=False))
        for limit_file, usage_file, prefix in _MEMORY_FILES:
            limit = _words(group / limit_file)
            usage = _words(group / usage_file)
            if limit and usage and limit[0].isdecimal():
                cached = int(statistics.get(f"{prefix}active_file", 0))
                cached += int(statistics.get(f"{prefix}inactive_file", 0))
                left.append(max(0, int(limit[0]) - int(usage[0]) + cached))
    return min(left, default=None)


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folder of this process's group, and then those of the groups above it.

    Some may not exist: a container can have its own group mounted as the root, while the group's
    path still names the host's groups.
    """
    with suppress(OSError):  # only Linux has this file
        for line in _MEMBERSHIP.read_text("utf-8", "surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root = _GROUPS / controller if controllers else _GROUPS
                group = Path(path.lstrip("/"))
                for folder in (group, *group.parents):
                    yield root / folder


def _words(path: Path) -> list[str]:
    try:
        return path.read_text("ascii").split()
    except OSError:
        return []
