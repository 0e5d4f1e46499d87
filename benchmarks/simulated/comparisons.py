"""Error rates and length of the sequential test, and the coverage of the fixed one."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.simulated.model import ALWAYS_CRASHES, Game, generator
from harness.analysis.inference.sequential import FixedTest, SequentialTest, fixed_length
from harness.match.outcomes import Floats

RUNS = 1000
MOST_ERRORS = 65
LEAST_FOUND = 900
LEAST_COVERED = 0.93
_POPULATION = 20_000
_BUDGET_IN_FIXED_LENGTHS = 4


@dataclass(frozen=True)
class Scenario:
    name: str
    game: Game
    changed: float
    """The share of matches in which NEW plays differently from OLD."""
    by_crashing: bool = False
    """The gap comes from a few deals in which NEW always crashes, not from strength."""
    margin: float = 0.02
    against_old: bool = False
    """The opponents are copies of OLD, which plays no matches of its own."""

    @property
    def bound(self) -> float:
        return 0.5 if self.against_old else 1.0


SMALL_CHANGE = Scenario("4 seats, 1 match in 5 changed", Game(4, score_step=0.3), 0.2)
WIDE_MARGIN = Scenario("2 seats, margin 0.1", Game(2), 1.0, margin=0.1)
AGAINST_OLD = Scenario("4 seats, against OLD", Game(4, score_step=0.3), 1.0, against_old=True)
QUICK = (SMALL_CHANGE, WIDE_MARGIN, AGAINST_OLD)
FULL = (
    Scenario("2 seats, every match changed", Game(2), 1.0),
    Scenario("2 seats, 1 match in 5 changed", Game(2, score_step=0.3), 0.2),
    Scenario("3 seats, every match changed", Game(3), 1.0),
    Scenario("4 seats, every match changed", Game(4, score_step=0.3), 1.0),
    SMALL_CHANGE,
    Scenario("5 seats, every match changed", Game(5), 1.0),
    Scenario("4 seats, the same but for rare crashes", Game(4), 0.0, by_crashing=True),
    Scenario("4 seats, 7 matches in 10 repeat", Game(4, repeats=0.7), 1.0),
    WIDE_MARGIN,
    Scenario("2 seats, against OLD", Game(2), 1.0, against_old=True),
    AGAINST_OLD,
    Scenario("4 seats, against OLD, 1 deal in 5 changed", Game(4), 0.2, against_old=True),
    Scenario("4 seats, against OLD, rare crashes", Game(4), 0.0, True, against_old=True),
)


@dataclass(frozen=True)
class Result:
    name: str
    deviation: float
    false_gaps: int
    false_equals: int
    found: int
    undecided: int
    mean_deals: tuple[float, ...]
    """At gaps of 0, 1 and 2 margins."""
    fixed_length: int

    HEADINGS = (
        "Scenario",
        "Deviation",
        "Equal bots called different",
        "One margin called equal",
        "Two margins found",
        "Undecided",
        "Mean deals at 0, 1, 2 margins",
        "Fixed length",
    )

    @property
    def met(self) -> bool:
        return max(self.false_gaps, self.false_equals) <= MOST_ERRORS and self.found >= LEAST_FOUND

    def cells(self) -> list[str]:
        counts = (self.false_gaps, self.false_equals, self.found, self.undecided)
        return [
            self.name,
            f"{self.deviation:.2f}",
            *map(str, counts),
            ", ".join(f"{deals:.0f}" for deals in self.mean_deals),
            str(self.fixed_length),
        ]


def measure(scenario: Scenario, seed: str) -> Result:
    random = generator(seed, "comparisons", scenario.name)
    margin, population = scenario.margin, _Population(scenario, random)
    level, one, two = (population.differences(-gap * margin) for gap in (0, 1, 2))
    budget = _BUDGET_IN_FIXED_LENGTHS * fixed_length(float(one.var()), margin)
    # Mirrored, the population's mean is exactly 0.
    pools = (np.concatenate([level, -level]), one, two)
    runs = [_run(pool, scenario, budget, random) for pool in pools]
    at_none, at_one, at_two = (verdicts for verdicts, _ in runs)
    return Result(
        scenario.name,
        float(one.std()),
        false_gaps=at_none["better"] + at_none["worse"],
        false_equals=at_one["equal"],
        found=at_two["worse"],
        undecided=at_none[None] + at_one[None] + at_two[None],
        mean_deals=tuple(deals for _, deals in runs),
        fixed_length=fixed_length(float(one.var()), margin),
    )


def _run(
    pool: Floats, scenario: Scenario, budget: int, random: Generator
) -> tuple[Counter[str | None], float]:
    verdicts: Counter[str | None] = Counter()
    deals = 0
    for _ in range(RUNS):
        test = SequentialTest(scenario.margin, bound=scenario.bound)
        for difference in random.choice(pool, budget).tolist():
            test.add(difference)
            if test.verdict:
                break
        verdicts[test.verdict] += 1
        deals += test.deals
    return verdicts, deals / RUNS


@dataclass(frozen=True)
class FixedResult:
    name: str
    covered: list[float]
    """By length: the least share of intervals that hold the truth, over three true gaps."""

    LENGTHS = (5, 30, 200, 1000)
    HEADINGS = ("Scenario", *(f"{deals:,} deals" for deals in LENGTHS))

    @property
    def met(self) -> bool:
        return min(self.covered) >= LEAST_COVERED

    def cells(self) -> list[str]:
        return [self.name, *(f"{share:.1%}" for share in self.covered)]


def measure_fixed(scenario: Scenario, seed: str) -> FixedResult:
    random = generator(seed, "fixed", scenario.name)
    population = _Population(scenario, random)
    pools = [population.differences(gap) for gap in (0.0, -0.02, -0.1)]

    def covered(pool: Floats, deals: int) -> float:
        hits, truth = 0, pool.mean()
        for differences in random.choice(pool, (RUNS, deals)).tolist():
            test = FixedTest(scenario.margin, bound=scenario.bound)
            for difference in differences:
                test.add(difference)
            low, high = test.interval
            hits += low <= truth <= high
        return hits / RUNS

    least = [min(covered(pool, deals) for pool in pools) for deals in FixedResult.LENGTHS]
    return FixedResult(scenario.name, least)


class _Population:
    """Deals played by both versions. Comparisons draw from them, so their mean is the truth."""

    def __init__(self, scenario: Scenario, random: Generator) -> None:
        game = scenario.game
        self._scenario = scenario
        self._strengths = random.normal(0, 0.5, (_POPULATION, game.seats))
        self._strengths[:, 0] = 0.0
        deal_luck = game.deal_luck(_POPULATION, random)
        self.old = self._place_scores(self._strengths, game.luck(deal_luck, random))
        self._new_luck = game.luck(deal_luck, random)
        self._changed = random.random(self.old.shape) < scenario.changed
        if scenario.against_old:
            # On a deal where NEW plays as OLD does, its places add up to exactly the mean.
            self._strengths[:], self.old[:] = 0.0, 0.5
            self._changed[:] = self._changed[:, :1]

    def differences(self, gap: float) -> Floats:
        """Per-deal differences, with NEW handicapped just enough for their mean to be `gap`."""
        if not gap:
            return self._handicapped(0.0)
        light, heavy = 0.0, 4.0
        for _ in range(16):
            middle = (light + heavy) / 2
            if self._handicapped(middle).mean() > gap:
                light = middle
            else:
                heavy = middle
        return self._handicapped(heavy)

    def _handicapped(self, handicap: float) -> Floats:
        strengths, changed = self._strengths.copy(), self._changed.copy()
        if self._scenario.by_crashing:
            crashes = int(handicap / 4 * _POPULATION)
            strengths[:crashes, 0], changed[:crashes] = ALWAYS_CRASHES, True
        else:
            strengths[:, 0] -= handicap
        by_match = (self._place_scores(strengths, self._new_luck) - self.old) * changed
        by_deal: Floats = by_match.mean(axis=1)
        return by_deal

    def _place_scores(self, strengths: Floats, luck: Floats) -> Floats:
        """[deals, matches]: the first player's place, from 0 for last to 1 for first."""
        scores = self._scenario.game.scores(strengths, luck)
        places: Floats = (1 + np.sign(scores[..., :1] - scores[..., 1:]).mean(axis=2)) / 2
        return places
