"""The pools that batches are played on, and the near end of a worker process."""

import logging
import selectors
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Protocol

from msgspec import msgpack, structs

from harness.errors import HarnessError
from harness.execution import frames
from harness.execution.frames import Batch, BatchResult, GuestHost, Logged, Question, Setup
from harness.machine import available_cores, claim_cores
from harness.match.players import MakePlayer, Player
from harness.match.records import MatchSpec, pack
from harness.match.referee import Referee, play
from harness.processes.keeper import GuardedProcess

_log = logging.getLogger(__name__)
_CLOSING_SECONDS = 10
_decode = msgpack.Decoder(BatchResult | Question | Logged).decode


class Pool(Protocol):
    # How long a batch should take for the cost of sending it not to matter.
    batch_seconds: float

    @property
    def capacity(self) -> int:
        """How many batches may be in flight."""

    def submit(self, batch: Batch) -> None: ...

    def collect(self, seconds: float) -> Sequence[tuple[list[MatchSpec], BatchResult]]:
        """Get the batches that have come back, waiting at most that long for the first."""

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
        self._host = GuestHost(guests or {})
        self._worker: GuardedProcess | None = None

    def send(self, batch: Batch) -> None:
        if self._worker is None:
            try:
                self._worker = GuardedProcess(["-m", "harness.execution.worker"])
            except OSError as error:
                raise HarnessError(f"could not start a worker: {error.strerror}") from None
            _log.debug("started a worker, on cores %s", self._setup.cores or "of any number")
            self._write(self._setup)
        self._write(batch)

    def fileno(self) -> int:
        """The descriptor that is readable once `receive` has something to read."""
        assert self._worker
        assert self._worker.process.stdout
        return self._worker.process.stdout.fileno()

    def receive(self) -> BatchResult | None:
        """Deal with the worker's next frame. Returns None unless that ends the batch."""
        data = frames.read(self.fileno())
        if data is None:
            assert self._worker
            self._worker.end()
            self._worker = None
            return BatchResult()
        frame: BatchResult | Question | Logged = _decode(data)
        if isinstance(frame, Logged):
            logging.getLogger(frame.logger).log(frame.level, "%s", frame.message)
        elif isinstance(frame, Question):
            self._write(self._host.answer(frame))
        return frame if isinstance(frame, BatchResult) else None

    def begin_closing(self, gently: bool) -> None:
        """Tell the worker to end. Gently means that bots whose match is over get their second."""
        if self._worker and not gently:
            self._worker.cut_off()
        elif self._worker and (requests := self._worker.process.stdin):
            with suppress(OSError):
                requests.close()

    def finish_closing(self) -> list[str]:
        """Wait for the worker to end, and return its last warnings."""
        warnings = []
        if worker := self._worker:
            impatience = threading.Timer(_CLOSING_SECONDS, worker.cut_off)
            impatience.start()
            try:
                while data := frames.read(self.fileno()):
                    if isinstance(frame := _decode(data), BatchResult):
                        warnings += frame.warnings
            finally:
                impatience.cancel()
                worker.end()
        self._claims.close()
        return warnings

    def _write(self, frame: object) -> None:
        assert self._worker
        assert self._worker.process.stdin
        with suppress(BrokenPipeError):  # If the worker has died, `receive` finds out.
            frames.write(self._worker.process.stdin, frame)


class LocalPool:
    """Plays on worker processes of this machine."""

    batch_seconds = 0.2

    def __init__(self, setup: Setup, jobs: int, guests: Mapping[str, MakePlayer]) -> None:
        self.capacity = jobs
        # With too few cores to go round, the system shares them out more fairly than we could.
        pinned = jobs * setup.resources.cores <= available_cores()
        self._workers = [WorkerLink(setup, pinned, guests) for _ in range(jobs)]
        self._free = self._workers[::-1]
        self._busy = selectors.DefaultSelector()

    def submit(self, batch: Batch) -> None:
        worker = self._free.pop()
        worker.send(batch)
        self._busy.register(worker.fileno(), selectors.EVENT_READ, (worker, batch.specs))

    def collect(self, seconds: float) -> list[tuple[list[MatchSpec], BatchResult]]:
        returned: list[tuple[list[MatchSpec], BatchResult]] = []
        deadline = monotonic() + seconds
        while not returned and (left := deadline - monotonic()) > 0:
            for key, _ in self._busy.select(left):
                worker, specs = key.data
                if (result := worker.receive()) is not None:
                    self._busy.unregister(key.fd)
                    returned.append((specs, result))
                    self._free.append(worker)
        return returned

    def close(self, gently: bool) -> list[str]:
        for worker in self._workers:
            worker.begin_closing(gently)
        self._busy.close()
        return [warning for worker in self._workers for warning in worker.finish_closing()]


class InProcessPool:
    """Plays right here, where every seat is a guest's and so no worker is needed."""

    batch_seconds = 0.05
    capacity = 1

    def __init__(self, guests: Mapping[str, MakePlayer]) -> None:
        self._guests = guests
        self._specs: list[MatchSpec] = []

    def submit(self, batch: Batch) -> None:
        self._specs = batch.specs

    def collect(self, seconds: float) -> list[tuple[list[MatchSpec], BatchResult]]:
        started, matches = monotonic(), []
        for spec in self._specs:
            players: list[Player] = [self._guests[bot]() for bot in spec.bots]
            matches.append(pack(play(Referee(spec), players.__getitem__)))
        played, self._specs = self._specs, []
        return [(played, BatchResult(matches, monotonic() - started))] if played else []

    def close(self, gently: bool) -> list[str]:
        return []
