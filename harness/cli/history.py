"""`harness history`."""

import sys
from typing import Any

import click

from harness import limits
from harness.cli import options


@click.command()
@click.argument("revisions", metavar="PATH@OLD..NEW")
@click.option(
    "--matches",
    type=int,
    metavar="N",
    help=f"The number of matches for each revision.  [default: {limits.HISTORY_MATCHES}]",
)
@options.experiment(against="the first revision", budget="none")
@options.verdict_gates
def history(
    revisions: str,
    matches: int | None,
    require: str | None,
    fail_on_fault: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Rate a bot's git revisions, to find a commit that hurt.

    Each revision from OLD to NEW plays the same deals against the same opponents. A commit that
    does not change the bot is skipped. With --database, a later run plays only the new commits, and
    `harness report` draws the ratings as a curve. --require applies to the last change.

    \b
    To rate the last ten commits:
      harness history mybot@HEAD~10..HEAD --game blokus
    """
    from harness.api.history import prepare_history
    from harness.cli.output.authoring import history_lines, play_and_show
    from harness.cli.output.progress import Console

    prepared = prepare_history(revisions, matches, options.experiment_options(flags), Console())
    result = play_and_show(prepared, history_lines, as_json)
    has_faults = any(revision.faults for revision in result.revisions)
    if (fail_on_fault and has_faults) or not options.meets(result.revisions[-1].verdict, require):
        sys.exit(1)
