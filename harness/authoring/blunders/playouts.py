"""Plays two choices on from one position, with common seeds, as jobs of the workers."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from harness.authoring.blunders.positions import analyst_of, turn_at
from harness.execution.jobs import JobPool, Workplace, results_of
from harness.games import Action, Stream
from harness.match.records import MatchSpec

_JOBS_A_BUDGET = 100  # A match's default budget takes seconds, so a job takes a moment.


class Choices(NamedTuple):
    """What a seat played in a position, and what is to be set against that."""

    position: MatchSpec
    seat: int
    played: Action
    better: Action


def lead(scores: Sequence[float], seat: int) -> float:
    """Give a seat's score less the mean of its rivals'."""
    rivals = [score for other, score in enumerate(scores) if other != seat]
    return scores[seat] - fmean(rivals or [0])


class PlayOut(NamedTuple):
    """Reports, for each of the numbered seeds, the lead that the played choice gave up."""

    choices: Choices
    seed: str
    numbers: range

    def losses(self) -> list[float]:
        position, seat, played, better = self.choices
        analyst, turn = analyst_of(position.conditions), turn_at(position, seat)
        analyst.recall(seat, turn.events)

        def lead_after(action: Action, number: int) -> float:
            # The seeds too follow only from what the seat knows.
            stream = Stream(self.seed, seat, turn.number, number)
            state = analyst.redeal(turn.state, seat, stream)
            return lead(analyst.play_out(state, seat, action, stream), seat)

        return [lead_after(better, number) - lead_after(played, number) for number in self.numbers]

    def run(self, workplace: Workplace) -> None:
        workplace.report(self.losses())


class Sample:
    """The losses that pairs of playouts have shown for some choices."""

    def __init__(self, choices: Choices, seed: str) -> None:
        self.choices, self.seed = choices, seed
        self.losses: list[float] = []


def extend(pool: JobPool, pairs: Mapping[Sample, int], on_playouts: Callable[[int], None]) -> None:
    """Add so many pairs of playouts to each sample. The result does not depend on the workers."""
    jobs, owners = [], {}
    for sample, count in pairs.items():
        budget = analyst_of(sample.choices.position.conditions).playouts
        size, first = math.ceil(budget / 2 / _JOBS_A_BUDGET), len(sample.losses)
        numbers = range(first, first + count)
        for start in range(0, count, size):
            jobs.append(PlayOut(sample.choices, sample.seed, numbers[start : start + size]))
            owners[id(jobs[-1])] = sample
        sample.losses += [math.nan] * count
    for job, losses in results_of(pool, jobs):
        owners[id(job)].losses[job.numbers.start : job.numbers.stop] = losses
        on_playouts(2 * len(losses))
