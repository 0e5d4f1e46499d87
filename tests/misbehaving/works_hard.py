"""Needs 60% of its move time in CPU, for its first few moves."""

import sys
import time

from plain import play


def work(message):
    until = time.process_time() + 0.6 * message["move_ms"] / 1000
    while message["id"] < int(sys.argv[1]) + 2 and time.process_time() < until:
        pass


play(work)
