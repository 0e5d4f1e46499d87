"""`harness matches`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@options.division
@click.option("--bot", metavar="NAME", help="Only this bot's matches.")
@click.option("--lost", is_flag=True, help="Only those that the --bot did not win.")
@click.option("--fault", is_flag=True, help="Only those with a fault, by the --bot if given.")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the latest N.")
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
    """List stored matches, with the ids that `replay` takes."""
    from collections import deque

    from harness.api.results import select
    from harness.cli.output.matches import match_list
    from harness.cli.output.terminal import show
    from harness.storage.record_files import stored_summary, to_json

    with options.results(config_path, database).reading() as source:
        found = deque(select(source, bot, division, lost, fault), maxlen=last)
    if output_format == "jsonl":
        show(to_json(stored_summary(match)) for match in found)
    else:
        show(match_list(found) if found else ["No match fits."], err=not found)
