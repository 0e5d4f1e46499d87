"""`harness match` and `harness play`."""

from pathlib import Path
from typing import Any

import click

from harness.cli import options

_save = click.option("--save", type=options.NEW_FILE, help="Write a record for `harness replay`.")


@click.command()
@click.argument("game")
@click.argument("bots", metavar="BOT...", nargs=-1, required=True)
@options.match_settings
@_save
@click.option("--logs", is_flag=True, help="Show what the bots wrote to stderr.")
@options.as_json
def match(
    game: str, bots: tuple[str, ...], save: Path | None, logs: bool, as_json: bool, **flags: Any
) -> None:
    """Play one match. The bots sit in the order given."""
    from harness.cli.settings import MatchSettings, named_bots
    from harness.results.exports import summary, whole_record
    from harness.terminal.matches import log_lines, result_lines
    from harness.terminal.output import show, to_json
    from harness.terminal.progress import Console
    from harness.tournament.single_match import play_single_match

    settings, seated = MatchSettings(**flags), named_bots(bots)
    conditions, seed = settings.conditions(game, len(bots)), settings.chosen_seed()
    roster = settings.roster(seated, conditions.game, private=[save] if save else [])
    with Console() as console:
        names, allowance = [bot.name for bot in seated], settings.allowance(reuse=False)
        record = play_single_match(roster, names, conditions, seed, allowance, console)
    if logs:
        show(log_lines(record), err=True)
    show([to_json(summary(record.spec, record.result))] if as_json else result_lines(record))
    if settings.seed is None and not as_json:
        show([f"To repeat it: --seed {seed}"], err=True)
    if save:
        save.write_text(to_json(whole_record(record)) + "\n")


@click.command()
@click.argument("game")
@click.argument("bots", metavar="BOT...", nargs=-1, required=True)
@click.option("--seat", type=click.IntRange(0), default=0, help="Yours, from 0.  [default: 0]")
@options.match_settings
@_save
def play(game: str, bots: tuple[str, ...], seat: int, save: Path | None, **flags: Any) -> None:
    """Take a seat yourself, against these bots."""
    from harness.cli.settings import MatchSettings, named_bots
    from harness.errors import UsageError
    from harness.processes.keeper import go_on_under_keeper
    from harness.processes.supervisor import Supervisor
    from harness.records import MatchSpec
    from harness.results.exports import whole_record
    from harness.running.run_match import run_match
    from harness.terminal.matches import presenter_for, result_lines
    from harness.terminal.output import show, to_json
    from harness.terminal.person import Person
    from harness.terminal.progress import Console

    settings, seated = MatchSettings(**flags), named_bots(bots, taken=["human"])
    conditions = settings.conditions(game, len(bots) + 1)
    if seat > len(bots):
        raise UsageError(f"--seat: with these bots, the seats are 0 to {len(bots)}")
    roster = settings.roster(seated, conditions.game)
    programs = {program.name: program for program in roster.prepare(Console().tell)}
    seats = [(bot.name, roster.version(bot.name)) for bot in seated]
    seats.insert(seat, ("human", "person"))
    names, versions = zip(*seats, strict=True)
    spec = MatchSpec(conditions, names, versions, settings.chosen_seed())
    go_on_under_keeper()
    with Supervisor(settings.allowance(reuse=False)) as supervisor:
        record = run_match(spec, programs, supervisor, {seat: Person(presenter_for(spec), seat)})
    for warning in supervisor.take_warnings():
        Console().warn(warning)
    show(result_lines(record))
    if save:
        save.write_text(to_json(whole_record(record)) + "\n")
