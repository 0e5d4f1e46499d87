"""Runs inside a Dask worker: sets up the bots, and plays batches as a local pool does."""

import asyncio
import hashlib
import os
import select
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Status, get_worker
from msgspec import Struct, msgpack
from msgspec.structs import replace

import harness
from harness.errors import HarnessError
from harness.execution.frames import Batch, BatchResult, Report, Setup, Task
from harness.execution.pool import WorkerLink
from harness.paths import replacing
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.storage.contents import FileStore
from harness.versions.commands import is_interpreter
from harness.versions.snapshot import Roster, Snapshot
from harness.versions.workspace import install

# A coordinator may be killed, so its bots are ended as soon as it stops asking for them.
_IDLE_SECONDS = 2.0
_WATCH_SECONDS = 0.25


class Order(Struct, frozen=True):
    """What a worker needs for a run. `run` is also the Dask resource that marks it as ready."""

    run: str
    bots: dict[str, str]  # Snapshots, as JSON.
    # By bot, and then by path from its folder: its `.env` and its state, which are in no version.
    private_files: dict[str, dict[bytes, bytes]]
    sandbox: bool
    resources: ResourceLimits


@cache
def identity() -> str:
    """The harness's version, with a digest of its code: two checkouts may share a number."""
    digest = hashlib.sha256()
    house = find_spec("harness.bots")
    assert house
    assert house.origin
    bots, package = Path(house.origin).parent, Path(harness.__file__).parent
    for root in (package, bots):
        for path in sorted(root.rglob("*.py")):
            if path.relative_to(root).parts[0] not in ("bots", "examples", "kits"):
                digest.update(path.read_bytes())
    return f"{harness.__version__}+{digest.hexdigest()[:8]}"


def _cache(worker: Any) -> Path:
    # Beside the worker's own folder, which Dask removes when the worker stops.
    return Path(worker.local_directory).resolve().parent / "harness-bots"


def _store(worker: Any) -> FileStore:
    return FileStore(_cache(worker) / "files")


def lacking(digests: list[str], dask_worker: Any) -> list[str]:
    """Return the digests whose contents this worker does not have yet."""
    store = _store(dask_worker)
    return [digest for digest in digests if not store.path(digest).exists()]


async def receive(contents: dict[str, bytes], dask_worker: Any) -> None:
    """Store files' contents, which are given by digest, in this worker's cache."""

    def write() -> None:
        _cache(dask_worker).mkdir(0o700, exist_ok=True)
        store = _store(dask_worker)
        for digest, content in contents.items():
            with replacing(store.path(digest)) as draft:
                draft.write_bytes(content)

    await asyncio.to_thread(write)


def _for_this_machine(bot: Snapshot, private_files: dict[bytes, bytes], folder: Path) -> Snapshot:
    """Put a bot's private files into a folder, and find its interpreter on this machine."""

    def moved(word: str) -> str:
        is_missing = os.path.isabs(word) and is_interpreter(word) and not os.path.exists(word)
        return os.path.basename(word) if is_missing else word

    for name, content in private_files.items():
        with replacing(folder / os.fsdecode(name)) as draft:
            draft.write_bytes(content)
    command = tuple(map(moved, bot.manifest.command))
    build = tuple(map(moved, bot.manifest.build))
    env_files = {name: str(folder / name) for name in bot.local.env_files if "/" not in name}
    state = str(folder / bot.manifest.state)
    return replace(
        bot,
        manifest=replace(bot.manifest, command=command, build=build),
        local=replace(bot.local, env_files=env_files, state=state, shares_state=False),
    )


class _KeptRemarks(Reporter):
    """Keeps what is said about the bots' copies, for the coordinator."""

    def __init__(self, worker: str) -> None:
        self._worker = worker
        self.said: list[str] = []

    def tell(self, message: str) -> None:
        self.said.append(f"worker {self._worker}: {message}")


async def prepare(order: bytes, dask_worker: Any) -> str | None:
    """Install the bots of an encoded `Order`, and accept its run's batches. Returns any error."""
    decoded = msgpack.decode(order, type=Order)
    store = _store(dask_worker)
    remarks = _KeptRemarks(str(dask_worker.name))
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=dask_worker.local_directory)))
        bots = {}
        for number, (name, text) in enumerate(decoded.bots.items()):
            bot = store.reading_from_here(Snapshot.from_json(text))
            bots[name] = _for_this_machine(bot, decoded.private_files[name], scratch / str(number))
        roster = Roster(bots, decoded.sandbox)
        installing = install(roster, remarks, _cache(dask_worker), decoded.resources.memory)
        try:
            programs = await asyncio.to_thread(stack.enter_context, installing)
        except HarnessError as error:
            return str(error)
        remarks.said.clear()
        setup = Setup(programs, decoded.resources, name=str(dask_worker.name))
        _runs[decoded.run, dask_worker.id] = _RunWorkers(setup, stack.pop_all(), remarks.said)
    await dask_worker.set_resources(**{decoded.run: dask_worker.state.nthreads})
    return None


def play(run: str, work: bytes) -> bytes:
    """Play an encoded `Batch` or do a `Task` for that run, and return the encoded result."""
    worker = get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        has_scheduler = worker.status not in (Status.closing, Status.closed)
        return has_scheduler and worker.state.tasks[key].state != "cancelled"

    try:
        played = _runs[run, worker.id].play(msgpack.decode(work, type=Batch | Task), is_wanted)
    except HarnessError as error:
        played = BatchResult(error=str(error))
    if played.error:
        played = BatchResult(error=f"worker {worker.name}: {played.error}")
    return msgpack.encode(played)


class _RunWorkers:
    """One run's worker processes here: one for each thread that is playing."""

    def __init__(self, setup: Setup, copies: ExitStack, last_warnings: list[str]) -> None:
        self._setup, self._copies, self.last_warnings = setup, copies, last_warnings
        self._idle: dict[threading.Timer, WorkerLink] = {}
        self._lock = threading.Lock()

    def play(self, work: Batch | Task, is_wanted: Callable[[], bool]) -> BatchResult:
        link = self._take()
        reports = []
        try:
            link.send(work)
            waiting = select.poll()
            waiting.register(link.fileno(), select.POLLIN)
            played = None
            while not isinstance(played, BatchResult):
                if waiting.poll(1000 * _WATCH_SECONDS):
                    played = link.receive()
                    if isinstance(played, Report):
                        reports.append(played.value)
                elif not is_wanted():
                    _close(link)
                    return BatchResult()
        except BaseException:
            _close(link)
            raise
        timer = threading.Timer(_IDLE_SECONDS, lambda: self._dismiss(timer))
        timer.daemon = True
        with self._lock:
            self._idle[timer] = link
        timer.start()
        return replace(played, reports=reports)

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
        self._copies.close()


async def release(run: str, dask_worker: Any) -> list[str]:
    """End the run's bots here. Returns the last warnings about them."""
    workers = _runs.pop((run, dask_worker.id), None)
    if workers:
        await asyncio.to_thread(workers.dismiss_all)
    return workers.last_warnings if workers else []


def _close(link: WorkerLink) -> list[str]:
    link.begin_closing(gently=True)
    return link.finish_closing()


_runs: dict[tuple[str, str], _RunWorkers] = {}
