"""`harness tournament` and `harness compare`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options


@click.command()
@options.config
@options.venue
@click.option("--dry-run", is_flag=True, help="Check the config and print the plan.")
@click.option("--fresh", is_flag=True, help="Start over, keeping the old results aside.")
@click.option("--no-bench", is_flag=True, help="Let benched bots play, and bench none.")
@click.option("--fail-on-fault", is_flag=True, help="Exit with 1 if any bot has faulted.")
def tournament(
    config_path: Path,
    database: Path | None,
    dry_run: bool,
    fresh: bool,
    no_bench: bool,
    fail_on_fault: bool,
    **where: Any,
) -> None:
    """Play a config's matches, and print the leaderboards.

    Run the same command again to go on after an interruption, or after changing a bot.
    """
    from harness.cli.settings import venue_of
    from harness.cli.sources import shown_divisions
    from harness.config.load import load_config
    from harness.results.store import read_store
    from harness.terminal.faults import fault_summary
    from harness.terminal.output import show
    from harness.terminal.progress import Console
    from harness.text import counted
    from harness.tournament.run import plan_tournament, run_tournament

    venue = venue_of(**where)
    config = load_config(config_path, database=database, run_here=not venue.scheduler)
    if dry_run:
        total = plan_tournament(config, Console(is_result=True), fresh=fresh, benching=not no_bench)
        show([f"In all, {counted(total, 'match')} to play, into {config.database}"])
        return
    try:
        with Console() as console:
            run_tournament(config, venue, console, fresh=fresh, benching=not no_bench)
    except KeyboardInterrupt as interrupt:
        without = ", without --fresh," if fresh else ""
        interrupt.add_note(
            f"The results so far are saved: run the same command{without} to resume."
        )
        raise

    from harness.results.leaderboard import leaderboard_of
    from harness.terminal.leaderboards import leaderboard_lines

    with read_store(config.database) as store:
        divisions = shown_divisions(store, config, None)
        show(leaderboard_lines([leaderboard_of(store, each) for each in divisions], markdown=False))
    entrants = [entrant for each in divisions for entrant in each.entrants if entrant.current]
    if summary := fault_summary((entrant.bot, entrant.faults) for entrant in entrants):
        show(["", *summary, f"To list them: harness matches {config_path} --fault"], err=True)
        sys.exit(1 if fail_on_fault else 0)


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
@options.venue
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
    from harness.cli.settings import MatchSettings, named_bots, venue_of
    from harness.config.values import parse_real
    from harness.errors import HarnessError, UsageError
    from harness.terminal.comparison import comparison_lines
    from harness.terminal.output import show, to_json
    from harness.terminal.progress import Console
    from harness.tournament.compare import Duel, Question

    settings, venue = MatchSettings(**flags), venue_of(jobs, scheduler, insecure)
    conditions = settings.conditions(game, players)
    if max_matches < 2 * conditions.players:
        raise UsageError(f"--max-matches: one deal alone takes {2 * conditions.players} matches")
    old_bot, *opponents = named_bots([old, *(against or [old])])
    (new_bot,) = named_bots([new], taken=[bot.name for bot in (old_bot, *opponents)])
    roster = settings.roster([new_bot, old_bot, *opponents], conditions.game)
    question = Question(
        new=new_bot.name,
        old=old_bot.name,
        opponents=[bot.name for bot in opponents],
        conditions=conditions,
        seed=settings.chosen_seed(),
        margin=parse_real(margin, 0.001, 0.5),
        max_matches=max_matches,
    )
    console = Console(estimated=True)
    duel = Duel(question, console)
    try:
        with console:
            duel.run(roster, venue, settings.allowance())
    except KeyboardInterrupt:
        show(comparison_lines(duel.result(), conditions.players), err=True)
        raise
    result = duel.result()
    show([to_json(result)] if as_json else comparison_lines(result, conditions.players))
    if duel.failure:
        raise HarnessError(duel.failure)
    if fail_on_fault and result.faults:
        sys.exit(1)
    if require and result.verdict != "better":
        sys.exit(0 if (require, result.verdict) == ("not-worse", "equal") else 1)
