"""Tells whether a bot was slow by itself, or because other programs had its cores."""

import os
import signal
from time import monotonic_ns, thread_time_ns
from typing import NamedTuple

from harness.processes import tree

_TICK_NANOS = 10**9 // os.sysconf("SC_CLK_TCK")
_PROBE_NANOS = 50_000_000
# Fields of /proc/PID/stat, counted from the one after the name.
_OWN_TIMES = slice(11, 13)
_CHILDREN_TIMES = slice(13, 15)
_IGNORED_SIGNALS = 30


class CpuUse(NamedTuple):
    """The CPU time that a process tree has had, up to one moment. It is 0 except on Linux."""

    at: int
    running: int  # In nanoseconds, with the threads and children that have ended.
    runnable: dict[str, int]  # By thread: the time that it ran, or was ready to.
    uncertainty: int  # How far `running` may be too low, where it is known only in ticks.
    is_complete: bool  # If a process ignores SIGCHLD, its children's time is lost.

    @classmethod
    def of(cls, pid: int) -> "CpuUse":
        """Measure a process and its descendants now."""
        running = uncertainty = 0
        runnable = {}
        is_complete = True
        for member in tree.members(pid):
            by_live_threads = 0
            for thread in tree.threads(member):
                ran, waited, _ = map(int, (tree.read(f"{thread}/schedstat") or b"0 0 0").split())
                by_live_threads += ran
                runnable[thread] = ran + waited
            fields = tree.read(f"/proc/{member}/stat").rpartition(b")")[2].split()
            own = _TICK_NANOS * sum(map(int, fields[_OWN_TIMES]))
            by_children = _TICK_NANOS * sum(map(int, fields[_CHILDREN_TIMES]))
            total = max(by_live_threads, own) + by_children
            running += total
            if total > by_live_threads:
                uncertainty += 2 * _TICK_NANOS
            if fields and int(fields[_IGNORED_SIGNALS]) & (1 << (signal.SIGCHLD - 1)):
                is_complete = False
        return cls(monotonic_ns(), running, runnable, uncertainty, is_complete)

    def idle_since(self, before: "CpuUse") -> int:
        """Return a lower bound on the nanoseconds in which none of the tree ran."""
        return self.at - before.at - (self.running + self.uncertainty - before.running)

    def starved_since(self, before: "CpuUse") -> int:
        """Return a lower bound on the nanoseconds that the tree waited for other programs.

        Its own threads and children that wait for each other do not count.
        """
        waits = (wanted - before.runnable.get(name, 0) for name, wanted in self.runnable.items())
        return max(waits, default=0) - (self.running + self.uncertainty - before.running)


def is_busy() -> bool:
    """Whether other programs are taking much of this thread's core, found by trying to use it."""
    began, ran = monotonic_ns(), thread_time_ns()
    while monotonic_ns() < began + _PROBE_NANOS:
        pass
    return thread_time_ns() - ran < 0.75 * (monotonic_ns() - began)
