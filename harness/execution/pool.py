"""The pools that batches are played on, and the coordinator's link to a worker process."""

import logging
import os
import pickle
import selectors
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from time import monotonic
from typing import IO, Protocol

from msgspec import msgpack, structs

from harness.execution import frames
from harness.execution.frames import (
    Batch,
    BatchResult,
    Logged,
    Question,
    Report,
    Setup,
    Task,
)
from harness.execution.guests import GuestHost
from harness.execution.jobs import JobT, WorkerDied, read_report
from harness.execution.starting import start_worker
from harness.machine import available_cores, claim_cores
from harness.match.players import MakePlayer, Player
from harness.match.records import MatchSpec, pack
from harness.match.referee import Referee, play
from harness.processes.keeper import GuardedProcess

_log = logging.getLogger(__name__)
_CLOSING_SECONDS = 10
_decode = msgpack.Decoder(BatchResult | Question | Logged | Report).decode


class Pool(Protocol):
    """Where batches of matches are played: in this process, on workers, or on a cluster."""

    # How long a batch should take for the cost of sending it not to matter.
    batch_seconds: float

    @property
    def capacity(self) -> int:
        """How many batches may be in flight."""

    def submit(self, batch: Batch) -> None:
        """Send a batch off to be played. Fewer than `capacity` may be in flight."""

    def collect(self, seconds: float) -> Sequence[tuple[list[MatchSpec], BatchResult]]:
        """Return the batches that have come back, waiting at most that long for the first.

        Each is its specs and its result, which may hold only the first matches.
        """

    def close(self, gently: bool) -> list[str]:
        """End the workers and their bots, and return the workers' last warnings."""


class WorkerLink:
    """Has one worker play a batch at a time. If the worker dies, the next batch starts another."""

    def __init__(
        self, setup: Setup, pinned: bool = True, guests: Mapping[str, MakePlayer] | None = None
    ) -> None:
        self._claims = ExitStack()
        cores = claim_cores(setup.resources.cores, self._claims) if pinned else []
        self._setup = structs.replace(setup, cores=cores)
        self._keeps_state = any(program.state for program in setup.programs)
        self._host = GuestHost(guests or {})
        self._worker: GuardedProcess | None = None

    def send(self, work: Batch | Task) -> None:
        """Send work, after starting the worker if need be. Raises HarnessError if that fails."""
        if self._worker is None:
            self._worker = start_worker()
            self._requests = _connection(self._worker.process.stdin)
            self._answers = _connection(self._worker.process.stdout)
            _log.debug("started a worker, on cores %s", self._setup.cores or "of any number")
            self._write(self._setup)
        self._write(work)

    @property
    def is_alive(self) -> bool:
        """Whether a worker has been started, and has not been found dead."""
        return self._worker is not None

    def fileno(self) -> int:
        """The descriptor that is readable once `receive` has something to read."""
        return self._answers.fileno()

    def receive(self) -> BatchResult | Report | None:
        """Read the worker's next frame, and return it if it is a result or a report.

        A guest's question is answered, and a log record is logged. If the worker has died, this
        returns an empty result.
        """
        data = frames.read(self._answers)
        if data is None:
            assert self._worker
            self._worker.end()
            self._worker = None
            return BatchResult()
        frame: BatchResult | Question | Logged | Report = _decode(data)
        if isinstance(frame, Logged):
            logging.getLogger(frame.logger).log(frame.level, "%s", frame.message)
        elif isinstance(frame, Question):
            self._write(self._host.answer(frame))
        return frame if isinstance(frame, BatchResult | Report) else None

    def begin_closing(self, gently: bool) -> None:
        """Tell the worker to end. Gently means that bots whose match is over get time to exit.

        A bot with a `state` always does, since it may be saving that.
        """
        if self._worker and not (gently or self._keeps_state):
            self._worker.cut_off()
        elif self._worker:
            self._requests.close()

    def finish_closing(self) -> list[str]:
        """Wait for the worker to end, and return its last warnings."""
        warnings = []
        if worker := self._worker:
            time_limit = threading.Timer(_CLOSING_SECONDS, worker.cut_off)
            if not self._keeps_state:
                time_limit.start()
            try:
                while data := frames.read(self._answers):
                    frame = _decode(data)
                    if isinstance(frame, BatchResult):
                        warnings += frame.warnings
            finally:
                time_limit.cancel()
                worker.end()
        self._claims.close()
        return warnings

    def _write(self, frame: object) -> None:
        with suppress(BrokenPipeError):  # If the worker has died, `receive` finds out.
            frames.write(self._requests, frame)


def _connection(pipe: IO[bytes] | None) -> Connection:
    assert pipe
    with pipe:
        return Connection(os.dup(pipe.fileno()))


class LocalPool:
    """Plays on worker processes of this machine."""

    batch_seconds = 0.2

    def __init__(
        self, setup: Setup, jobs: int, guests: Mapping[str, MakePlayer], is_timed: bool = True
    ) -> None:
        self.capacity = jobs
        # With too few cores to go round, the system shares them out more fairly than we could.
        pinned = is_timed and jobs * setup.resources.cores <= available_cores()
        self._workers = [WorkerLink(setup, pinned, guests) for _ in range(jobs)]
        self._free = self._workers[::-1]
        self._busy = selectors.DefaultSelector()

    def submit(self, batch: Batch) -> None:
        """Send a batch to a free worker."""
        worker = self._free.pop()
        worker.send(batch)
        self._busy.register(worker.fileno(), selectors.EVENT_READ, (worker, batch.specs))

    def collect(self, seconds: float) -> list[tuple[list[MatchSpec], BatchResult]]:
        """Return the batches that have come back, waiting at most that long for the first."""
        returned: list[tuple[list[MatchSpec], BatchResult]] = []
        deadline = monotonic() + seconds
        while not returned and monotonic() < deadline:
            for key, _ in self._busy.select(deadline - monotonic()):
                worker, specs = key.data
                result = worker.receive()
                if isinstance(result, BatchResult):
                    self._busy.unregister(key.fd)
                    returned.append((specs, result))
                    self._free.append(worker)
        return returned

    def run(self, jobs: Iterable[JobT]) -> Iterator[tuple[JobT, object]]:
        """Have the workers do these jobs, and yield each value that one reports as it comes."""
        waiting = deque(jobs)
        while waiting or self._busy.get_map():
            while waiting and self._free:
                worker, job = self._free.pop(), waiting.popleft()
                worker.send(Task(pickle.dumps(job)))
                self._busy.register(worker.fileno(), selectors.EVENT_READ, (worker, job))
            for key, _ in self._busy.select():
                worker, job = key.data
                frame = worker.receive()
                if isinstance(frame, Report):
                    yield job, read_report(frame.value)
                elif frame:
                    self._busy.unregister(key.fd)
                    self._free.append(worker)
                    if not worker.is_alive:
                        yield job, WorkerDied()

    def close(self, gently: bool) -> list[str]:
        """End the workers and their bots, and return the workers' last warnings."""
        for worker in self._workers:
            worker.begin_closing(gently)
        self._busy.close()
        return [warning for worker in self._workers for warning in worker.finish_closing()]


class InProcessPool:
    """Plays in this process. Every seat is a guest's, so no worker is needed."""

    batch_seconds = 0.05
    capacity = 1

    def __init__(self, guests: Mapping[str, MakePlayer]) -> None:
        self._guests = guests
        self._specs: list[MatchSpec] = []

    def submit(self, batch: Batch) -> None:
        """Keep a batch for `collect` to play."""
        self._specs = batch.specs

    def collect(self, seconds: float) -> list[tuple[list[MatchSpec], BatchResult]]:
        """Play the batch that was submitted, however long it takes, and return it."""
        started = monotonic()
        matches = []
        for spec in self._specs:
            players: list[Player] = [self._guests[bot]() for bot in spec.bots]
            matches.append(pack(play(Referee(spec), players.__getitem__)))
        played, self._specs = self._specs, []
        return [(played, BatchResult(matches, monotonic() - started))] if played else []

    def close(self, gently: bool) -> list[str]:
        """Return no warnings, since there is nothing to end."""
        return []
