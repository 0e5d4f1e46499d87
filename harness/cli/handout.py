"""`harness handout`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@click.argument("config_path", metavar="CONFIG", type=options.FILE)
def handout(config_path: Path) -> None:
    """Print the config that a contest's entrants practise with.

    It has the games, clocks, limits, house bots and points. It has no seed, no name of an entrant,
    and none of the organiser's files.
    """
    from harness.config.load import load_config
    from harness.contest import handout

    click.echo(handout.handout(load_config(config_path, run_here=False)), nl=False)
