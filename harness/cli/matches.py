"""`harness matches`."""

from pathlib import Path

import click

from harness.cli import options


@click.command(epilog=options.RESULTS_HELP)
@options.config
@options.division
@click.option("--bot", metavar="NAME", help="List only this bot's matches.")
@click.option("--lost", is_flag=True, help="With --bot, list only the matches that it did not win.")
@click.option(
    "--fault",
    is_flag=True,
    help="List only matches with a fault. With --bot, it must be that bot's.",
)
@click.option("--last", type=click.IntRange(1), metavar="N", help="List only the latest N matches.")
@options.output_format("table", "jsonl")
def matches(
    config_path: Path,
    database: Path | None,
    division: str | None,
    bot: str | None,
    lost: bool,
    fault: bool,
    last: int | None,
    output_format: str,
) -> None:
    """List stored matches, with the IDs that `replay` takes."""
    from collections import deque

    from harness.api.results import select
    from harness.cli.output.matches import match_list
    from harness.cli.output.terminal import show
    from harness.storage.record_files import stored_summary, to_json

    with options.results(config_path, database).reading() as source:
        selected = deque(select(source, bot, division, lost, fault), maxlen=last)
    if output_format == "jsonl":
        show(to_json(stored_summary(match)) for match in selected)
    elif selected:
        show(match_list(selected))
    else:
        show(["No match fits."], err=True)
