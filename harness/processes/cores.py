"""Which cores each worker takes.

Waking an idle core costs more than refereeing a decision, so a worker and its bots share theirs.
"""

import os
import socket
from contextlib import ExitStack

from harness.machine import cpu_quota


def claim_cores(count: int, claims: ExitStack) -> list[int]:
    """Cores that no other worker holds, until `claims` closes. Empty if there are too few."""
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
