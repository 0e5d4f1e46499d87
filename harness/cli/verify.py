"""`harness verify`."""

import sys
from pathlib import Path

import click

from harness.cli import options

_MOST_SHOWN = 50


@click.command(epilog=options.RESULTS_HELP)
@options.config
@click.option(
    "--seed", metavar="SEED", help="The seed that the organizer revealed.  [default: the config's]"
)
@click.option(
    "--commitment", metavar="HEX", help="The seed's hash, as it was published before play."
)
def verify(
    config_path: Path, database: Path | None, seed: str | None, commitment: str | None
) -> None:
    """Check that the results follow from the seed and the rules.

    Every deal is checked against the seed, and every result against the rules. Exits with 1 if
    anything does not fit.
    """
    from harness.api.appeals import verify_results
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.text import counted

    with Console() as console:
        checked = verify_results(options.results(config_path, database), seed, commitment, console)
    if problems := checked.problems:
        show([*problems[:_MOST_SHOWN], f"Not verified: {counted(len(problems), 'problem')}."])
        sys.exit(1)
    show([f"Verified: {counted(checked.matches, 'match')} and the ratings follow from the rules."])
    if checked.deals:
        deals = counted(checked.deals, "deal")
        show([f"The seed gives all {deals}. Its commitment is {checked.commitment}."])
    elif checked.matches:
        show(["The deals were not checked, since the seed is not known; give --seed."])
