"""`python -m benchmarks.compare_cost`: the matches that `compare` needs on real house bots.

Each pair plays one long series of deals in two ways: as `compare` plays them against copies of the
old bot, and with the old bot also playing every match itself, as it does with `--against`.
The sequential test is run on resamples of each series.
"""

import random
import sys
from collections import Counter
from statistics import fmean, geometric_mean
from typing import NamedTuple

import click

from harness.analysis.inference.sequential import SequentialTest
from harness.api.experiments import prepare_comparison
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Executor
from harness.match.records import MatchSpec
from harness.reporter import Reporter
from harness.runs.comparison import summary
from harness.runs.experiment import Subject, with_seats

MARGIN, ALPHA, PLAYERS, RESAMPLES = 0.02, 0.05, 4, 200
MOST_SHARE = 0.45
# The game and the new bot. The old one is greedy. The last three are nearly equal to it.
PAIRS = [
    ("modern_art", "collector"),
    ("modern_art", "cautious"),
    ("modern_art", "bold"),
    ("blokus", "expander"),
    ("blokus", "blocker"),
    ("modern_art", "greedy@raise_by=0.3"),
    ("modern_art", "greedy@share=0.701"),
    ("blokus", "greedy@centre_pull=0.55"),
]


class Table(NamedTuple):
    specs: list[MatchSpec]


def play_series(game: str, new: str, deals: int) -> tuple[list[float], list[float]]:
    """Give each deal's difference, without the old bot's matches and with them."""
    given = {"game": game, "players": PLAYERS, "seed": "compare cost"}
    prepared = prepare_comparison(f"builtin:{new}", "builtin:greedy", None, given, Reporter())
    dealer = prepared.experiment.dealer
    both = [Subject(name) for name in dealer.lineup.names[:2]]
    series = []
    with prepared.settings.pool(dealer.lineup, Executor(), Reporter(), reuse=True) as pool:
        for subjects in (both[:1], both):
            plan = (
                Table(dealer.specs(number, subject, seeds_by_seat=subjects != both))
                for number in range(deals)
                for subject in subjects
            )
            played = filter(None, Dispatcher(pool, dealer.lineup.roster, Reporter()).play(plan))
            scores = [summary(with_seats(matches)).place_score for _, matches in played]
            own, old = scores[:: len(subjects)], scores[1::2] if subjects == both else [0.5] * deals
            series.append([round(a - b, 12) for a, b in zip(own, old, strict=True)])
    return series[0], series[1]


def deals_needed(differences: list[float], bound: float) -> tuple[float, str]:
    """Give the mean deals to a verdict, and the commonest verdict with its share."""
    rng, tests = random.Random(0), [SequentialTest(MARGIN, ALPHA, bound) for _ in range(RESAMPLES)]
    for test in tests:
        while test.verdict is None:
            test.add(rng.choice(differences))
    ((verdict, count),) = Counter(test.verdict for test in tests).most_common(1)
    return fmean(test.deals for test in tests), f"{verdict} ({count / RESAMPLES:.0%})"


@click.command()
@click.option("--deals", default=400, show_default=True)
def main(deals: int) -> None:
    click.echo("| Game | New bot | Effect | Verdict | With OLD's matches | `compare` | Share |")
    click.echo("|---|---|--:|---|--:|--:|--:|")
    shares = []
    for game, new in PAIRS:
        alone, paired = play_series(game, new, deals)
        # Both series measure one gap. The length depends on it steeply, so they must share it.
        effect = fmean(alone + paired)
        now, verdict = deals_needed(centered(alone, effect, 0.5), 0.5)
        before, _ = deals_needed(centered(paired, effect, 1.0), 1.0)
        shares.append(now / (2 * before))
        click.echo(
            f"| {game} | `{new}` | {effect:+.3f} | {verdict} | {2 * PLAYERS * before:,.0f} "
            f"| {PLAYERS * now:,.0f} | {shares[-1]:.0%} |"
        )
    click.echo(f"\nGeometric mean: {geometric_mean(shares):.0%}. Largest: {max(shares):.0%}.")
    sys.exit(geometric_mean(shares) > MOST_SHARE or max(shares) > 1)


def centered(differences: list[float], mean: float, bound: float) -> list[float]:
    shift = mean - fmean(differences)
    return [min(max(difference + shift, -bound), bound) for difference in differences]


if __name__ == "__main__":
    main()
