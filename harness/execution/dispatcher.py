"""Keeps a pool busy while handing results back in the order in which they were planned.

A match is queued when its group is read from the plan, flying while a worker has it, and finished
until every group before its own has been handed back. It is known throughout by its `match_key`,
so a plan can be replaced, or a killed run resumed, without playing a finished match again.

Batches are sized from the time that recent matches took. A worker hands back the rest of a batch
that runs long, or all of it if it dies, and those matches go to the front of the queue. The plan is
read only so far ahead of the oldest unfinished match, which bounds the memory that waiting takes.
"""

import logging
import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from harness.errors import HarnessError
from harness.execution.frames import Batch, BatchResult
from harness.execution.pool import Pool
from harness.match.records import NO_SETUP, MatchSpec, PackedMatch

_log = logging.getLogger(__name__)
_LARGEST_BATCH = 500
_LEAST_LOOKAHEAD = 4000  # Matches that may go on beyond one that is slow.
_MOST_WORKER_DEATHS = 10
_TICK_SECONDS = 0.25


class Group(Protocol):
    """Matches whose results are wanted together, such as the rotations of a deal."""

    @property
    def specs(self) -> Sequence[MatchSpec]: ...


GroupT = TypeVar("GroupT", bound=Group)


def match_key(spec: MatchSpec) -> str:
    key = f"{spec.seed}/{spec.rotation}/{spec.bots!r}"
    return key if spec.setup == NO_SETUP else f"{key}/{spec.setup.params}/{spec.setup.opening}"


class Dispatcher:
    def __init__(
        self,
        pool: Pool,
        warn: Callable[[str], None],
        finished: dict[str, PackedMatch] | None = None,
    ) -> None:
        self._pool, self._warn = pool, warn
        # By `match_key`: the results that wait for an earlier match.
        self.finished = finished or {}
        self._flying: set[str] = set()
        self._batches_flying = 0
        self._queue: deque[MatchSpec] = deque()
        self._wanted: set[str] = set()
        self._seconds_a_match: float | None = None
        self._deaths: Counter[str] = Counter()

    def play(self, groups: Iterable[GroupT]) -> Iterator[tuple[GroupT, list[PackedMatch]] | None]:
        """Yield each group with its results, in order, and None before each short wait.

        The caller may break off and call again with another plan. No match is then played twice.
        """
        upcoming = iter(groups)
        pending: deque[tuple[GroupT, list[str]]] = deque()
        self._queue.clear()
        self._wanted.clear()
        self._seconds_a_match = None
        while True:
            while self._has_room() and (group := next(upcoming, None)) is not None:
                pending.append((group, list(map(self._enqueue, group.specs))))
            self._submit()
            if not pending:
                return
            while pending and all(key in self.finished for key in pending[0][1]):
                group, keys = pending.popleft()
                self._wanted.difference_update(keys)
                yield group, [self.finished.pop(key) for key in keys]
            if pending and (self._batches_flying or self._queue):
                yield None
                for specs, result in self._pool.collect(_TICK_SECONDS):
                    self._take(specs, result)

    def waiting(self) -> dict[str, PackedMatch]:
        """The finished matches of the current plan that have not been handed back yet."""
        return {key: match for key, match in self.finished.items() if key in self._wanted}

    def _batch_size(self) -> int:
        if not self._seconds_a_match:
            return 1
        return max(1, min(_LARGEST_BATCH, int(self._pool.batch_seconds / self._seconds_a_match)))

    def _has_room(self) -> bool:
        enough = 2 * max(1, self._pool.capacity) * self._batch_size()
        return len(self._queue) < enough and len(self._wanted) < max(_LEAST_LOOKAHEAD, 4 * enough)

    def _enqueue(self, spec: MatchSpec) -> str:
        key = match_key(spec)
        self._wanted.add(key)
        if key not in self.finished and key not in self._flying:
            self._queue.append(spec)
        return key

    def _submit(self) -> None:
        queue, pool = self._queue, self._pool
        while queue and self._batches_flying < (capacity := pool.capacity):
            # Batches shrink towards the end, so that all workers finish together.
            size = min(self._batch_size(), math.ceil(len(queue) / capacity))
            specs = [queue.popleft() for _ in range(size)]
            self._flying.update(map(match_key, specs))
            self._batches_flying += 1
            pool.submit(Batch(specs, 4 * pool.batch_seconds))

    def _take(self, specs: list[MatchSpec], result: BatchResult) -> None:
        _log.debug(
            "%d of %d matches came back after %.3f s",
            len(result.matches),
            len(specs),
            result.seconds,
        )
        for warning in result.warnings:
            self._warn(warning)
        if result.error:
            raise HarnessError(result.error)
        keys = list(map(match_key, specs))
        self._batches_flying -= 1
        self._flying.difference_update(keys)
        self.finished.update(zip(keys, result.matches, strict=False))
        count = len(result.matches)
        for index in reversed(range(count, len(specs))):
            if keys[index] in self._wanted:
                self._queue.appendleft(specs[index])
        if count:
            latest = result.seconds / count
            self._seconds_a_match = (latest + (self._seconds_a_match or latest)) / 2
            return
        self._seconds_a_match = None
        self._deaths[keys[0]] += 1
        if self._deaths[keys[0]] >= _MOST_WORKER_DEATHS:
            raise HarnessError(
                f"a worker died {_MOST_WORKER_DEATHS} times over the match between "
                f"{', '.join(specs[0].bots)}; something keeps ending it, as the kernel does "
                "when memory runs out"
            )
