"""Runs inside a Dask worker: sets up the bots, and plays batches as a local pool does."""

import asyncio
import hashlib
import select
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from distributed import Status, get_worker
from msgspec import Struct, msgpack

import harness
from harness.errors import HarnessError
from harness.processes.program import Allowance
from harness.roster import bundle as bundles
from harness.roster.bundle import Bundle, Contents
from harness.roster.prepare import prepare_copy
from harness.running.worker import Batch, Played, Setup
from harness.running.worker_link import WorkerLink

# A coordinator may be killed, so its bots are ended as soon as it stops asking for them.
_IDLE_SECONDS = 2.0
_WATCH_SECONDS = 0.25


class Order(Struct, frozen=True):
    """What a worker needs for a run. `run` is also the Dask resource that marks it as ready."""

    run: str
    bundles: list[Bundle]
    sandbox: bool
    allowance: Allowance


@cache
def identity() -> str:
    """The harness's version, with a digest of its code: two checkouts may share a number."""
    digest = hashlib.sha256()
    house = find_spec("harness.bots")
    assert house and house.origin
    bots, package = Path(house.origin).parent, Path(harness.__file__).parent
    for root in (package, bots):
        for path in sorted(root.rglob("*.py")):
            if path.relative_to(root).parts[0] not in ("bots", "kits"):
                digest.update(path.read_bytes())
    return f"{harness.__version__}+{digest.hexdigest()[:8]}"


def _cache(worker: Any) -> Path:
    # Beside the worker's own folder, which Dask removes when the worker stops.
    return Path(worker.local_directory).parent / "harness-bots"


def lacking(order: bytes, dask_worker: Any) -> list[int]:
    """The indexes of the bundles whose files have yet to come here."""
    wanted = msgpack.decode(order, type=Order).bundles
    return [
        i for i, each in enumerate(wanted) if not bundles.is_unpacked(each, _cache(dask_worker))
    ]


async def receive(parcel: bytes, dask_worker: Any) -> None:
    bundle, contents = msgpack.decode(parcel, type=tuple[Bundle, Contents])
    await asyncio.to_thread(bundles.unpack, bundle, contents, _cache(dask_worker))


async def prepare(order: bytes, dask_worker: Any) -> str | None:
    """Build the bots, and take the run's batches from now on. Returns why not, if it cannot."""
    decoded = msgpack.decode(order, type=Order)
    try:
        programs = [
            await asyncio.to_thread(
                prepare_copy, bundle, _cache(dask_worker), decoded.sandbox, lambda _: None
            )
            for bundle in decoded.bundles
        ]
    except HarnessError as error:
        return str(error)
    _crews[decoded.run, dask_worker.id] = _Crew(
        Setup(programs, decoded.allowance, name=str(dask_worker.name))
    )
    await dask_worker.set_resources(**{decoded.run: dask_worker.state.nthreads})
    return None


def play(run: str, batch: bytes) -> bytes:
    worker = get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        has_scheduler = worker.status not in (Status.closing, Status.closed)
        return has_scheduler and worker.state.tasks[key].state != "cancelled"

    try:
        played = _crews[run, worker.id].play(msgpack.decode(batch, type=Batch), is_wanted)
    except HarnessError as error:
        played = Played(error=str(error))
    if played.error:
        played = Played(error=f"worker {worker.name}: {played.error}")
    return msgpack.encode(played)


class _Crew:
    """One run's worker processes here: one for each thread that is playing."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._idle: dict[threading.Timer, WorkerLink] = {}
        self._lock = threading.Lock()
        self.last_warnings: list[str] = []

    def play(self, batch: Batch, is_wanted: Callable[[], bool]) -> Played:
        link = self._take()
        try:
            link.send(batch)
            waiting = select.poll()
            waiting.register(link.fileno(), select.POLLIN)
            while not waiting.poll(1000 * _WATCH_SECONDS):
                if not is_wanted():
                    _close(link)
                    return Played()
            played = link.receive()
        except BaseException:
            _close(link)
            raise
        timer = threading.Timer(_IDLE_SECONDS, lambda: self._dismiss(timer))
        timer.daemon = True
        with self._lock:
            self._idle[timer] = link
        timer.start()
        return played

    def _take(self) -> WorkerLink:
        with self._lock:
            if not self._idle:
                return WorkerLink(self._setup)
            timer, link = self._idle.popitem()
        timer.cancel()
        return link

    def _dismiss(self, timer: threading.Timer) -> None:
        with self._lock:
            link = self._idle.pop(timer, None)
        if link:
            self.last_warnings += _close(link)

    def dismiss_all(self) -> None:
        for timer in list(self._idle):
            timer.cancel()
            self._dismiss(timer)


async def release(run: str, dask_worker: Any) -> list[str]:
    """End the run's bots here. Returns the last warnings about them."""
    crew = _crews.pop((run, dask_worker.id), None)
    if crew:
        await asyncio.to_thread(crew.dismiss_all)
    return crew.last_warnings if crew else []


def _close(link: WorkerLink) -> list[str]:
    link.begin_closing(gently=True)
    return link.finish_closing()


_crews: dict[tuple[str, str], _Crew] = {}
