"""`harness handout`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@click.argument("config_path", metavar="CONFIG", type=options.FILE)
def handout(config_path: Path) -> None:
    """Print the config that a contest's entrants practice with.

    The handout has the games, clocks, limits, house bots and points. It leaves out the seed, the
    entrants' names and the organizer's own files.
    """
    from harness.config.load import load_config
    from harness.contest import handout

    click.echo(handout.handout(load_config(config_path, run_here=False)), nl=False)
