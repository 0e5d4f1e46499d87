"""`python -m benchmarks.compare_cost`: the matches that `compare` needs on real house bots.

Each pair plays one long series of paired deals. The sequential test is run on resamples of those
deals, and set beside tests of fixed length that have the same error rates.
"""

import random
from collections import Counter
from statistics import fmean, variance

import click

from harness.analysis.inference.sequential import SequentialTest, fixed_length
from harness.api.playing import prepare_comparison
from harness.authoring.compare import paired_deals
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Executor
from harness.reporter import Reporter

MARGIN, ALPHA, PLAYERS, RESAMPLES = 0.02, 0.05, 4, 200
# Game, new and old. The opponents are the default: copies of the old bot.
PAIRS = [
    ("modern_art", "collector", "greedy"),
    ("modern_art", "cautious", "greedy"),
    ("modern_art", "bold", "greedy"),
    ("blokus", "expander", "greedy"),
    ("blokus", "blocker", "greedy"),
]


def play_series(game: str, new: str, old: str, deals: int) -> list[tuple[list[float], list[float]]]:
    bots, given = (f"builtin:{new}", f"builtin:{old}"), {"seed": "compare cost"}
    budget = 2 * PLAYERS * deals
    run, settings, lineup, executor = prepare_comparison(
        *bots, game, PLAYERS, (), MARGIN, budget, Executor(), given
    )
    with settings.pool(lineup, executor, Reporter(), reuse=True) as pool:
        results = filter(None, Dispatcher(pool, print).play(paired_deals(run.spec)))
        sides = [deal.summaries(matches) for deal, matches in results]
    return [([s.place_score for s in new], [s.place_score for s in old]) for new, old in sides]


def sequential(differences: list[float], rng: random.Random) -> SequentialTest:
    test = SequentialTest(MARGIN, ALPHA)
    while test.verdict is None:
        test.add(rng.choice(differences))
    return test


@click.command()
@click.option("--deals", default=400, show_default=True)
def main(deals: int) -> None:
    click.echo(
        "| Game | Pair | Effect | Verdict | Unpaired, fixed | Paired, fixed | `compare` | Share |"
    )
    click.echo("|---|---|--:|---|--:|--:|--:|--:|")
    for game, new, old in PAIRS:
        series = play_series(game, new, old, deals)
        # Unpaired, each version plays matches of its own, each on a new deal and in a random seat.
        spread = sum(variance(score for deal in series for score in deal[side]) for side in (0, 1))
        unpaired = 2 * fixed_length(spread, MARGIN, ALPHA)
        differences = [round(fmean(ours) - fmean(theirs), 12) for ours, theirs in series]
        paired = 2 * PLAYERS * fixed_length(variance(differences), MARGIN, ALPHA)
        rng = random.Random(0)
        tests = [sequential(differences, rng) for _ in range(RESAMPLES)]
        needed = 2 * PLAYERS * fmean(test.deals for test in tests)
        ((verdict, count),) = Counter(test.verdict for test in tests).most_common(1)
        click.echo(
            f"| {game} | {new}, {old} | {fmean(differences):+.3f} | {verdict} "
            f"({count / RESAMPLES:.0%}) "
            f"| {unpaired:,} | {paired:,} | {needed:,.0f} | {needed / unpaired:.0%} |"
        )


if __name__ == "__main__":
    main()
