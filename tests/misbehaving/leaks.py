"""Leaks with each match: `memory` or `files`. In a new process it is always within its limits."""

import resource
import sys
import time

from plain import play

kept = []


def act(message):
    if len(message["view"]["remaining"][message["turn"]["color"]]) != 21:
        return
    if sys.argv[1] == "files":
        kept.extend(open(__file__) for _ in range(10))  # noqa: SIM115
    else:
        kept.append(b"x" * (20 << 20))
        briefly = b"x" * (130 << 20)
        time.sleep(0.1)
        del briefly
        time.sleep(0.05)


resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
play(act, reuse=True)
