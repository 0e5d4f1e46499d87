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
    """Print a hash of the seed, to publish before play.

    The hash is the seed's SHA-256, and is called the commitment. With it, `harness verify` can
    later show that the seed was not changed. If there is no seed yet, one is drawn and stored.
    """
    from harness.api.appeals import seed_of
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.seeds import commitment_to

    secret = seed_of(config_path, database, Console())
    show([secret if is_shown else commitment_to(secret)])
