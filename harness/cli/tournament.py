"""`harness tournament`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options


@click.command()
@options.config
@options.executor
@click.option("--dry-run", is_flag=True, help="Check the config and print the plan.")
@click.option("--fresh", is_flag=True, help="Start over, keeping the old results aside.")
@click.option("--no-bench", is_flag=True, help="Let benched bots play, and bench none.")
@click.option("--again", is_flag=True, help="Build the submissions whose builds have failed again.")
@click.option("--fail-on-fault", is_flag=True, help="Exit with 1 if any bot has faulted.")
def tournament(
    config_path: Path,
    database: Path | None,
    dry_run: bool,
    fresh: bool,
    no_bench: bool,
    again: bool,
    fail_on_fault: bool,
    **where: Any,
) -> None:
    """Play a config's matches, and print the leaderboards.

    Run the same command again to go on after an interruption, or after changing a bot.
    """
    from harness.api.playing import run_tournament
    from harness.cli.output.progress import Console, fault_summary
    from harness.cli.output.results import leaderboard_lines
    from harness.cli.output.terminal import show

    if dry_run:
        _show_plan(config_path, database, fresh, not no_bench, run_here=not where["scheduler"])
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
                **where,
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
    if summary := fault_summary((each.bot, each.faults_by_kind) for each in standings):
        show(["", *summary, f"To list them: harness matches {config_path} --fault"], err=True)
        sys.exit(1 if fail_on_fault else 0)


def _show_plan(
    path: Path, database: Path | None, fresh: bool, benching: bool, run_here: bool
) -> None:
    from harness.api.playing import plan_tournament
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.config.load import load_config
    from harness.text import counted

    config = load_config(path, database=database, run_here=run_here)
    plans = plan_tournament(config, fresh, benching, Console(is_result=True))
    total = counted(sum(plan.matches for plan in plans), "match")
    show(
        [
            *(str(plan) for plan in plans if plan.matches),
            f"In all, {total} to play, into {config.database}",
        ]
    )
