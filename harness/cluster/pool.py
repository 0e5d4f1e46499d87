"""A Dask cluster as a pool. Dask places the batches, and runs again those of a worker that dies."""

import queue
import secrets
import time
from contextlib import suppress

from distributed import Client, Future, KilledWorker
from msgspec import msgpack

from harness.cluster import agent
from harness.cluster.admission import Admission, check_identity
from harness.errors import HarnessError, UsageError
from harness.processes.program import Allowance
from harness.records import MatchSpec
from harness.roster.prepare import Roster
from harness.running.audience import Audience
from harness.running.worker import Batch, Played
from harness.text import counted

_FETCH_SECONDS = 30


class ClusterPool:
    batch_seconds = 0.5

    def __init__(
        self, client: Client, roster: Roster, allowance: Allowance, audience: Audience
    ) -> None:
        self._client, self._audience = client, audience
        self._run = f"harness-{secrets.token_hex(6)}"
        # Each batch in flight, with the workers that could take it when it was sent.
        self._flying: dict[Future[bytes], tuple[list[MatchSpec], dict[str, int]]] = {}
        self._done: queue.SimpleQueue[Future[bytes]] = queue.SimpleQueue()
        self._had_workers = True
        try:
            order = agent.Order(
                self._run, list(map(roster.bundle, roster.playing)), roster.sandbox, allowance
            )
            self._admission = Admission(client, order)
            self._await_workers()
        except BaseException:
            client.close(timeout=1)
            raise

    def _await_workers(self) -> None:
        admission = self._admission
        try:
            # The scheduler unpickles each task, so it needs the harness too.
            check_identity(lambda: self._client.run_on_scheduler(agent.identity))
        except HarnessError as error:
            raise UsageError(f"the scheduler cannot be used: {error}") from None
        admission.start()
        while admission.is_preparing or not (admission.ready or admission.refusals.qsize()):
            self._check_cluster(warn=False)
            time.sleep(0.05)
        if not admission.ready:
            reasons = [admission.refusals.get() for _ in range(admission.refusals.qsize())]
            raise UsageError("\n".join(["no worker can play:", *reasons]))
        self._check_cluster()
        workers, threads = len(admission.ready), sum(admission.ready.values())
        self._audience.tell(
            f"Playing on {counted(workers, 'worker')}, {counted(threads, 'match')} at a time"
        )

    def _check_cluster(self, warn: bool = True) -> None:
        admission = self._admission
        if self._client.status != "running":
            raise HarnessError("the scheduler has gone; run the same command again once it is back")
        while warn and admission.refusals.qsize():
            self._audience.warn(admission.refusals.get())
        has_workers = bool(admission.ready) or admission.is_preparing
        if self._had_workers and not has_workers:
            self._audience.tell("Waiting for workers to join the scheduler")
        self._had_workers = has_workers

    @property
    def capacity(self) -> int:
        # One batch waits behind each that is being played, to hide the round trip.
        return 2 * sum(self._admission.ready.values())

    def submit(self, batch: Batch) -> None:
        self._check_cluster()
        future = self._client.submit(
            agent.play, self._run, msgpack.encode(batch), resources={self._run: 1}, pure=False
        )
        self._flying[future] = batch.specs, self._admission.ready
        future.add_done_callback(self._done.put)

    def collect(self, seconds: float) -> list[tuple[list[MatchSpec], Played]]:
        futures = []
        with suppress(queue.Empty):
            futures.append(self._done.get(timeout=seconds))
            while True:
                futures.append(self._done.get_nowait())
        self._check_cluster()
        if not futures:
            self._cancel_stranded()
        return [
            (self._flying.pop(future)[0], self._result(future))
            for future in futures
            if future in self._flying
        ]

    def _cancel_stranded(self) -> None:
        """Dask does not look at a waiting task again when a worker gains its resource."""
        ready = self._admission.ready
        for future, (_, candidates) in self._flying.items():
            if ready.keys().isdisjoint(candidates):
                future.cancel()

    def _result(self, future: "Future[bytes]") -> Played:
        if future.cancelled():
            return Played()
        try:
            return msgpack.decode(future.result(timeout=_FETCH_SECONDS), type=Played)
        except (KilledWorker, TimeoutError):
            return Played()
        except Exception as error:
            self._check_cluster()
            raise HarnessError(f"a batch failed on the cluster: {error!r}") from None

    def close(self, gently: bool) -> list[str]:
        self._admission.stop()
        warnings = {}
        # Workers end their bots by themselves if this does not reach them.
        with suppress(Exception):
            if gently and self._admission.ready:
                self._client.cancel(list(self._flying))
                ready = list(self._admission.ready)
                warnings = self._client.run(agent.release, self._run, workers=ready)
        with suppress(Exception):
            self._client.close(timeout=1)
        return [warning for own in warnings.values() for warning in own]
