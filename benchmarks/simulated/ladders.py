"""The matches that a ladder and a round robin need to find the best three of 30 bots.

A format has found them at the first checkpoint from which, in 9 runs of 10, the three highest
fitted strengths are those of the three truly strongest bots. A ladder that stops keeps its answer.
"""

from dataclasses import dataclass, replace
from functools import cache
from math import inf
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from benchmarks.simulated.model import (
    ALWAYS_CRASHES,
    Game,
    first_matches,
    generator,
    joined,
    no_matches,
    round_robin,
)
from harness.analysis.inference.ladder import next_seatings
from harness.analysis.inference.plackett_luce import fit
from harness.match.outcomes import Floats, Outcomes

BOTS = 30
_RELIABLY = 0.9
_CHECKPOINT_RATIO = 1.2
_CHECKPOINTS = 20
# Best first. The last bot always crashes.
_FIELDS = {
    "even": [-0.1 * place for place in range(BOTS - 1)],
    "bell": [NormalDist().inv_cdf(1 - place / BOTS) for place in range(1, BOTS)],
    "steep": [-0.25 * place for place in range(BOTS - 1)],
}


@dataclass(frozen=True)
class Scenario:
    field: str
    game: Game
    top: int | None
    budget: int
    """In deals: enough for the round robin."""

    def strengths(self) -> Floats:
        return np.array([*_FIELDS[self.field], ALWAYS_CRASHES])

    def checkpoints(self) -> list[int]:
        """In matches, at the ends of deals."""
        deals = (self.budget / _CHECKPOINT_RATIO**step for step in reversed(range(_CHECKPOINTS)))
        return [round(count) * self.game.seats for count in deals]


QUICK = (Scenario("steep", Game(4, score_step=0.3), 3, 1000),)
FULL = tuple(
    Scenario(field, game, top, budget)
    for field, game, budget in (
        ("even", Game(2), 24_000),
        ("even", Game(4, score_step=0.3), 4000),
        ("bell", Game(3), 4000),
        ("bell", Game(5), 2000),
    )
    for top in (3, None)
)


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    ladder: float
    round_robin: float
    crasher_share: float
    """The most that it played in any run, at any checkpoint, as a part of the mean bot's."""
    stopped: float
    right_when_stopped: float

    HEADINGS = (
        "Field",
        "Seats",
        "`top`",
        "Ladder",
        "Round robin",
        "Ratio",
        "Crasher's part of its share",
        "Stopped within budget",
        "Right when stopped",
    )

    @property
    def met(self) -> bool:
        return self.ladder <= self.round_robin / 2 < inf and self.crasher_share <= 1

    def cells(self) -> list[str]:
        return [
            self.scenario.field,
            str(self.scenario.game.seats),
            str(self.scenario.top or "all"),
            f"{self.ladder:.0f}",
            f"{self.round_robin:.0f}",
            f"{self.ladder / self.round_robin:.2f}",
            f"{self.crasher_share:.2f}",
            f"{self.stopped:.0%}",
            f"{self.right_when_stopped:.0%}" if self.stopped else "–",
        ]


def climb(
    game: Game, strengths: Floats, top: int | None, budget: int, random: Generator
) -> Outcomes:
    """Play a ladder until it stops or `budget` deals are spent."""
    outcomes = no_matches(len(strengths), game.seats)
    seed, active = str(random.integers(2**63)), range(len(strengths))
    while tables := next_seatings(
        outcomes, active, game.seats, budget - outcomes.matches // game.seats, seed, top
    ):
        seated = random.permuted(np.array(tables), axis=1)
        outcomes = joined(outcomes, game.play(strengths, seated, random))
    return outcomes


def measure(scenario: Scenario, seed: str, runs: int) -> Result:
    game, strengths, checkpoints = scenario.game, scenario.strengths(), scenario.checkpoints()
    random = generator(seed, "ladder", scenario.field, game.seats)
    found_by_ladder, shares, right_when_stopped = [], [], []
    for _ in range(runs):
        outcomes = climb(game, strengths, scenario.top, scenario.budget, random)
        found_by_ladder.append(_found(outcomes, checkpoints))
        for count in checkpoints:
            played = first_matches(outcomes, count).deals_played()
            shares.append(played[-1] / played.mean())
        if outcomes.matches < checkpoints[-1]:
            right_when_stopped.append(found_by_ladder[-1][-1])
    return Result(
        scenario,
        ladder=_needed(found_by_ladder, checkpoints),
        round_robin=_round_robin_needs(replace(scenario, top=None), seed, runs),
        crasher_share=float(max(shares)),
        stopped=len(right_when_stopped) / runs,
        right_when_stopped=sum(right_when_stopped) / max(len(right_when_stopped), 1),
    )


@cache
def _round_robin_needs(scenario: Scenario, seed: str, runs: int) -> float:
    game, checkpoints = scenario.game, scenario.checkpoints()
    random = generator(seed, "round robin", scenario.field, game.seats)
    found = []
    for _ in range(runs):
        tables = round_robin(BOTS, game.seats, scenario.budget, random)
        found.append(_found(game.play(scenario.strengths(), tables, random), checkpoints))
    return _needed(found, checkpoints)


def _found(outcomes: Outcomes, checkpoints: list[int]) -> list[bool]:
    fits = (fit(first_matches(outcomes, count)) for count in checkpoints)
    return [set(np.argsort(-fitted.strengths)[:3].tolist()) == {0, 1, 2} for fitted in fits]


def _needed(found: list[list[bool]], checkpoints: list[int]) -> float:
    unreliable = np.flatnonzero(np.mean(found, axis=0) < _RELIABLY)
    return [*checkpoints, inf][int(unreliable.max(initial=-1)) + 1]
