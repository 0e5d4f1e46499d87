"""`harness compare`."""

import sys
from typing import Any

import click

from harness import limits
from harness.cli import options


@click.command(epilog=options.BOT_HELP)
@click.argument("new")
@click.argument("old")
@options.experiment(against="OLD", budget=limits.COMPARE_MATCHES)
@click.option(
    "--matches",
    type=int,
    metavar="N",
    help="Play N matches to measure the gap, without stopping at a verdict.",
)
@options.verdict_gates
def compare(
    new: str,
    old: str,
    matches: int | None,
    require: str | None,
    fail_on_fault: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Say whether bot NEW is better than bot OLD.

    Matches are played until the verdict is better, worse or equal, or until --max-matches is
    reached. NEW takes each seat of every deal in turn, which cancels much of the luck.

    \b
    To test the changes that you have not committed:
      harness compare mybot mybot@HEAD --game blokus
    """
    from harness.api.experiments import prepare_comparison
    from harness.cli.output.authoring import comparison_lines, play_and_show
    from harness.cli.output.progress import Console

    prepared = prepare_comparison(new, old, matches, options.experiment_options(flags), Console())
    result = play_and_show(prepared, comparison_lines, as_json)
    if (fail_on_fault and result.faults) or not options.meets(result.verdict, require):
        sys.exit(1)
