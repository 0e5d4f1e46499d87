"""`harness tournament`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options


@click.command()
@options.config
@options.executor
@click.option(
    "--dry-run", is_flag=True, help="Check the config and print the plan, but play nothing."
)
@click.option("--fresh", is_flag=True, help="Set the old results aside, and start over.")
@click.option(
    "--no-bench",
    is_flag=True,
    help="Keep playing the bots that would be benched for faulting too often.",
)
@options.build_again
@click.option("--fail-on-fault", is_flag=True, help="Exit with 1 if any bot has faulted.")
def tournament(
    config_path: Path,
    database: Path | None,
    dry_run: bool,
    fresh: bool,
    no_bench: bool,
    again: bool,
    fail_on_fault: bool,
    **executor_flags: Any,
) -> None:
    """Play a league's matches, and print the leaderboards.

    CONFIG is a YAML file that lists the bots and the games; `harness init` writes one. The results
    are stored in a database. Run the same command again to continue after an interruption, or after
    changing a bot.
    """
    from harness.api.tournaments import run_tournament
    from harness.cli.output.progress import Console, fault_summary
    from harness.cli.output.results import leaderboard_lines
    from harness.cli.output.terminal import show

    if dry_run:
        run_here = not executor_flags["scheduler"]
        _show_plan(config_path, database, fresh, benching=not no_bench, run_here=run_here)
        return
    try:
        with Console() as console:
            results = run_tournament(
                config_path,
                database=database,
                fresh=fresh,
                bench=not no_bench,
                again=again,
                reporter=console,
                **executor_flags,
            )
    except KeyboardInterrupt as interrupt:
        without = ", without --fresh," if fresh else ""
        interrupt.add_note(
            f"The results so far are saved: run the same command{without} to resume."
        )
        raise
    boards = results.leaderboards()
    show(leaderboard_lines(boards, results.overview(), markdown=False))
    standings = [standing for board in boards for standing in board.standings]
    summary = fault_summary((standing.bot, standing.faults_by_kind) for standing in standings)
    if summary:
        show(["", *summary, f"To list them: harness matches {config_path} --fault"], err=True)
        sys.exit(1 if fail_on_fault else 0)


def _show_plan(
    path: Path, database: Path | None, fresh: bool, benching: bool, run_here: bool
) -> None:
    from harness.api.tournaments import plan_tournament
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.config.load import load_config
    from harness.text import counted

    config = load_config(path, database=database, run_here=run_here)
    plans = plan_tournament(config, fresh, benching, Console(is_result=True))
    total = counted(sum(plan.matches for plan in plans), "match")
    show(str(plan) for plan in plans if plan.matches)
    show([f"In all, {total} to play, into {config.database}"])
