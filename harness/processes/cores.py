"""Which cores the user has given us, and which of them each worker takes.

Waking an idle core costs more than refereeing a decision, so a worker and its bots share theirs.
"""

import math
import os
import socket
from contextlib import ExitStack
from pathlib import Path


def available_cores() -> int:
    """Within the affinity mask, and within a container's CPU quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(count or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return count or 1


def claim_cores(count: int, claims: ExitStack) -> list[int]:
    """Cores that no other worker holds, until `claims` closes. Empty if there are too few."""
    if not hasattr(os, "sched_getaffinity"):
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
