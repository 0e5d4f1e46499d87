"""Finds the decisions that lose most.

A match's candidates are the decisions at which the judge would have played otherwise. Half of the
match's budget of playouts screens them in rounds, each of which drops the less suspicious half. The
rest goes on fresh playouts of the finalists, because the playouts that picked a finalist overstate
its loss.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from harness.analysis.inference.losses import estimate
from harness.authoring.blunders.asking import Answers, Ask
from harness.authoring.blunders.findings import Blunder, Finding
from harness.authoring.blunders.playouts import Choices, Sample, extend
from harness.authoring.blunders.positions import (
    analyst_of,
    own_decisions,
    position_before,
    state_at,
)
from harness.errors import HarnessError, UsageError
from harness.execution.jobs import JobPool, results_of
from harness.execution.lineup import Lineup
from harness.match.records import Conditions, MatchRecord
from harness.reporter import Reporter
from harness.runs.experiment import describe_fault
from harness.seeds import derive

LEAST_PLAYOUTS = 200
_ROUNDS = 3
# A budget is split into at least this many shares, so a match with few suspects spends less.
_LEAST_SHARES = 3
# A match has one finalist for this many playouts of its budget, within the two bounds below.
_PLAYOUTS_PER_FINALIST = 500
_LEAST_FINALISTS = 5
_MOST_FINALISTS = 10


class Case(NamedTuple):
    """A match to search for blunders, with the seats to look at and its budget of playouts."""

    record: MatchRecord
    seats: list[int]
    conditions: Conditions  # The match's, with the judge's clocks.
    playouts: int


class Search:
    """A search of several matches at once. No match affects what is found in another.

    After `run`, the attributes `decisions`, `candidates` and `playouts` count the work done.
    """

    def __init__(self, cases: Sequence[Case], judge: Lineup, seed: str, reporter: Reporter) -> None:
        self._cases = cases
        self._judge = judge
        self._seed = seed
        self._reporter = reporter
        self._expected_playouts = 0
        self.decisions = self.candidates = self.playouts = 0

    def run(self, pool: JobPool) -> list[Finding]:
        """Return the blunders, the worst first.

        Raises UsageError if a match's budget is too small for its candidates, and HarnessError if
        the judge faults or workers keep dying.
        """
        candidates = self._ask_the_judge(pool)
        self.candidates = sum(map(len, candidates))
        seed = derive(self._seed, "screen")
        screens = [
            _Screen(case, [Sample(choices, seed) for choices in match_candidates])
            for case, match_candidates in zip(self._cases, candidates, strict=True)
            if match_candidates
        ]
        self._expected_playouts = sum(screen.case.playouts for screen in screens)
        if not screens:
            return []
        self._reporter.unit = "playout"
        self._reporter.begin_stage(
            f"The judge differs at {self.candidates:,} of {self.decisions:,} decisions"
        )
        for rounds_left in range(_ROUNDS, 0, -1):
            self._play(pool, [screen.next_round(rounds_left) for screen in screens])
        finals = [screen.final(derive(self._seed, "final")) for screen in screens]
        self._expected_playouts = self.playouts + 2 * sum(sum(final.values()) for final in finals)
        self._play(pool, finals)
        findings = []
        for screen, final in zip(screens, finals, strict=True):
            clear_losses = [sample for sample in final if estimate(sample.losses).interval[0] > 0]
            findings += [_finding(screen.case.record, sample) for sample in clear_losses]
        return sorted(findings, key=lambda finding: -finding.blunder.loss)

    def _ask_the_judge(self, pool: JobPool) -> list[list[Choices]]:
        """Return each match's candidates."""
        asks_by_case = [self._questions(case) for case in self._cases]
        jobs = list(chain.from_iterable(asks_by_case))
        self.decisions = sum(len(job.decisions) for job in jobs)
        answers: dict[int, Answers] = {}
        self._reporter.unit = "decision"
        done = 0
        for job, answer in results_of(pool, jobs):
            if answer.fault:
                self._reporter.fault(answer.fault, "the judge's seat")
                raise HarnessError(f"the judge had a fault: {describe_fault(answer.fault)}")
            answers[id(job)] = answer
            done += len(job.decisions)
            self._reporter.progress("Asking the judge", done, self.decisions)
        candidates = []
        for case, asks in zip(self._cases, asks_by_case, strict=True):
            by_seat = (_differences(case.record, ask, answers[id(ask)]) for ask in asks)
            candidates.append(list(chain.from_iterable(by_seat)))
        return candidates

    def _questions(self, case: Case) -> list[Ask]:
        """Make a job for each of the case's seats that has made a decision."""
        end = position_before(case.record, len(case.record.play.actions) + 1)
        asks = []
        for seat in case.seats:
            if decisions := own_decisions(case.record, seat):
                asks.append(Ask.of(self._judge, case.conditions, end, seat, decisions, self._seed))
        return asks

    def _play(self, pool: JobPool, plans: Sequence[Mapping[Sample, int]]) -> None:
        extend(pool, {sample: n for plan in plans for sample, n in plan.items()}, self._count)

    def _count(self, playouts: int) -> None:
        self.playouts += playouts
        self._reporter.progress("Playing on", self.playouts, self._expected_playouts)


def _differences(record: MatchRecord, ask: Ask, answers: Answers) -> list[Choices]:
    played = record.play.actions
    return [
        Choices(position_before(record, decision), ask.seat, played[decision - 1], action)
        for decision, action in zip(ask.decisions, answers.actions, strict=True)
        if action != played[decision - 1]
    ]


class _Screen:
    """Shares out one match's budget, in pairs of playouts."""

    def __init__(self, case: Case, samples: list[Sample]) -> None:
        if case.playouts < 4 * len(samples):
            raise UsageError(
                f"--playouts {case.playouts} is too few for a match in which the judge differs at "
                f"{len(samples)} decisions; give at least {4 * len(samples)}"
            )
        self.case = case
        self._samples = samples
        self._final_pairs = self._screen_pairs = case.playouts // 4
        affordable = case.playouts // _PLAYOUTS_PER_FINALIST
        self._finalists = min(max(affordable, _LEAST_FINALISTS), _MOST_FINALISTS)

    def next_round(self, rounds_left: int) -> dict[Sample, int]:
        """Drop the less suspicious half, and return how many pairs each of the rest gets next."""
        samples = self._samples
        is_first_round = not samples[0].losses
        if not is_first_round:
            samples.sort(key=_suspicion, reverse=True)
            del samples[max(self._finalists + 1, math.ceil(len(samples) / 2)) :]
        pairs = self._screen_pairs // rounds_left // max(len(samples), 2 * _LEAST_SHARES)
        if is_first_round:
            pairs = max(1, pairs)
        self._screen_pairs -= pairs * len(samples)
        return dict.fromkeys(samples, pairs)

    def final(self, seed: str) -> dict[Sample, int]:
        """Choose the finalists, and return an empty sample of each, with the pairs that it gets."""
        estimates = {sample: estimate(sample.losses) for sample in self._samples}
        suspects = [sample for sample, loss in estimates.items() if loss.mean > loss.error]
        finalists = sorted(suspects, key=lambda sample: -estimates[sample].mean)[: self._finalists]
        pairs = self._final_pairs // max(len(finalists), _LEAST_SHARES)
        return {Sample(finalist.choices, seed): pairs for finalist in finalists}


def _suspicion(sample: Sample) -> float:
    """Return how large the loss may well be: its mean plus one standard error."""
    loss = estimate(sample.losses)
    return loss.mean + loss.error


def _finding(record: MatchRecord, sample: Sample) -> Finding:
    position, seat, played, better = sample.choices
    analyst = analyst_of(position.conditions)
    state = state_at(position)
    loss = estimate(sample.losses)
    blunder = Blunder(
        match=record.id,
        decision=len(position.setup.history) + 1,
        played=played,
        better=better,
        loss=loss.mean,
        loss_interval=loss.interval,
        playouts=2 * len(sample.losses),
        game=position.conditions.game,
        seat=seat,
        phase=analyst.phase(state, seat),
        kind=analyst.kind(state, played, better),
    )
    return Finding(blunder, position)
