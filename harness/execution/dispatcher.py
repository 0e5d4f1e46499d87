"""Keeps a pool busy while handing results back in the order in which they were planned.

A match is queued when its group is read from the plan, and in flight while a worker has it. Then
it waits until every earlier group has been handed back. It is known throughout by its `match_key`,
so a plan can be replaced, or a killed run resumed, without playing a finished match again.

Batches are sized from the time that recent matches took. A worker hands back the rest of a batch
that runs long, or all of it if it dies, and those matches go to the front of the queue. The plan is
read only so far ahead of the oldest unfinished match, which bounds the memory that waiting takes.

The plan is read a window at a time, which is normally one group. But a process may not meet a
secret deal twice, and heavy ones are replaced instead of being kept. While replacing them takes
much of the time, the window grows. The first rotation of all its deals is played, then the second,
and so on, so that the same processes last for a whole rotation of the window.
"""

import logging
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Protocol, TypeVar

from harness.errors import HarnessError
from harness.execution.frames import Batch, BatchResult
from harness.execution.jobs import MOST_WORKER_DEATHS
from harness.execution.pool import Pool
from harness.match.records import NO_SETUP, MatchSpec, PackedMatch
from harness.reporter import Reporter
from harness.text import listed
from harness.versions.advice import advise
from harness.versions.snapshot import Roster

_log = logging.getLogger(__name__)
_LARGEST_BATCH = 500
_LEAST_LOOKAHEAD = 4000  # Matches that may go on beyond one that is slow.
_TICK_SECONDS = 0.25
_LARGEST_WINDOW = 256
_MOST_REPLACING = 0.2  # The share of the time above which the window grows.


class Group(Protocol):
    """Matches whose results are wanted together, such as the rotations of a deal."""

    @property
    def specs(self) -> Sequence[MatchSpec]:
        """The matches of the group."""


GroupT = TypeVar("GroupT", bound=Group)


def match_key(spec: MatchSpec) -> str:
    """Return a text that tells a match from all others of its division."""
    key = f"{spec.seed}/{spec.rotation}/{spec.bots!r}"
    return key if spec.setup == NO_SETUP else f"{key}/{spec.setup.params}/{spec.setup.opening}"


def _by_rotation(specs: list[MatchSpec]) -> list[MatchSpec]:
    """Put the first match of each deal first, then the second of each, and so on."""
    deals = defaultdict(list)
    for spec in specs:
        deals[spec.seed].append(spec)
    return [spec for rotation in zip_longest(*deals.values()) for spec in rotation if spec]


class _ReuseAdvice:
    """Notices when most of a run goes into starting bots, and says so once."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._is_given = False
        self._matches = 0
        self._seconds = 0.0
        self._starting: defaultdict[str, float] = defaultdict(float)

    def add(self, result: BatchResult) -> None:
        if self._is_given:
            return
        self._matches += len(result.matches)
        self._seconds += result.seconds
        for bot, seconds in result.starts.without_reuse.items():
            self._starting[bot] += seconds
        starting = sum(self._starting.values())
        # A few matches, or a moment, are not worth the advice.
        if self._matches >= 4 and starting > max(0.5, self._seconds / 2):
            self._is_given = True
            bots = sorted(self._starting, key=self._starting.__getitem__, reverse=True)
            self._reporter.tell(
                f"Most of the time so far ({starting / self._seconds:.0%}) has gone into starting "
                f"{listed(bots, most=4)} anew for each match. A bot that answers `start` with "
                '"reuse": true keeps its process for its next match.'
            )


class Dispatcher:
    """Plays groups of matches on a pool. With `once`, as for a person, none is ever repeated."""

    def __init__(
        self,
        pool: Pool,
        roster: Roster,
        reporter: Reporter,
        once: bool = False,
    ) -> None:
        self._pool, self._reporter, self._once = pool, reporter, once
        self._unadvised = dict(roster.bots)
        self._advice = _ReuseAdvice(reporter)
        # By `match_key`: the results that wait for an earlier match.
        self.finished: dict[str, PackedMatch] = {}
        self._in_flight: set[str] = set()
        self._batches_in_flight = 0
        self._queue: deque[MatchSpec] = deque()
        self._wanted: set[str] = set()
        self._seconds_per_match: float | None = None
        self._deaths: Counter[str] = Counter()
        self._window = 1
        self._playing_seconds = self._replacing_seconds = 0.0  # Since the last window was read.

    def play(self, groups: Iterable[GroupT]) -> Iterator[tuple[GroupT, list[PackedMatch]] | None]:
        """Yield each group with its results, in order, and None before each short wait.

        The caller may break off and call again with another plan. No match is then played twice.
        Raises HarnessError if a worker reports an error, or keeps dying.
        """
        upcoming = iter(groups)
        pending: deque[tuple[GroupT, list[str]]] = deque()
        self._queue.clear()
        self._wanted.clear()
        self._seconds_per_match = None
        while True:
            while self._has_room():
                window = list(islice(upcoming, self._next_window()))
                if not window:
                    break
                pending.extend(self._enqueue(window))
            self._submit()
            if not pending:
                return
            while pending and all(key in self.finished for key in pending[0][1]):
                group, keys = pending.popleft()
                self._wanted.difference_update(keys)
                yield group, [self.finished.pop(key) for key in keys]
            if pending and (self._batches_in_flight or self._queue):
                yield None
                for specs, result in self._pool.collect(_TICK_SECONDS):
                    self._take_result(specs, result)

    def waiting(self) -> dict[str, PackedMatch]:
        """The finished matches of the current plan that have not been handed back yet."""
        return {key: match for key, match in self.finished.items() if key in self._wanted}

    def _batch_size(self) -> int:
        if not self._seconds_per_match:
            return 1
        return max(1, min(_LARGEST_BATCH, int(self._pool.batch_seconds / self._seconds_per_match)))

    def _has_room(self) -> bool:
        enough = 2 * max(1, self._pool.capacity) * self._batch_size()
        return len(self._queue) < enough and len(self._wanted) < max(_LEAST_LOOKAHEAD, 4 * enough)

    def _next_window(self) -> int:
        if self._replacing_seconds > _MOST_REPLACING * self._playing_seconds:
            self._window = min(2 * self._window, _LARGEST_WINDOW)
        self._playing_seconds = self._replacing_seconds = 0.0
        return self._window

    def _enqueue(self, window: list[GroupT]) -> list[tuple[GroupT, list[str]]]:
        """Queue the matches that are still to be played, and give each group with its keys."""
        keyed = [(group, list(map(match_key, group.specs))) for group in window]
        unplayed = []
        for group, keys in keyed:
            self._wanted.update(keys)
            for spec, key in zip(group.specs, keys, strict=True):
                if key not in self.finished and key not in self._in_flight:
                    unplayed.append(spec)
        self._queue.extend(_by_rotation(unplayed) if len(window) > 1 else unplayed)
        return keyed

    def _submit(self) -> None:
        queue, pool = self._queue, self._pool
        capacity = pool.capacity
        while queue and self._batches_in_flight < capacity:
            # Batches shrink toward the end, so that all workers finish together.
            size = min(self._batch_size(), math.ceil(len(queue) / capacity))
            specs = [queue.popleft() for _ in range(size)]
            self._in_flight.update(map(match_key, specs))
            self._batches_in_flight += 1
            pool.submit(Batch(specs, 4 * pool.batch_seconds, self._once))

    def _advise_on_crashes(self, match: PackedMatch) -> None:
        """At a bot's first crash, say if it needs a nearby file that is not in its version."""
        for fault in match.result.faults:
            if fault.kind == "crash" and fault.bot in self._unadvised:
                advice = advise(self._unadvised.pop(fault.bot), fault.stderr)
                if advice:
                    self._reporter.warn(f"bot {fault.bot}: {advice}")

    def _take_result(self, specs: list[MatchSpec], result: BatchResult) -> None:
        _log.debug(
            "%d of %d matches came back after %.3f s",
            len(result.matches),
            len(specs),
            result.seconds,
        )
        for warning in result.warnings:
            self._reporter.warn(warning)
        if result.error:
            raise HarnessError(result.error)
        self._advice.add(result)
        for match in result.matches:
            self._advise_on_crashes(match)
        self._playing_seconds += result.seconds
        self._replacing_seconds += result.starts.replacing
        keys = list(map(match_key, specs))
        self._batches_in_flight -= 1
        self._in_flight.difference_update(keys)
        self.finished.update(zip(keys, result.matches, strict=False))
        count = len(result.matches)
        for index in reversed(range(count, len(specs))):
            if keys[index] in self._wanted:
                self._queue.appendleft(specs[index])
        if count:
            latest = result.seconds / count
            self._seconds_per_match = (latest + (self._seconds_per_match or latest)) / 2
            return
        self._seconds_per_match = None
        self._count_death(specs[0])

    def _count_death(self, spec: MatchSpec) -> None:
        """Note that a worker died over this match. Raises HarnessError if that keeps happening."""
        self._deaths[match_key(spec)] += 1
        if self._deaths[match_key(spec)] >= MOST_WORKER_DEATHS:
            raise HarnessError(
                f"a worker died {MOST_WORKER_DEATHS} times over the match between "
                f"{', '.join(spec.bots)}; something keeps ending it, as the kernel does "
                "when memory runs out"
            )
