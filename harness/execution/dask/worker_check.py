"""Gets each of a cluster's workers ready for a run, those that join later too."""

import queue
import threading
from collections.abc import Callable
from typing import Any

from distributed import Client
from msgspec import msgpack

from harness.errors import HarnessError
from harness.execution.dask import agent

_LOOK_SECONDS = 0.5
_AT_ONCE = 16


class WorkerCheck:
    """Gets workers ready in the background, so that one's long build holds up no other's play."""

    def __init__(self, client: Client, order: agent.Order, contents: dict[str, bytes]) -> None:
        self._client, self._order = client, order
        self._encoded_order = msgpack.encode(order)
        self._contents = contents  # Of all the bots' files, by digest.
        self.ready: dict[str, int] = {}  # Threads by address. Replaced, never changed.
        self.refusals: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._seen: set[str] = set()
        self._preparing: set[str] = set()
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_AT_ONCE)
        self._stopped = threading.Event()

    @property
    def is_preparing(self) -> bool:
        """Whether some worker is still being prepared."""
        return bool(self._preparing)

    def start(self) -> None:
        """Begin to prepare the present workers, and to watch for new ones."""
        self._look()
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def stop(self) -> None:
        """Stop watching for new workers."""
        self._stopped.set()

    def _keep_looking(self) -> None:
        while not self._stopped.wait(_LOOK_SECONDS):
            try:
                self._look()
            except Exception:  # The pool notices a lost scheduler, and says so.
                continue

    def _look(self) -> None:
        was_ready = self.ready
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        # A worker that is restarted may keep its address, but not its resources.
        still_ready = {
            address
            for address, info in workers.items()
            if self._order.run in info.get("resources", ())
        }
        gone = was_ready.keys() - still_ready
        with self._lock:
            self._seen = self._seen.intersection(workers) - gone
            self.ready = {address: n for address, n in self.ready.items() if address not in gone}
            for address, info in workers.items():
                if address not in self._seen:
                    self._seen.add(address)
                    self._preparing.add(address)
                    threading.Thread(target=self._admit, args=(address, info), daemon=True).start()

    def _admit(self, address: str, info: dict[str, Any]) -> None:
        try:
            with self._turns:
                self._prepare(address)
            with self._lock:
                self.ready = self.ready | {address: info["nthreads"]}
        except Exception as error:
            self.refusals.put(f"worker {info['name']} is left out: {error or repr(error)}")
        finally:
            self._preparing.discard(address)

    def _prepare(self, address: str) -> None:
        def run(function: Callable[..., Any], *arguments: Any) -> Any:
            return self._client.run(function, *arguments, workers=[address])[address]

        check_identity(lambda: run(agent.identity))
        if lacking := run(agent.lacking, list(self._contents)):
            run(agent.receive, {digest: self._contents[digest] for digest in lacking})
        if problem := run(agent.prepare, self._encoded_order):
            raise HarnessError(problem)


def check_identity(ask: Callable[[], str]) -> None:
    """Raise HarnessError unless the `agent.identity` that `ask` fetches is this harness's."""
    try:
        theirs = ask()
    except (ImportError, AttributeError):
        raise HarnessError(f"it does not have harness {agent.identity()} installed") from None
    if theirs != agent.identity():
        raise HarnessError(f"its harness version is {theirs}, and this one is {agent.identity()}")
