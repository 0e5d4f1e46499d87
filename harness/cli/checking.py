"""`harness check-bot`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options


@click.command()
@click.argument("bot")
@click.option("--game", help="Only this game.  [default: all that the bot claims]")
@click.option("--option", multiple=True, metavar="KEY=VALUE", help="With --game: only this value.")
@click.option("--seed", metavar="N", default="1", help="For other deals.  [default: 1]")
@options.bot_limits
@click.option("--save", type=options.NEW_FILE, help="Write the first table that fails, to debug.")
def check_bot(bot: str, game: str | None, save: Path | None, **flags: Any) -> None:
    """Check that a bot keeps to the protocol and the rules.

    It plays every game that it claims, at each table size and with each option, and is sent
    fields, events and messages that it cannot know. Exits with 1 if a check fails. A warning,
    such as for play that cannot be repeated, is no failure.
    """
    from harness.authoring.checklist import Checklist
    from harness.authoring.scenarios import scenarios_of
    from harness.authoring.trials import Examiner, on_match_cores
    from harness.cli.settings import MatchSettings, named_bots
    from harness.errors import UsageError
    from harness.games import find_game, game_names
    from harness.processes.keeper import go_on_under_keeper
    from harness.processes.supervisor import Supervisor
    from harness.results.exports import whole_record
    from harness.terminal.checklist import finding_lines, verdict_line
    from harness.terminal.output import show, to_json
    from harness.terminal.progress import Console

    settings, [spec] = MatchSettings(**flags), named_bots([bot])
    if settings.option and not game:
        raise UsageError("--option needs --game")
    games = [find_game(game).name] if game else list(filter(spec.plays, game_names()))
    usual_tables = [settings.conditions(name, None) for name in games]
    fixed = [find_game(games[0]).parse_option(*text.split("=", 1))[0] for text in settings.option]
    seed, allowance = settings.chosen_seed(), settings.allowance(reuse=False)
    roster = settings.roster([spec], games[0], private=[save] if save else [])
    [program] = roster.prepare(Console().tell)
    go_on_under_keeper()
    findings = []
    with on_match_cores(allowance.cores), Supervisor(allowance) as supervisor:
        checklist = Checklist(Examiner(program, roster.version(spec.name), supervisor, seed))
        for finding in checklist.run(
            {usual.game: scenarios_of(usual, fixed) for usual in usual_tables}
        ):
            show(finding_lines(finding))
            findings.append(finding)
    show(["", verdict_line(spec.name, findings)])
    record = next((finding.record for finding in findings if finding.record), None)
    if record and save:
        save.write_text(to_json(whole_record(record)) + "\n")
    elif record:
        show(
            ["To look into it, add --save FILE, then run `harness debug FILE --bot BOT`."], err=True
        )
    if any(finding.status == "FAIL" for finding in findings):
        sys.exit(1)
