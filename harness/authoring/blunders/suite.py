"""Asks a bot the saved positions again, and values its answers by playouts."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.analysis.inference.losses import estimate
from harness.authoring.blunders.asking import Ask
from harness.authoring.blunders.findings import Finding
from harness.authoring.blunders.playouts import Choices, Sample, extend
from harness.execution.jobs import JobPool, results_of
from harness.games import Action
from harness.match.records import Fault
from harness.reporter import Reporter
from harness.seeds import derive

_PAIRS_PER_ROUND = 24
_ROUNDS = 8


class Retest(NamedTuple):
    """What a bot now does in a saved position."""

    finding: Finding
    answer: Action = None
    loss: float | None = None  # Against the better choice. None if the bot faulted.
    fault: Fault | None = None

    @property
    def is_mended(self) -> bool:
        """Whether the bot answered, and its answer loses less than half as much as the blunder."""
        return self.loss is not None and self.loss < _threshold(self.finding)


def _threshold(finding: Finding) -> float:
    """Return the least loss at which a new answer is still a blunder."""
    return finding.blunder.loss / 2


def retest(
    pool: JobPool, findings: Sequence[Finding], asks: Sequence[Ask], seed: str, reporter: Reporter
) -> list[Retest]:
    """Put each finding's question to the bot, and return the results in the same order.

    `asks` has one job for each finding. Raises HarnessError if workers keep dying.
    """
    answers = {}
    reporter.unit = "position"
    for job, answer in results_of(pool, asks):
        answers[id(job)] = answer
        reporter.progress("Asking", len(answers), len(asks))
    results = []
    samples = {}  # By index in `results`: the new answers, whose losses need playouts.
    for index, (finding, ask) in enumerate(zip(findings, asks, strict=True)):
        blunder = finding.blunder
        actions, fault = answers[id(ask)]
        if fault:
            results.append(Retest(finding, fault=fault))
        elif actions[0] == blunder.played:
            results.append(Retest(finding, actions[0], blunder.loss))
        else:
            results.append(Retest(finding, actions[0], 0.0))
            if actions[0] != blunder.better:
                choices = Choices(finding.position, blunder.seat, actions[0], blunder.better)
                samples[index] = Sample(choices, derive(seed, "retest"))
    thresholds = {sample: _threshold(findings[index]) for index, sample in samples.items()}
    _play_until_clear(pool, thresholds, reporter)
    for index, sample in samples.items():
        results[index] = results[index]._replace(loss=estimate(sample.losses).mean)
    return results


def _play_until_clear(pool: JobPool, thresholds: dict[Sample, float], reporter: Reporter) -> None:
    """Add playouts to each sample until its interval lies on one side of its threshold."""
    unclear = list(thresholds)

    def show_progress(playouts: int) -> None:
        reporter.progress("Valuing new answers", len(thresholds) - len(unclear), len(thresholds))

    for _ in range(_ROUNDS):
        extend(pool, dict.fromkeys(unclear, _PAIRS_PER_ROUND), show_progress)
        intervals = {sample: estimate(sample.losses).interval for sample in unclear}
        unclear = [s for s, (low, high) in intervals.items() if low < thresholds[s] < high]
