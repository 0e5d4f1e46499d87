"""Takes the lock on the file that it is given as it starts, and for a while after each match."""

import fcntl
import sys
import time

from plain import play


def hold(seconds):
    with open(sys.argv[1], "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        time.sleep(seconds)


hold(0)
play(on_end=lambda: hold(0.1), reuse=True)
