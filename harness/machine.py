"""What this machine gives us, and whether it has run out: cores, memory and disk space.

In a container or a service, the limits are those of our control group and of the groups above it.
"""

import errno
import math
import os
import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

_PROC = Path("/proc")
_LEAST_FREE_BYTES = 256 << 10  # With less than this left, a disk counts as full.
_DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cpu_quota() -> float | None:
    """Return how many cores' worth of time we may use, or None if there is no quota."""
    quotas = []
    for group in _control_groups("cpu"):
        words = _words(group / "cpu.max")
        if not words:  # In cgroup v1, the quota and its period are in two files.
            words = _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        # No quota is written as `max` in version 2, and as -1 in version 1.
        if len(words) == 2 and words[0].isdigit():
            quotas.append(int(words[0]) / int(words[1]))
    return min(quotas, default=None)


def available_cores() -> int:
    """Count the cores in our affinity mask, or fewer under a CPU quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _within_quota(count or 1)


def memory_per_core() -> int:
    """Return the bytes of memory that the machine, or our group, has for each usable core."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _control_groups("memory"):
        words = _words(group / "memory.max") + _words(group / "memory.limit_in_bytes")
        sizes += map(int, filter(str.isdigit, words))
    return min(sizes) // _within_quota(os.cpu_count() or 1)


def out_of_memory_kills() -> int:
    """Count the processes killed for lack of memory: in our group, or else on the machine."""
    names = ("memory.events", "memory.oom_control")
    group_files = [group / name for group in _control_groups("memory") for name in names]
    for words in map(_words, [*group_files, _PROC / "vmstat"]):
        if "oom_kill" in words:
            return int(words[words.index("oom_kill") + 1])
    return 0


def why_disk_is_full(folder: str | Path) -> str | None:
    """Return the system's reason why nothing more fits into this folder, or None if there is room.

    This writes a small file, since only writing reveals a quota.
    """
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(_LEAST_FREE_BYTES))
    except OSError as error:
        return os.strerror(error.errno) if error.errno in _DISK_FULL_ERRORS else None
    return None


def full_disks() -> list[str]:
    """List the mount points of the writable file systems that have no space left."""
    import psutil

    full = []
    for disk in psutil.disk_partitions(all=True):
        with suppress(OSError):
            usage = os.statvfs(disk.mountpoint)
            if usage.f_blocks and not usage.f_bavail and not usage.f_flag & os.ST_RDONLY:
                full.append(disk.mountpoint)
    return full


def _within_quota(cores: int) -> int:
    return min(cores, math.ceil(cpu_quota() or cores))


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield our control group's folder for a controller, then its parents', in cgroup v1 or v2."""
    our_groups: dict[str, Path] = {}
    for line in _text(_PROC / "self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        our_groups |= dict.fromkeys(controllers.split(","), Path(path))
    for line in _text(_PROC / "self/mountinfo").splitlines():
        mount, _, source = line.partition(" - ")
        kind, *_, options = source.split()
        if kind == "cgroup2" or (kind == "cgroup" and controller in options.split(",")):
            root, mount_point = (Path(_unescaped(word)) for word in mount.split()[3:5])
            # The line of cgroup v2 in /proc/self/cgroup names no controller.
            group = our_groups.get("" if kind == "cgroup2" else controller, root)
            # A container sees only its own part of the tree.
            inner = group.relative_to(root) if group.is_relative_to(root) else Path()
            yield from (mount_point / path for path in (inner, *inner.parents))


def _unescaped(word: str) -> str:
    """Decode the octal escapes with which mountinfo writes spaces and the like."""
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), word)


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _words(path: Path) -> list[str]:
    return _text(path).split()


def claim_cores(count: int, claims: ExitStack) -> list[int]:
    """Reserve `count` cores that no other worker has until `claims` closes, and list them.

    The list is empty if too few are free, or if cores cannot be reserved on this machine.
    """
    # A quota means a machine shared with other containers, which cannot see our claims.
    if not hasattr(os, "sched_getaffinity") or cpu_quota():
        return []
    claimed = []
    with ExitStack() as attempt:
        for core in sorted(os.sched_getaffinity(0)):
            # An abstract socket's name is a machine-wide lock that needs no file or clean-up.
            try:
                lock = attempt.enter_context(socket.socket(socket.AF_UNIX))
                lock.bind(f"\0tabletop-harness/core/{core}")
            except OSError:
                continue
            claimed.append(core)
            if len(claimed) == count:
                claims.push(attempt.pop_all())
                return claimed
    return []
