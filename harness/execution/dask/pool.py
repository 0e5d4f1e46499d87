"""A Dask cluster as a pool. Dask places the batches, and runs again those of a worker that dies."""

import hashlib
import os
import pickle
import queue
import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker
from msgspec import msgpack

from harness import limits
from harness.errors import HarnessError, UsageError
from harness.execution.dask import agent
from harness.execution.dask.worker_check import WorkerCheck, check_identity
from harness.execution.frames import Batch, BatchResult, Task
from harness.execution.jobs import JobT, WorkerDied, read_report
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.text import counted
from harness.versions.copies import entries_below
from harness.versions.snapshot import Roster, Snapshot

_FETCH_SECONDS = 30
_TICK_SECONDS = 0.25


class ClusterPool:
    """Plays on the workers of a Dask client, which it takes over and closes.

    Its methods raise HarnessError if the scheduler has gone.
    """

    batch_seconds = 0.5

    def __init__(
        self, client: Client, roster: Roster, resources: ResourceLimits, reporter: Reporter
    ) -> None:
        self._client, self._reporter = client, reporter
        self._run = f"harness-{secrets.token_hex(6)}"
        # The specs or the job of each future, with the workers that could take it when it was sent.
        self._in_flight: dict[Future[bytes], tuple[Any, dict[str, int]]] = {}
        self._done: queue.SimpleQueue[Future[bytes]] = queue.SimpleQueue()
        self._had_workers = True
        try:
            bots = roster.bots
            snapshots = {name: bot.to_json() for name, bot in bots.items()}
            private = {name: _private_files(bot) for name, bot in bots.items()}
            order = agent.Order(self._run, snapshots, private, roster.sandbox, resources)
            self._check = WorkerCheck(client, order, _contents(bots))
            self._await_workers()
        except BaseException:
            client.close(timeout=1)
            raise

    def _await_workers(self) -> None:
        check = self._check
        try:
            # The scheduler unpickles each task, so it needs the harness too.
            check_identity(lambda: self._client.run_on_scheduler(agent.identity))
        except HarnessError as error:
            raise UsageError(f"the scheduler cannot be used: {error}") from None
        check.start()
        while check.is_preparing or not (check.ready or check.refusals.qsize()):
            self._check_cluster(warn=False)
            time.sleep(0.05)
        if not check.ready:
            reasons = [check.refusals.get() for _ in range(check.refusals.qsize())]
            raise UsageError("\n".join(["no worker can play:", *reasons]))
        self._check_cluster()
        workers, threads = len(check.ready), sum(check.ready.values())
        self._reporter.tell(
            f"Playing on {counted(workers, 'worker')}, {counted(threads, 'match')} at a time"
        )

    def _check_cluster(self, warn: bool = True) -> None:
        check = self._check
        if self._client.status != "running":
            raise HarnessError("the scheduler has gone; run the same command again once it is back")
        while warn and check.refusals.qsize():
            self._reporter.warn(check.refusals.get())
        has_workers = bool(check.ready) or check.is_preparing
        if self._had_workers and not has_workers:
            self._reporter.tell("Waiting for workers to join the scheduler")
        self._had_workers = has_workers

    @property
    def capacity(self) -> int:
        """How many batches may be in flight. It changes as workers join and leave."""
        # One batch waits behind each that is being played, to hide the round trip.
        return 2 * sum(self._check.ready.values())

    def submit(self, batch: Batch) -> None:
        """Send a batch to the scheduler."""
        self._send(batch, batch.specs)

    def run(self, jobs: Iterable[JobT]) -> Iterator[tuple[JobT, object]]:
        """Have the workers do these jobs, and yield the values that each reports once it ends."""
        waiting = deque(jobs)
        while waiting or self._in_flight:
            while waiting and len(self._in_flight) < self.capacity:
                job = waiting.popleft()
                self._send(Task(pickle.dumps(job)), job)
            for job, result in self.collect(_TICK_SECONDS):
                if result.error:
                    raise HarnessError(result.error)
                for value in list(map(read_report, result.reports)) or [WorkerDied()]:
                    yield job, value

    def _send(self, work: Batch | Task, subject: object) -> None:
        self._check_cluster()
        future = self._client.submit(
            agent.play, self._run, msgpack.encode(work), resources={self._run: 1}, pure=False
        )
        self._in_flight[future] = subject, self._check.ready
        future.add_done_callback(self._done.put)

    def collect(self, seconds: float) -> list[tuple[Any, BatchResult]]:
        """Return the batches or jobs that have come back, waiting that long for the first."""
        futures = []
        with suppress(queue.Empty):
            futures.append(self._done.get(timeout=seconds))
            while True:
                futures.append(self._done.get_nowait())
        self._check_cluster()
        if not futures:
            self._cancel_stranded()
        return [
            (self._in_flight.pop(future)[0], self._result(future))
            for future in futures
            if future in self._in_flight
        ]

    def _cancel_stranded(self) -> None:
        """Dask does not look at a waiting task again when a worker gains its resource."""
        ready = self._check.ready
        for future, (_, candidates) in self._in_flight.items():
            if ready.keys().isdisjoint(candidates):
                future.cancel()

    def _result(self, future: "Future[bytes]") -> BatchResult:
        if future.cancelled():
            return BatchResult()
        try:
            return msgpack.decode(future.result(timeout=_FETCH_SECONDS), type=BatchResult)
        except (KilledWorker, TimeoutError):
            return BatchResult()
        except Exception as error:
            self._check_cluster()
            raise HarnessError(f"a batch failed on the cluster: {error!r}") from None

    def close(self, gently: bool) -> list[str]:
        """Close the client, and if `gently`, first end the bots and return their warnings."""
        self._check.stop()
        warnings = {}
        # Workers end their bots by themselves if this does not reach them.
        with suppress(Exception):
            if gently and self._check.ready:
                self._client.cancel(list(self._in_flight))
                ready = list(self._check.ready)
                warnings = self._client.run(agent.release, self._run, workers=ready)
        with suppress(Exception):
            self._client.close(timeout=1)
        return [warning for own in warnings.values() for warning in own]


def _private_files(bot: Snapshot) -> dict[bytes, bytes]:
    """Read a bot's own `.env` files and its state, by their paths from its folder."""
    paths = {name: path for name, path in bot.local.env_files.items() if "/" not in name}
    if bot.local.state:
        entries = entries_below(bot.local.state, bot.manifest.state)
        paths |= {name: entry.source for name, entry in entries.items() if entry.source}
    return {os.fsencode(name): Path(path).read_bytes() for name, path in paths.items()}


def _contents(bots: dict[str, Snapshot]) -> dict[str, bytes]:
    """Read the bots' files now, so that a worker that joins after an edit gets this version."""
    for name, bot in bots.items():
        if sum(file.size for file in bot.files.values()) > limits.BOT_BYTES:
            raise UsageError(f"bot {name}: its files come to more than the limit of 2 GB")
    sources = {digest: path for bot in bots.values() for digest, path in bot.local.contents.items()}
    contents = {digest: Path(path).read_bytes() for digest, path in sources.items()}
    for digest, content in contents.items():
        if hashlib.sha256(content).hexdigest() != digest:
            raise UsageError(f"{sources[digest]} changed while it was being read; run this again")
    return contents
