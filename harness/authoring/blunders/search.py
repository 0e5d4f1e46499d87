"""Finds the decisions that lose most.

A match's candidates are the decisions at which the judge would have played otherwise. Half of its
budget screens them in rounds, each of which drops the less suspicious half. The other half is for
fresh playouts of the finalists, because the playouts that picked them flatter their losses.
"""

import math
from collections.abc import Mapping, Sequence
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
from harness.execution.executor import Lineup
from harness.execution.jobs import JobPool, results_of
from harness.match.records import Conditions, MatchRecord
from harness.reporter import Reporter
from harness.runs.experiment import describe_fault
from harness.seeds import derive

LEAST_PLAYOUTS = 200
_ROUNDS = 3
_LEAST_SHARES = 3  # A match with few suspects leaves some of its budget unspent.
# A match has a finalist for so much of its budget, within these bounds.
_PLAYOUTS_A_FINALIST, _LEAST_FINALISTS, _MOST_FINALISTS = 500, 5, 10


class Case(NamedTuple):
    """A match to look through."""

    record: MatchRecord
    seats: list[int]
    conditions: Conditions  # The match's, with the judge's clocks.
    playouts: int


class Search:
    """Looks through all its matches side by side, but what it finds in one is that one's alone."""

    def __init__(self, cases: Sequence[Case], judge: Lineup, seed: str, reporter: Reporter) -> None:
        self._cases, self._judge, self._seed, self._reporter = cases, judge, seed, reporter
        self.decisions = self.candidates = self.playouts = 0

    def run(self, pool: JobPool) -> list[Finding]:
        """Return the blunders, worst first. It raises HarnessError if the judge faults."""
        candidates = self._ask_the_judge(pool)
        self.candidates = sum(map(len, candidates))
        seed = derive(self._seed, "screen")
        screens = [
            _Screen(case, [Sample(choices, seed) for choices in own])
            for case, own in zip(self._cases, candidates, strict=True)
            if own
        ]
        self._expected = sum(screen.case.playouts for screen in screens)
        if not screens:
            return []
        self._reporter.unit = "playout"
        self._reporter.begin_stage(
            f"The judge differs at {self.candidates:,} of {self.decisions:,} decisions"
        )
        for number in range(_ROUNDS):
            self._play(pool, [screen.next_round(_ROUNDS - number) for screen in screens])
        finals = [screen.final(derive(self._seed, "final")) for screen in screens]
        self._expected = self.playouts + 2 * sum(sum(final.values()) for final in finals)
        self._play(pool, finals)
        findings = [
            _finding(screen.case.record, sample)
            for screen, final in zip(screens, finals, strict=True)
            for sample in final
            if estimate(sample.losses).interval[0] > 0
        ]
        return sorted(findings, key=lambda finding: -finding.blunder.loss)

    def _ask_the_judge(self, pool: JobPool) -> list[list[Choices]]:
        """Return each match's candidates."""
        asks = [self._questions(case) for case in self._cases]
        jobs = [ask for own in asks for ask in own]
        self.decisions = sum(len(job.decisions) for job in jobs)
        answers: dict[int, Answers] = {}
        self._reporter.unit, done = "decision", 0
        for job, answer in results_of(pool, jobs):
            if answer.fault:
                self._reporter.fault(answer.fault, "the judge's seat")
                raise HarnessError(f"the judge had a fault: {describe_fault(answer.fault)}")
            answers[id(job)] = answer
            done += len(job.decisions)
            self._reporter.progress("Asking the judge", done, self.decisions)
        return [
            [each for ask in own for each in _differences(case.record, ask, answers[id(ask)])]
            for case, own in zip(self._cases, asks, strict=True)
        ]

    def _questions(self, case: Case) -> list[Ask]:
        whole = position_before(case.record, len(case.record.play.actions) + 1)
        return [
            Ask.of(self._judge, case.conditions, whole, seat, decisions, self._seed)
            for seat in case.seats
            if (decisions := own_decisions(case.record, seat))
        ]

    def _play(self, pool: JobPool, plans: Sequence[Mapping[Sample, int]]) -> None:
        extend(pool, {sample: n for plan in plans for sample, n in plan.items()}, self._count)

    def _count(self, playouts: int) -> None:
        self.playouts += playouts
        self._reporter.progress("Playing on", self.playouts, self._expected)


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
        self.case, self._samples = case, samples
        self._final_pairs = self._screen_pairs = case.playouts // 4
        affordable = case.playouts // _PLAYOUTS_A_FINALIST
        self._finalists = min(max(affordable, _LEAST_FINALISTS), _MOST_FINALISTS)

    def next_round(self, rounds_left: int) -> dict[Sample, int]:
        """Plan a round of the screen."""
        samples = self._samples
        if samples[0].losses:
            samples.sort(key=_suspicion, reverse=True)
            del samples[max(self._finalists + 1, math.ceil(len(samples) / 2)) :]
        pairs = self._screen_pairs // rounds_left // max(len(samples), 2 * _LEAST_SHARES)
        if not samples[0].losses:
            pairs = max(1, pairs)
        self._screen_pairs -= pairs * len(samples)
        return dict.fromkeys(samples, pairs)

    def final(self, seed: str) -> dict[Sample, int]:
        """Plan the fresh playouts of the worst among those that seem to lose at all."""
        estimates = {sample: estimate(sample.losses) for sample in self._samples}
        suspects = [sample for sample, loss in estimates.items() if loss.mean > loss.error]
        finalists = sorted(suspects, key=lambda sample: -estimates[sample].mean)[: self._finalists]
        pairs = self._final_pairs // max(len(finalists), _LEAST_SHARES)
        return {Sample(each.choices, seed): pairs for each in finalists}


def _suspicion(sample: Sample) -> float:
    """How large the loss may well be."""
    loss = estimate(sample.losses)
    return loss.mean + loss.error


def _finding(record: MatchRecord, sample: Sample) -> Finding:
    position, seat, played, better = sample.choices
    analyst, state, loss = (
        analyst_of(position.conditions),
        state_at(position),
        estimate(sample.losses),
    )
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
