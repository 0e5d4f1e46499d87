"""Compares two choices by playing each on from one position with the same seeds."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from harness.authoring.blunders.positions import analyst_of, turn_at
from harness.execution.jobs import JobPool, Workplace, results_of
from harness.games import Action, Stream
from harness.match.records import MatchSpec

# A match's default budget of playouts takes seconds. Split this many ways, each job is short.
_JOBS_PER_BUDGET = 100


class Choices(NamedTuple):
    """What a seat played in a position, and the supposedly better action to compare it with."""

    position: MatchSpec
    seat: int
    played: Action
    better: Action


def lead(scores: Sequence[float], seat: int) -> float:
    """Return a seat's score less the mean of its rivals' scores.

    >>> lead([10, 4, 8], seat=0)
    4.0
    """
    rivals = [score for other, score in enumerate(scores) if other != seat]
    return scores[seat] - fmean(rivals or [0])


class PlayOut(NamedTuple):
    """The job of playing out both choices once for each number in `numbers`."""

    choices: Choices
    seed: str
    numbers: range

    def losses(self) -> list[float]:
        """Return, for each number, how much lead the played choice gave up to the better one."""
        position, seat, played, better = self.choices
        analyst = analyst_of(position.conditions)
        turn = turn_at(position, seat)
        analyst.recall(seat, turn.events)

        def lead_after(action: Action, number: int) -> float:
            # The seed, like the cards that are dealt anew, depends only on what the seat knows.
            stream = Stream(self.seed, seat, turn.number, number)
            state = analyst.redeal(turn.state, seat, stream)
            return lead(analyst.play_out(state, seat, action, stream), seat)

        return [lead_after(better, number) - lead_after(played, number) for number in self.numbers]

    def run(self, workplace: Workplace) -> None:
        """Report the list of losses."""
        workplace.report(self.losses())


class Sample:
    """The losses that pairs of playouts have shown so far for one pair of choices."""

    def __init__(self, choices: Choices, seed: str) -> None:
        self.choices = choices
        self.seed = seed
        self.losses: list[float] = []


def extend(pool: JobPool, pairs: Mapping[Sample, int], on_playouts: Callable[[int], None]) -> None:
    """Add the given number of pairs of playouts to each sample, whichever workers play them.

    `on_playouts` is called with the number of playouts in each finished job. Raises HarnessError if
    workers keep dying.
    """
    jobs = []
    sample_of_job = {}
    for sample, count in pairs.items():
        budget = analyst_of(sample.choices.position.conditions).playouts
        pairs_per_job = math.ceil(budget / 2 / _JOBS_PER_BUDGET)
        numbers = range(len(sample.losses), len(sample.losses) + count)
        for start in range(0, count, pairs_per_job):
            job = PlayOut(sample.choices, sample.seed, numbers[start : start + pairs_per_job])
            jobs.append(job)
            sample_of_job[id(job)] = sample
        sample.losses += [math.nan] * count  # Jobs finish in any order, and fill in their places.
    for job, losses in results_of(pool, jobs):
        sample_of_job[id(job)].losses[job.numbers.start : job.numbers.stop] = losses
        on_playouts(2 * len(losses))
