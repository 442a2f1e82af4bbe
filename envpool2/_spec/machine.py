"""The CPUs and the memory that this process may use."""

import math
import os
import resource
import sys
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path("/")


def allowed_cpus() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def usable_cpu_count(root: Path = _ROOT) -> int:
    """The size of the affinity mask, or the cgroup's quota rounded up if that is less."""
    count = len(allowed_cpus())
    for group in _cgroups(root, "cpu"):
        quota = _numbers(group / "cpu.max") or [
            *_numbers(group / "cpu.cfs_quota_us"),
            *_numbers(group / "cpu.cfs_period_us"),
        ]
        if len(quota) == 2:
            count = min(count, math.ceil(quota[0] / quota[1]))
    return count


def memory_limit(root: Path = _ROOT) -> int:
    """The least of physical memory, the cgroup's limit and the address-space limit, in bytes."""
    return min(_resident_limit(root), _address_space_limit())


def memory_left(root: Path = _ROOT) -> int:
    """The same, without what the process has taken of each."""
    pages = _numbers(root / "proc/self/statm") or [0, 0, 0]
    mapped, resident, of_files = (each * os.sysconf("SC_PAGE_SIZE") for each in pages[:3])
    return max(0, min(_resident_limit(root) - resident + of_files, _address_space_limit() - mapped))


def _address_space_limit() -> int:
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return sys.maxsize if limit == resource.RLIM_INFINITY else limit


def _resident_limit(root: Path) -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _cgroups(root, "memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return min(limits)


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """The process's group and those above it, whose limits apply too; in version 1 or 2."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            # Version 1 mounts shared controllers under their joint name, not always with a link.
            for name in {controller, controllers} if controllers else {""}:
                mount = root / "sys/fs/cgroup" / name
                yield from (mount / level for level in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """Leaves out "max" and -1, which mean no limit."""
    return [int(word) for word in _text(path).split() if word.isdigit()]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
