"""`harness compare`."""

import sys
from typing import Any

import click

from harness import limits
from harness.cli import options


@click.command()
@click.argument("new")
@click.argument("old")
@options.experiment(against="OLD", budget=limits.COMPARE_MATCHES)
@click.option("--matches", type=int, metavar="N", help="Play so many, to measure the gap.")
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

    NEW takes every seat of deal after deal, until the verdict is better, worse or equal, or the
    budget is spent. The margin is in mean place, scaled from 0 for last to 1 for first.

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
