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

_PAIRS_A_ROUND = 24
_ROUNDS = 8


class Retest(NamedTuple):
    """What a bot now does in a saved position."""

    finding: Finding
    answer: Action = None
    loss: float | None = None  # Against the better choice. None if the bot faulted.
    fault: Fault | None = None

    @property
    def is_mended(self) -> bool:
        return self.loss is not None and self.loss < _bar(self.finding)


def _bar(finding: Finding) -> float:
    """An answer that loses this much is still a blunder."""
    return finding.blunder.loss / 2


def retest(
    pool: JobPool, findings: Sequence[Finding], asks: Sequence[Ask], seed: str, reporter: Reporter
) -> list[Retest]:
    """Put each finding's question to the bot, and return the results in the same order."""
    answers = {}
    reporter.unit = "position"
    for job, answer in results_of(pool, asks):
        answers[id(job)] = answer
        reporter.progress("Asking", len(answers), len(asks))
    results, samples = [], {}
    for index, (finding, ask) in enumerate(zip(findings, asks, strict=True)):
        blunder, (actions, fault) = finding.blunder, answers[id(ask)]
        if fault:
            results.append(Retest(finding, fault=fault))
        elif actions[0] == blunder.played:
            results.append(Retest(finding, actions[0], blunder.loss))
        else:
            results.append(Retest(finding, actions[0], 0.0))
            if actions[0] != blunder.better:
                choices = Choices(finding.position, blunder.seat, actions[0], blunder.better)
                samples[index] = Sample(choices, derive(seed, "retest"))
    bars = {sample: _bar(findings[index]) for index, sample in samples.items()}
    _play_until_clear(pool, bars, reporter)
    for index, sample in samples.items():
        results[index] = results[index]._replace(loss=estimate(sample.losses).mean)
    return results


def _play_until_clear(pool: JobPool, bars: dict[Sample, float], reporter: Reporter) -> None:
    """Add playouts to each sample until its interval lies on one side of its bar."""
    unclear = list(bars)

    def show_progress(playouts: int) -> None:
        reporter.progress("Valuing new answers", len(bars) - len(unclear), len(bars))

    for _ in range(_ROUNDS):
        extend(pool, dict.fromkeys(unclear, _PAIRS_A_ROUND), show_progress)
        intervals = {sample: estimate(sample.losses).interval for sample in unclear}
        unclear = [each for each, (low, high) in intervals.items() if low < bars[each] < high]
