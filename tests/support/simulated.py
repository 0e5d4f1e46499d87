"""Whole tournaments in this process, on a pool whose results come from the bots' names."""

import random
import zlib
from contextlib import contextmanager

from msgspec import json

from harness.analysis.leaderboard import leaderboard_of
from harness.config.load import load_config
from harness.contest.admission import Admission
from harness.execution.frames import BatchResult
from harness.match.records import Fault, MoveLog, PackedMatch, Result
from harness.match.referee import rank_seats
from harness.reporter import Reporter
from harness.runs.tournament import TournamentRun
from harness.storage.store import read_store
from tests.support.cli import write_config

NO_MOVES = zlib.compress(json.encode(MoveLog([], [], [], {}, [])))


def result_of(spec):
    """`b7` has strength 7, and `crash` always forfeits."""
    luck = random.Random(repr((spec.seed, spec.rotation)))
    crashed = [seat for seat, bot in enumerate(spec.bots) if bot.startswith("crash")]
    scores = tuple(
        round(luck.gauss(10 * (0 if seat in crashed else int(bot[1:])), 15))
        for seat, bot in enumerate(spec.bots)
    )
    faults = tuple(Fault(seat, spec.bots[seat], "crash", "exited", 0) for seat in crashed)
    return scored(scores, faults, luck.getrandbits(62))


def scored(scores, faults=(), signature=0):
    ranks = rank_seats(scores, [fault.seat for fault in faults])
    return PackedMatch(Result(tuple(scores), ranks, faults), signature, NO_MOVES)


class SimulatedExecutor:
    """Batches come back in any order, whole or in part. `stop_after` is a Ctrl-C."""

    batch_seconds = 0.1
    scheduler = None

    def __init__(self, capacity, stop_after, judge):
        self._judge = judge
        self.capacity, self._left = capacity, stop_after
        self._flying, self._random = [], random.Random(capacity)

    @contextmanager
    def open(self, *_):
        yield self

    def submit(self, batch):
        self._flying.append(batch.specs)
        assert len(self._flying) <= self.capacity

    def collect(self, seconds):
        if self._left is not None and self._left <= 0:
            raise KeyboardInterrupt
        specs = self._flying.pop(self._random.randrange(len(self._flying)))
        played = specs[: self._random.randint(1, len(specs))]
        self._left = self._left and self._left - len(played)
        return [(specs, BatchResult(list(map(self._judge, played)), 0.02 * len(played)))]


class Listener(Reporter):
    def __init__(self):
        self.said = []
        self.tell = self.warn = self.said.append

    def progress(self, label, done, total):
        pass


class League:
    def __init__(self, folder, bots, seats, **division):
        folder.mkdir(exist_ok=True)
        self.folder, self.settings, self.judge = folder, {}, result_of
        names = [f"b{n}" for n in range(bots)] if isinstance(bots, int) else bots
        self.bots = {name: {"command": "builtin:random", "version": 1} for name in names}
        game = "modern_art" if seats == 5 else "blokus"
        self.division = {"name": "d", "game": game, "players": seats, **division}

    def run(self, jobs=1, stop_after=None, benching=True):
        """Returns what the run said, or None if it was interrupted."""
        config = load_config(write_config(self.folder, self.bots, [self.division], **self.settings))
        listener = Listener()
        try:
            executor = SimulatedExecutor(jobs, stop_after, self.judge)
            with read_store(None) as store:
                config, roster = Admission(config, store, listener).assume()
            TournamentRun(config, roster, listener, benching=benching).play(executor)
        except KeyboardInterrupt:
            return None
        return "\n".join(listener.said)

    def plays_nothing(self):
        """Run again, and say whether that added no match."""
        before = len(self.matches())
        assert self.run() is not None, "the run was interrupted"
        return len(self.matches()) == before

    def matches(self):
        with read_store(self.folder / "league.db") as store:
            return list(store.matches())

    def history(self):
        return [(m.id, m.spec, m.ranks) for m in self.matches()]

    def board(self, **settings):
        with read_store(self.folder / "league.db") as store:
            return leaderboard_of(store, next(d for d in store.divisions if d.current), **settings)

    def counts(self):
        return {standing.bot: standing.matches for standing in self.board().standings}
