"""`harness seed`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@click.option(
    "--show", "is_shown", is_flag=True, help="Print the seed, which gives away every deal."
)
def seed(config_path: Path, database: Path | None, is_shown: bool) -> None:
    """Print the commitment to the seed, to publish before play.

    It is the seed's SHA-256. If there is no seed yet, one is drawn and stored.
    """
    from harness.api.appeals import seed_of
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.seeds import commitment_to

    found = seed_of(config_path, database, Console())
    show([found if is_shown else commitment_to(found)])
