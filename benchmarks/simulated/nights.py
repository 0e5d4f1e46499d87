"""A field that changes each night, played by the real scheduler and rated by the real rater.

One bot never changes. Two versions' nth meeting goes the same way whenever it is played, so a
contest and a fresh run of its last night differ only by what the harness did.
"""

import json
import math
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

from harness import open_results
from harness.config.load import load_config
from harness.contest.admission import Admission
from harness.execution.frames import Batch, BatchResult
from harness.match.records import MatchSpec, PackedMatch
from harness.match.records import Result as MatchResult
from harness.reporter import Reporter
from harness.runs.tournament import TournamentRun
from harness.storage.store import read_store

MOST_RATIO = 1.1
_NO_MOVES = zlib.compress(b'{"seats":[],"actions":[],"micros":[],"notes":{},"omitted":[[],[]]}')
Field = Mapping[str, list[float]]  # By bot: the strength of each version so far.


class Scenario(NamedTuple):
    title: str
    improving: float  # The share of the others that get a new version each night.
    bots: int = 12
    nights: int = 5
    matches_per_bot: int = 200


FULL = QUICK = [
    Scenario("All the others improve", 1.0),
    Scenario("Half do", 0.5),
    Scenario("A fifth do", 0.2),
]


class _Model:
    """Stands in for the executor and its pool, and draws each result from the strengths."""

    scheduler, capacity, batch_seconds = None, 1, 1.0

    def __init__(self, field: Field, luck: str, meetings: dict[str, dict[str, int]]) -> None:
        self._field, self._luck, self._meetings = field, luck, meetings

    @contextmanager
    def open(self, *_: object) -> Iterator[Self]:
        yield self

    def submit(self, batch: Batch) -> None:
        self._specs = batch.specs

    def collect(self, seconds: float) -> list[tuple[list[MatchSpec], BatchResult]]:
        return [(self._specs, BatchResult(list(map(self._play, self._specs)), 0.001))]

    def _play(self, spec: MatchSpec) -> PackedMatch:
        seated = list(zip(spec.bots, map(int, spec.versions), strict=True))
        deals = self._meetings[repr(sorted(seated))]
        chance = Random(f"{self._luck} {seated} {deals.setdefault(spec.seed, len(deals))}")
        first, second = (self._field[bot][version] for bot, version in seated)
        first_wins = chance.random() < 1 / (1 + math.exp(second - first))
        result = MatchResult((1, 0), (1, 2)) if first_wins else MatchResult((0, 1), (2, 1))
        return PackedMatch(result, chance.getrandbits(62), _NO_MOVES)


def _play_night(path: Path, field: Field, scenario: Scenario, model: _Model) -> None:
    bots = {bot: {"command": "builtin:random", "version": len(field[bot]) - 1} for bot in field}
    division = {"game": "blokus", "players": 2, "matches_per_bot": scenario.matches_per_bot}
    path.write_text(json.dumps({"seed": 1, "bots": bots, "divisions": [division]}))
    with read_store(None) as store:
        config, roster = Admission(load_config(path), store, Reporter()).assume()
    TournamentRun(config, roster, Reporter()).play(model)


def play_contest(path: Path, scenario: Scenario, seed: str) -> Field:
    """Play every night into the database of a config at that path, and give the strengths."""
    chance = Random(seed)
    field = {f"bot{number}": [chance.gauss(0, 0.9)] for number in range(scenario.bots)}
    model, others = _Model(field, seed, defaultdict(dict)), list(field)[1:]
    for night in range(scenario.nights):
        for bot in chance.sample(others, round(scenario.improving * len(others))) if night else ():
            field[bot].append(field[bot][-1] + chance.uniform(0, 0.6))
        _play_night(path, field, scenario, model)
    return field


def _wrong_pairs(config: Path, field: Field) -> int:
    order = [each.bot for each in open_results(config).leaderboard().standings]
    return sum(field[higher][-1] < field[lower][-1] for higher, lower in combinations(order, 2))


class Result(NamedTuple):
    scenario: Scenario
    wrong: float  # The shares of pairs in the wrong order.
    wrong_when_fresh: float

    @property
    def met(self) -> bool:
        return self.wrong <= MOST_RATIO * self.wrong_when_fresh

    def cells(self) -> list[str]:
        shares = [f"{share:.1%}" for share in (self.wrong, self.wrong_when_fresh)]
        return [self.scenario.title, *shares, f"{self.wrong / self.wrong_when_fresh:.2f}"]


HEADINGS = ("Each night", "Pairs in the wrong order", "In a fresh run", "Ratio")


def measure(scenario: Scenario, seed: str, contests: int) -> Result:
    wrong = wrong_when_fresh = 0
    for number in range(contests):
        with tempfile.TemporaryDirectory() as folder:
            nightly, fresh, luck = (
                Path(folder, "a.yaml"),
                Path(folder, "b.yaml"),
                f"{seed} {number}",
            )
            field = play_contest(nightly, scenario, luck)
            _play_night(fresh, field, scenario, _Model(field, luck, defaultdict(dict)))
            wrong += _wrong_pairs(nightly, field)
            wrong_when_fresh += _wrong_pairs(fresh, field)
    pairs = contests * math.comb(scenario.bots, 2)
    return Result(scenario, wrong / pairs, wrong_when_fresh / pairs)
