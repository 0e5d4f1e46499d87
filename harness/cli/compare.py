"""`harness compare`."""

import sys
from typing import Any

import click

from harness.cli import options


@click.command()
@click.argument("new")
@click.argument("old")
@click.option("--game", required=True, metavar="GAME")
@click.option("--players", type=int, metavar="N", help="Seats at the table.  [default: 4]")
@click.option("--against", multiple=True, metavar="BOT", help="An opponent.  [default: OLD]")
@click.option("--margin", default="0.02", show_default=True, help="Any less counts as equal.")
@click.option("--max-matches", type=int, default=50_000, show_default=True, help="The budget.")
@click.option(
    "--require",
    type=click.Choice(["better", "not-worse"]),
    help="Exit with 1 unless the verdict is better (or, for not-worse, equal).",
)
@click.option("--fail-on-fault", is_flag=True, help="Exit with 1 if any bot faults.")
@options.as_json
@options.match_settings
@options.executor
def compare(
    new: str,
    old: str,
    game: str,
    players: int | None,
    against: tuple[str, ...],
    margin: str,
    max_matches: int,
    require: str | None,
    fail_on_fault: bool,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    insecure: bool,
    **flags: Any,
) -> None:
    """Say whether bot NEW is better than bot OLD.

    Both get the same deals, seats and opponents, until the verdict is better, worse or equal, or
    the budget is spent. The margin is in mean place, scaled from 0 for last to 1 for first.
    """
    from harness.api.playing import prepare_comparison
    from harness.cli.output.authoring import comparison_lines
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.errors import HarnessError
    from harness.execution.executor import Executor
    from harness.storage.record_files import to_json

    executor, given = Executor(jobs, scheduler, insecure), options.match_options(flags)
    prepared = prepare_comparison(
        new, old, game, players, against, margin, max_matches, executor, given
    )
    run, seats = prepared.run, prepared.run.spec.conditions.players
    try:
        with Console(estimated=True) as console:
            result = prepared.play(console)
    except KeyboardInterrupt:
        show(comparison_lines(run.result(), seats), err=True)
        raise
    show([to_json(result)] if as_json else comparison_lines(result, seats))
    if run.failure:
        raise HarnessError(run.failure)
    accepted = {"better": ["better"], "not-worse": ["better", "equal"]}
    if (fail_on_fault and result.faults) or (require and result.verdict not in accepted[require]):
        sys.exit(1)
