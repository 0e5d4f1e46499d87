"""`harness verify`."""

import sys
from pathlib import Path

import click

from harness.cli import options

_MOST_SHOWN = 50


@click.command()
@options.config
@click.option("--seed", metavar="SEED", help="The seed that was shown.  [default: the config's]")
@click.option("--commitment", metavar="HEX", help="The commitment that was published.")
def verify(
    config_path: Path, database: Path | None, seed: str | None, commitment: str | None
) -> None:
    """Check every deal against the seed, and every result against the rules.

    Exits with 1 if anything does not follow.
    """
    from harness.api.appeals import verify_results
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.text import counted

    with Console() as console:
        found = verify_results(options.results(config_path, database), seed, commitment, console)
    if problems := found.problems:
        show([*problems[:_MOST_SHOWN], f"Not verified: {counted(len(problems), 'problem')}."])
        sys.exit(1)
    show([f"Verified: {counted(found.matches, 'match')} and the ratings follow from the rules."])
    if found.deals:
        deals = counted(found.deals, "deal")
        show([f"The seed gives all {deals}. Its commitment is {found.commitment}."])
    elif found.matches:
        show(["The deals were not checked, since the seed is not known; give --seed."])
