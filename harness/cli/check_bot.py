"""`harness check-bot`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options, output_files


@click.command()
@click.argument("bot")
@click.option("--game", help="Only this game.  [default: all that the bot claims]")
@click.option("--option", multiple=True, metavar="KEY=VALUE", help="With --game: only this value.")
@click.option("--seed", metavar="N", default="1", help="For other deals.  [default: 1]")
@options.bot_limits
@click.option(
    "--save", type=output_files.RECORD, help="Write the first table that fails, to debug."
)
@click.option("--positions", type=options.FILE, help="Only ask what `blunders --save` kept here.")
def check_bot(
    bot: str, game: str | None, save: Path | None, positions: Path | None, **flags: Any
) -> None:
    """Check that a bot keeps to the protocol and the rules.

    It plays every game that it claims, at each table size and with each option, and is sent
    fields, events and messages that it cannot know. Exits with 1 if a check fails. A warning,
    such as for play that cannot be repeated, is no failure.

    With a contest's --config, BOT may be the very zip, folder or file that is to be handed in.
    """
    from harness.api.examining import checking
    from harness.api.matches import Match
    from harness.cli.output.authoring import finding_lines, verdict_line
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show

    findings, given = [], options.match_options(flags)
    if positions:
        from harness.cli.blunders import check_positions

        sys.exit(check_positions(bot, positions, game, save, given))
    with checking(bot, game, given, [save] if save else [], Console()) as (name, checks):
        for finding in checks:
            show(finding_lines(finding))
            findings.append(finding)
    show(["", verdict_line(name, findings)])
    record = next((finding.record for finding in findings if finding.record), None)
    if record and save:
        Match.of(record).save(save)
    elif record:
        advice = "To look into it, add --save FILE, then run `harness debug FILE --bot BOT`."
        show([advice], err=True)
    if any(finding.status == "FAIL" for finding in findings):
        sys.exit(1)
