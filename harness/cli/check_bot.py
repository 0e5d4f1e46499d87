"""`harness check-bot`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options, output_files

if TYPE_CHECKING:
    from harness.api.settings import MatchOptions


@click.command(epilog=options.BOT_HELP)
@click.argument("bot")
@click.option(
    "--game", metavar="GAME", help="Check only this game.  [default: all that the bot plays]"
)
@click.option(
    "--option",
    multiple=True,
    metavar="KEY=VALUE",
    help="With --game, check only this value of an option.",
)
@click.option("--seed", metavar="N", default="1", help="The seed for the deals.  [default: 1]")
@options.bot_limits
@click.option(
    "--save",
    type=output_files.RECORD,
    help="Save the first match that the bot fails in, for `harness debug`.",
)
@click.option(
    "--positions",
    type=options.FILE,
    help="Only test the bot on the positions that `harness blunders --save` put in this file.",
)
def check_bot(
    bot: str, game: str | None, save: Path | None, positions: Path | None, **flags: Any
) -> None:
    """Check a bot for crashes, illegal moves and slow replies.

    The bot plays each of its games, with each number of players and each option. It is also sent
    unknown fields, events and messages, which it must ignore. Exits with 1 if a check fails, but
    not for a warning.

    With a contest's --config, BOT may be the zip, folder or file that you will hand in.
    """
    from harness.api.examining import checking
    from harness.api.matches import Match
    from harness.cli.output.authoring import finding_lines, verdict_line
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show

    given = options.match_options(flags)
    if positions:
        if save:
            raise click.UsageError("--positions plays no match, so leave out --save")
        _check_positions(bot, positions, game, given)
        return
    findings = []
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


def _check_positions(bot: str, path: Path, game: str | None, given: "MatchOptions") -> None:
    """Ask the bot the positions of saved blunders, and exit with 1 if it still makes any."""
    from harness.api.blunders import retest_positions
    from harness.cli.output.blunders import retest_lines
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show

    with Console() as console:
        name, retests = retest_positions(bot, path, game, given, console)
    show(retest_lines(name, retests))
    if not all(retest.is_mended for retest in retests):
        sys.exit(1)
