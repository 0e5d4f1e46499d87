"""Starts worker processes. It imports little, so that a command can start one first of all."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.errors import HarnessError
from harness.processes.keeper import GuardedProcess

_started_early: list[GuardedProcess] = []


def start_worker() -> GuardedProcess:
    """Return a worker that waits for its `Setup`, or raise HarnessError if none can be started."""
    if _started_early:
        return _started_early.pop()
    try:
        return GuardedProcess(["-m", "harness.execution.worker"])
    except OSError as error:
        raise HarnessError(f"could not start a worker: {error.strerror}") from None


@contextmanager
def early_worker() -> Iterator[None]:
    """Start the first worker now, so that it loads while this process gets the bots ready.

    If `start_worker` has not handed it out by the end of the block, it is ended.
    """
    _started_early.append(start_worker())
    try:
        yield
    finally:
        if _started_early:
            _started_early.pop().end()
