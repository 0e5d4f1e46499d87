"""`harness blunders`."""

from pathlib import Path
from typing import Any, cast

import click

from harness import limits
from harness.cli import options, output_files


@click.command()
@click.argument("source", metavar="CONFIG|RECORD", type=options.FILE)
@options.database
@click.option("--bot", metavar="NAME", required=True, help="The bot whose decisions to examine.")
@click.option(
    "--match",
    type=int,
    multiple=True,
    metavar="ID",
    help="Examine this match. Repeat the flag for several.  [default: the bot's latest losses]",
)
@click.option(
    "--seat",
    type=click.IntRange(0),
    metavar="N",
    help="Examine only this seat.  [default: all of the bot's seats]",
)
@options.division
@click.option("--all", is_flag=True, help="Also examine the matches that the bot won.")
@click.option(
    "--max-matches",
    type=int,
    metavar="N",
    help=f"Examine at most N matches.  [default: {limits.BLUNDER_MATCHES}]",
)
@click.option(
    "--playouts",
    type=int,
    metavar="N",
    help="The number of playouts for each match. The default depends on the game.",
)
@click.option(
    "--judge", metavar="BOT", help="The bot that proposes other moves.  [default: builtin:strong]"
)
@click.option(
    "--save",
    type=output_files.SAVED_BLUNDERS,
    help="Add the blunders to this file, for `harness check-bot --positions`.",
)
@click.option(
    "--html", type=output_files.PAGE, help="Write a replay of the match with the worst blunder."
)
@options.as_json
@click.option("--seed", metavar="N", help="The seed for the playouts.  [default: 1]")
@options.clocks_and_limits
@options.executor
def blunders(
    source: Path, database: Path | None, bot: str, html: Path | None, as_json: bool, **flags: Any
) -> None:
    """List the decisions that cost a bot most.

    Another bot, the judge, is asked what it would do at each of the bot's decisions. Where the two
    differ, each choice is played out many times, using only what the seat knew. A blunder's loss is
    how many points it takes off the bot's lead over its rivals' mean score.

    Give a config, a database, or a record that `harness match --save` wrote. The flags for time,
    memory and cores apply to the judge.

    \b
    To examine the matches that `harness compare --database games.db` stored:
      harness blunders games.db --bot mybot --save blunders.json
    """
    from harness.api.blunders import BlunderOptions, find_blunders
    from harness.cli.output.blunders import analysis_lines
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.storage.record_files import to_json

    if html and flags["save"] and output_files.is_same_file(html, flags["save"]):
        raise click.UsageError(f"--save and --html both name {html}; give each its own file")
    results = options.results(source, database)
    with Console() as console:
        found = find_blunders(results, bot, cast(BlunderOptions, flags), console)
    show([to_json(found.analysis)] if as_json else analysis_lines(found.analysis, found.findings))
    if html and found.records:
        from harness.web.replay import replay_page

        record = found.worst_record()
        marked = [finding for finding in found.findings if finding.is_from(record)]
        page = replay_page(results.public_record(record.id, None), blunders=marked)
        html.write_text(page, encoding="utf-8")
        show([f"Wrote {html}"], err=True)
