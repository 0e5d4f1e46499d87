"""`python -m benchmarks [--twogtp PATH] [PART...]` prints the figures of docs/performance.md."""

import sys
import tempfile
from pathlib import Path

import click

from benchmarks import blunders, cluster, environments, refereeing, scale, snapshots

PARTS = (
    *("twogtp", "jobs", "decisions", "help", "scale", "bots", "sandbox", "weights", "cluster"),
    *("submissions", "nights", "envs", "export", "blunder-time"),
    *("match", "python-bots", "memory", "leaderboard"),
)


@click.command()
@click.option("--twogtp", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("parts", type=click.Choice(PARTS), nargs=-1)
def main(twogtp: Path | None, parts: tuple[str, ...]) -> None:
    """Needs Linux, two idle cores and a C compiler. Exits with 1 if a figure misses its mark."""
    missed = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        figures = {
            "twogtp": refereeing.against_twogtp(folder, twogtp),
            "jobs": refereeing.two_jobs(folder),
            "decisions": refereeing.decisions(folder),
            "help": refereeing.start_up(),
            "scale": scale.large_store(folder),
            "bots": scale.many_bots(folder),
            "sandbox": snapshots.sandbox_start_up(folder),
            "weights": snapshots.large_weights(folder),
            "cluster": cluster.against_local_pool(folder),
            "submissions": snapshots.submissions(folder),
            "nights": scale.many_nights(folder),
            "envs": environments.steps(),
            "export": environments.export_memory(folder),
            "blunder-time": blunders.seconds_for_one_match(folder),
            "match": refereeing.one_match(folder),
            "python-bots": refereeing.python_bots(folder),
            "memory": scale.heavy_bots(),
            "leaderboard": scale.wide_leaderboard(folder),
        }
        for part in parts or PARTS:
            for figure in figures[part]:
                click.echo(str(figure))
                missed |= not figure.holds
    sys.exit(missed)


main()
