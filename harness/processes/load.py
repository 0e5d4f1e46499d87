"""Tells whether a bot was slow by itself, or because other programs had its cores."""

import os
import signal
from time import monotonic_ns, thread_time_ns
from typing import NamedTuple

from harness.processes import tree

_TICK_NANOS = 10**9 // os.sysconf("SC_CLK_TCK")
_PROBE_NANOS = 50_000_000
_IGNORED_SIGNALS = 30  # The index of that field in /proc/PID/stat, after the name.


class CpuUse(NamedTuple):
    """What a process tree has had of the cores, up to one moment. Only Linux tells."""

    at: int
    running: int  # In nanoseconds, with the threads and children that have ended.
    wanting: dict[str, int]  # By thread: the time that it ran, or was ready to.
    doubt: int  # How far `running` may be too low, where it is known only in ticks.
    is_complete: bool  # If a process ignores SIGCHLD, its children's time is lost.

    @classmethod
    def of(cls, pid: int) -> "CpuUse":
        running, wanting, doubt, is_complete = 0, {}, 0, True
        for member in tree.members(pid):
            alive = 0
            for thread in tree.threads(member):
                ran, waited, _ = map(int, (tree.read(f"{thread}/schedstat") or b"0 0 0").split())
                alive, wanting[thread] = alive + ran, ran + waited
            fields = tree.read(f"/proc/{member}/stat").rpartition(b")")[2].split()
            ticks = [int(field) * _TICK_NANOS for field in fields[11:15]]
            whole = max(alive, sum(ticks[:2])) + sum(ticks[2:])
            running += whole
            doubt += 2 * _TICK_NANOS * (whole > alive)
            if fields and int(fields[_IGNORED_SIGNALS]) & (1 << (signal.SIGCHLD - 1)):
                is_complete = False
        return cls(monotonic_ns(), running, wanting, doubt, is_complete)

    def idle_since(self, before: "CpuUse") -> int:
        """How long none of the tree ran, at least."""
        return self.at - before.at - (self.running + self.doubt - before.running)

    def starved_since(self, before: "CpuUse") -> int:
        """How long the tree was ready to run while something else had its cores, at least.

        Its own threads and children that wait for each other do not count.
        """
        waits = (wanted - before.wanting.get(name, 0) for name, wanted in self.wanting.items())
        return max(waits, default=0) - (self.running + self.doubt - before.running)


def is_busy() -> bool:
    """Whether other programs are taking much of this thread's core, found by trying to use it."""
    began, ran = monotonic_ns(), thread_time_ns()
    while monotonic_ns() < began + _PROBE_NANOS:
        pass
    return thread_time_ns() - ran < 0.75 * (monotonic_ns() - began)
