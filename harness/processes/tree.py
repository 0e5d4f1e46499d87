"""Finds, measures, stops and ends a process with all its descendants, always by process id."""

import contextlib
import ctypes
import os
import signal
import sys
from collections.abc import Collection, Iterable
from functools import partial

LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None) if LINUX else None
# psutil reads every process on the machine to find one's children. This is 50 times faster.
_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


def adopt_orphans() -> None:
    """Keep detached descendants in this process's tree. It lasts through exec. Linux only."""
    if _libc:
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent(by: signal.Signals) -> None:
    """Have this process sent that signal when its parent ends. Linux only."""
    if _libc:
        _libc.prctl(_PR_SET_PDEATHSIG, int(by), 0, 0, 0)


def read(path: str) -> bytes:
    """Read a file of /proc, which is empty if the process has gone."""
    # This runs hundreds of times a second, and a file object would double its cost.
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return b"".join(iter(partial(os.read, descriptor, 4096), b""))
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def threads(pid: int) -> list[str]:
    """List the folders in /proc of a process's threads. There are none if it has gone."""
    try:
        return [f"/proc/{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def children(pid: int) -> list[int]:
    """List the ids of a process's children. There are none if it has gone."""
    if _LISTS_CHILDREN:
        return [int(child) for path in threads(pid) for child in read(f"{path}/children").split()]
    import psutil

    try:
        return [child.pid for child in psutil.Process(pid).children()]
    except psutil.Error:
        return []


def members(pid: int) -> list[int]:
    """List the ids of a process and of all its descendants, parents first."""
    found = [pid]
    for member in found:
        found.extend(children(member))
    return found


def send(pids: Iterable[int], number: signal.Signals) -> None:
    """Send a signal to each of these processes that is still there."""
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def freeze(pid: int) -> list[int]:
    """Stop a tree from the top down, so that none can fork unseen, and return its ids."""
    found = [pid]
    for member in found:
        send([member], signal.SIGSTOP)
        found.extend(children(member))
    return found


def pause(pid: int) -> list[int]:
    """Stop a bot, which leads its process group, and return the ids that SIGCONT will wake it by.

    Off Linux, nobody adopts the bots if their worker is killed. But POSIX then hangs up on a
    stopped group in the worker's session, and wakes it. So there, only that group is stopped.
    """
    if LINUX:
        return freeze(pid)
    send([-pid], signal.SIGSTOP)
    return [-pid]


def kill(pid: int) -> None:
    """Kill a process and all its descendants."""
    send(freeze(pid), signal.SIGKILL)


def kill_adopted(keep: Collection[int] = ()) -> None:
    """Kill and reap every child that is not in `keep`, whoever started it."""
    while strays := set(children(os.getpid())).difference(keep):
        for stray in strays:
            kill(stray)
        for stray in strays:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(stray, 0)


def resident_bytes(pids: list[int], in_files: int, limit: int) -> int:
    """The memory that these processes hold. It may be overstated while it is within the limit.

    `in_files` is what they keep in files that live in memory, and may have mapped as well.
    """
    if not LINUX:
        return sum(map(_resident_by_psutil, pids))
    sizes = [int((read(f"/proc/{p}/statm") or b"0 0").split()[1]) * _PAGE_BYTES for p in pids]
    if sum(sizes) + in_files <= limit or len(pids) == 1:
        return sum(sizes) + in_files
    # Forked processes share pages. Counting each page once is slow, so it waits till now.
    import psutil

    held = mapped = 0
    for pid, size in zip(pids, sizes, strict=True):
        try:
            process = psutil.Process(pid)
            maps = process.memory_maps() if in_files else []
            held += process.memory_full_info().pss
            mapped += sum(each.pss for each in maps if each.path.startswith(("/dev/shm/", "/tmp/")))
        except psutil.Error:
            held += size
    return held + max(0, in_files - mapped)


def _resident_by_psutil(pid: int) -> int:
    import psutil

    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0
