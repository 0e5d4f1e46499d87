"""`harness blunders`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from harness import limits
from harness.cli import options, output_files

if TYPE_CHECKING:
    from harness.api.settings import MatchOptions


@click.command()
@click.argument("source", metavar="CONFIG|RECORD", type=options.FILE)
@options.database
@click.option("--bot", metavar="NAME", required=True, help="Whose decisions to look through.")
@click.option(
    "--match", type=int, multiple=True, metavar="ID", help="[default: the bot's latest losses]"
)
@click.option("--seat", type=click.IntRange(0), metavar="N", help="[default: all of the bot's]")
@options.division
@click.option("--all", is_flag=True, help="Take its wins too.")
@click.option("--max-matches", type=int, metavar="N", help=f"[default: {limits.BLUNDER_MATCHES}]")
@click.option("--playouts", type=int, metavar="N", help="For each match.  [default: the game's]")
@click.option("--judge", metavar="BOT", help="Who proposes choices.  [default: builtin:strong]")
@click.option(
    "--save", type=output_files.SAVED_BLUNDERS, help="Add them here, for `check-bot --positions`."
)
@click.option("--html", type=output_files.PAGE, help="Write a replay of the worst one's match.")
@options.as_json
@click.option("--seed", metavar="N", help="For other playouts.  [default: 1]")
@options.clocks_and_limits
@options.executor
def blunders(
    source: Path, database: Path | None, bot: str, html: Path | None, as_json: bool, **flags: Any
) -> None:
    """List the decisions that cost a bot most.

    A judge is asked at each of the bot's decisions. Where they differ, both choices are played on
    many times, knowing only what the seat knew. A loss is in the game's points, of the bot's lead
    over its rivals' mean. The clocks and limits are the judge's.

    \b
    To look through what a comparison has stored:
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
        marked = [each for each in found.findings if each.is_from(record)]
        page = replay_page(results.public_record(record.id, None), blunders=marked)
        html.write_text(page, encoding="utf-8")
        show([f"Wrote {html}"], err=True)


def check_positions(
    bot: str, path: Path, game: str | None, save: Path | None, given: "MatchOptions"
) -> int:
    """Do `harness check-bot --positions`, and return its exit status."""
    from harness.api.blunders import retest_positions
    from harness.cli.output.blunders import retest_lines
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show

    if save:
        raise click.UsageError("--positions plays no match, so leave out --save")
    with Console() as console:
        name, results = retest_positions(bot, path, game, given, console)
    show(retest_lines(name, results))
    return 0 if all(each.is_mended for each in results) else 1
