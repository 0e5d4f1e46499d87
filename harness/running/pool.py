"""Where batches are played."""

import selectors
from collections.abc import Sequence
from typing import Protocol

from harness.machine import available_cores
from harness.records import MatchSpec
from harness.running.worker import Batch, Played, Setup
from harness.running.worker_link import WorkerLink


class Pool(Protocol):
    # How long a batch should take for the cost of sending it not to matter.
    batch_seconds: float

    @property
    def capacity(self) -> int:
        """How many batches may be in flight."""

    def submit(self, batch: Batch) -> None: ...

    def collect(self, seconds: float) -> Sequence[tuple[list[MatchSpec], Played]]:
        """The batches that have come back, waiting at most that long for the first."""

    def close(self, gently: bool) -> list[str]:
        """End the workers and their bots. Returns the workers' last warnings."""


class LocalPool:
    batch_seconds = 0.2

    def __init__(self, setup: Setup, jobs: int) -> None:
        self.capacity = jobs
        # With too few cores to go round, the system shares them out more fairly than we could.
        pinned = jobs * setup.allowance.cores <= available_cores()
        self._workers = [WorkerLink(setup, pinned) for _ in range(jobs)]
        self._free = self._workers[::-1]
        self._busy = selectors.DefaultSelector()

    def submit(self, batch: Batch) -> None:
        worker = self._free.pop()
        worker.send(batch)
        self._busy.register(worker.fileno(), selectors.EVENT_READ, (worker, batch.specs))

    def collect(self, seconds: float) -> list[tuple[list[MatchSpec], Played]]:
        returned = []
        for key, _ in self._busy.select(seconds):
            worker, specs = key.data
            self._busy.unregister(key.fd)
            returned.append((specs, worker.receive()))
            self._free.append(worker)
        return returned

    def close(self, gently: bool) -> list[str]:
        for worker in self._workers:
            worker.begin_closing(gently)
        self._busy.close()
        return [warning for worker in self._workers for warning in worker.finish_closing()]
