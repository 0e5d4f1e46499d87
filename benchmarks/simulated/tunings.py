"""How much of the possible gain `tune`'s search finds, on made-up objectives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.simulated.model import generator
from harness.analysis.inference.sequential import SequentialTest
from harness.analysis.inference.spsa import Range, Search, Trial
from harness.match.outcomes import Floats
from harness.runs.tuning import SEARCH_SHARE

DEALS = 2000  # For the search and the check together. A pair of settings counts as two.
NOISE = 0.19  # In one deal's place score. None of it is shared by a pair.
MOST_FALSE_CLAIMS = 0.05


@dataclass(frozen=True)
class Scenario:
    shape: str
    parameters: int
    gain: float
    """In place score, from the starting values to the best."""
    least_found: float = 0.0


QUICK = (Scenario("bowl", 6, 0.15, 0.9), Scenario("bowl", 20, 0.15, 0.7))
FULL = (
    *QUICK,
    Scenario("tilted bowl", 6, 0.15, 0.9),
    Scenario("tilted bowl", 20, 0.15, 0.7),
    Scenario("bell", 6, 0.15, 0.9),
    Scenario("bell", 20, 0.15, 0.7),
    *(Scenario("bowl", parameters, gain) for gain in (0.3, 0.05, 0.0) for parameters in (6, 20)),
)


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    found: list[float]
    gains_claimed: float
    idle_named: float

    HEADINGS = (
        "Objective",
        "Parameters",
        "Possible gain",
        "Median share found",
        "Gain claimed",
        "An idle parameter named",
    )

    @property
    def met(self) -> bool:
        if self.idle_named > MOST_FALSE_CLAIMS:
            return False
        if not self.scenario.gain:
            return self.gains_claimed <= MOST_FALSE_CLAIMS
        return bool(np.median(self.found) >= self.scenario.least_found)

    def cells(self) -> list[str]:
        shape, parameters, gain = self.scenario.shape, self.scenario.parameters, self.scenario.gain
        found = f"{np.median(self.found):.0%}" if gain else "–"
        shares = (f"{share:.1%}" for share in (self.gains_claimed, self.idle_named))
        return [shape, str(parameters), f"{gain:g}", found, *shares]


def objective(scenario: Scenario, start: Floats, random: Generator) -> Callable[[Floats], float]:
    """Make a setting's lead over the start. The last third of the parameters are idle."""
    active = scenario.parameters - round(scenario.parameters / 3)
    best, weights = random.uniform(0.1, 0.9, active), random.uniform(0.5, 1.5, active)
    axes = np.eye(active)
    if scenario.shape == "tilted bowl":  # Its parameters interact.
        axes = np.linalg.qr(random.normal(size=(active, active)))[0]

    def distance(point: Floats) -> float:
        return float((((point[:active] - best) @ axes * weights) ** 2).sum())

    def lead(point: Floats) -> float:
        left = distance(point) / distance(start)
        if scenario.shape == "bell":
            left = np.expm1(-left) / np.expm1(-1)
        return scenario.gain * (1 - left)

    return lead


def measure(scenario: Scenario, seed: str, runs: int) -> Result:
    random, found, claimed, named = generator(seed, "tunings", repr(scenario)), [], 0, 0
    for run in range(runs):
        start = random.uniform(0.2, 0.8, scenario.parameters)
        lead = objective(scenario, start, random)
        search = Search([Range(value, 0.0, 1.0, False) for value in start], f"{seed} {run}")
        while batch := search.next_batch()[: int(DEALS * SEARCH_SHARE) // 2 - search.pairs]:
            search.learn(
                [
                    [Trial(s, lead(np.array(s)) + random.normal(0, NOISE), False) for s in pair]
                    for pair in batch
                ]
            )
        gained, check = lead(np.array(search.best())), SequentialTest(bound=0.5)
        for difference in random.normal(gained, NOISE, DEALS - 2 * search.pairs).clip(-0.5, 0.5):
            check.add(difference)
        found.append(gained / (scenario.gain or 1))
        claimed += check.verdict == "better"
        idle = round(scenario.parameters / 3) if scenario.gain else scenario.parameters
        named += any(search.influences()[-idle:])
    return Result(scenario, found, claimed / runs, named / runs)
