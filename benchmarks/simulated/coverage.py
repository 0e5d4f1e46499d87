"""How often the intervals and the ranges of ranks hold the truth."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from benchmarks.simulated.model import ALWAYS_CRASHES, Game, generator, round_robin
from harness.analysis.inference.plackett_luce import fit
from harness.analysis.inference.uncertainty import assess
from harness.match.outcomes import Floats, Outcomes

LEAST_COVERED = 0.93
MOST_COVERED = 0.97
_LONG_RUN_DEALS = 100_000
_CLOSE, _WIDE = 0.03, 0.5


@dataclass(frozen=True)
class Scenario:
    name: str
    game: Game
    bots: int
    spacing: float
    """The gap in strength from each bot to the next."""
    deals: int
    scant: bool = False
    """So few deals that the intervals are meant to err on the wide side."""
    loser_deals: int = 0
    """If above 0, one more bot is last in every match, and is benched after so many deals."""

    def play(self, deals: int, random: Generator) -> Outcomes:
        strengths = np.append(self._strengths(), [ALWAYS_CRASHES] * bool(self.loser_deals))
        tables = round_robin(len(strengths), self.game.seats, deals, random)
        with_loser = (tables == self.bots).any(axis=1)
        kept = ~with_loser | (with_loser.cumsum() <= self.loser_deals)
        return self.game.play(strengths, tables[kept], random)

    def truth(self, random: Generator) -> Floats:
        """The bots' strengths; where seats and ties blur them, the fit of a very long run."""
        if self.game.first_seat_advantage or self.game.score_step or self.game.repeats:
            return fit(self.play(_LONG_RUN_DEALS, random)).strengths
        return self._strengths()

    def _strengths(self) -> Floats:
        return -self.spacing * np.arange(self.bots)


QUICK = (
    Scenario("close, ties", Game(4, score_step=0.7), 8, _CLOSE, 200),
    Scenario("wide, exact model", Game(4, first_seat_advantage=0), 8, _WIDE, 200),
    Scenario("wide, copies", Game(4), 3, _WIDE, 100),
    Scenario("close, and one that always loses", Game(4), 19, _CLOSE, 400, loser_deals=3),
    Scenario("wide, 7 matches in 10 repeat", Game(2, repeats=0.7), 4, _WIDE, 400),
    Scenario("close, 2 deals", Game(4), 4, _CLOSE, 2, scant=True),
)
FULL = (
    Scenario("close", Game(2), 8, _CLOSE, 400),
    Scenario("close", Game(4), 8, _CLOSE, 200),
    Scenario("close, 30 bots", Game(3), 30, _CLOSE, 1000),
    Scenario("wide", Game(2), 8, _WIDE, 400),
    Scenario("wide", Game(5), 8, _WIDE, 160),
    Scenario("wide, ties", Game(2, score_step=1.5), 8, _WIDE, 400),
    Scenario("close, copies and ties", Game(5, score_step=0.7), 2, _CLOSE, 100),
    Scenario("close, luck mostly shared", Game(4, cards=0.05, fit=0.9), 8, _CLOSE, 200),
    Scenario("close, and one that always loses", Game(2), 19, _CLOSE, 1000, loser_deals=5),
    Scenario("close, 7 matches in 10 repeat", Game(4, repeats=0.7), 8, _CLOSE, 200),
    *QUICK,
    Scenario(
        "close, 20 bots, 5 deals each", Game(4, cards=0.05, fit=0.9), 20, _CLOSE, 25, scant=True
    ),
    Scenario("close, 1 deal", Game(4, cards=0.05, fit=0.9), 4, _CLOSE, 1, scant=True),
    Scenario("close, 5 deals", Game(4, cards=0.05, fit=0.9), 4, _CLOSE, 5, scant=True),
    Scenario("wide, 5 deals", Game(2), 2, 4 * _WIDE, 5, scant=True),
    Scenario("wide, 20 deals", Game(4), 8, _WIDE, 20, scant=True),
)


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    differences: float
    ranks: float
    ranks_of_worst_served: float
    mean_ranks_in_range: float
    loser_may_lead: float = 0.0
    """How often the range of a bot that always loses includes first place."""

    HEADINGS = (
        "Field",
        "Seats",
        "Bots",
        "Deals",
        "Differences covered",
        "Ranks covered",
        "Least for one bot",
        "Mean ranks in a range",
        "Loser may be first",
    )

    @property
    def met(self) -> bool:
        tight = self.scenario.scant or self.differences <= MOST_COVERED
        covered = min(self.differences, self.ranks) >= LEAST_COVERED
        return tight and covered and self.loser_may_lead <= 1 - MOST_COVERED

    def cells(self) -> list[str]:
        scenario = self.scenario
        shares = (self.differences, self.ranks, self.ranks_of_worst_served)
        return [
            scenario.name,
            *map(str, (scenario.game.seats, scenario.bots, scenario.deals)),
            *(f"{share:.1%}" for share in shares),
            f"{self.mean_ranks_in_range:.1f}",
            f"{self.loser_may_lead:.1%}" if scenario.loser_deals else "–",
        ]


def measure(scenario: Scenario, seed: str, runs: int) -> Result:
    random = generator(seed, "coverage", scenario.name, scenario.game.seats)
    truth = scenario.truth(random)
    pairs = list(combinations(range(scenario.bots), 2))
    intervals, ranges, loser_may_lead = [], [], 0
    for _ in range(runs):
        assessment = assess(scenario.play(scenario.deals, random))
        intervals.append([assessment.difference_interval(a, b) for a, b in pairs])
        ranges.append([assessment.rank_range(bot) for bot in range(scenario.bots)])
        if scenario.loser_deals:
            loser_may_lead += assessment.rank_range(scenario.bots)[0] == 1

    gaps = np.array([truth[a] - truth[b] for a, b in pairs])
    low, high = np.moveaxis(np.array(intervals), 2, 0)
    best, worst = np.moveaxis(np.array(ranges), 2, 0)
    true_ranks = np.arange(1, scenario.bots + 1)
    held = (best <= true_ranks) & (true_ranks <= worst)
    return Result(
        scenario,
        differences=float(((low <= gaps) & (gaps <= high)).mean()),
        ranks=float(held.mean()),
        ranks_of_worst_served=float(held.mean(axis=0).min()),
        mean_ranks_in_range=float((worst - best + 1).mean()),
        loser_may_lead=loser_may_lead / runs,
    )
