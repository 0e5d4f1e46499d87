"""`harness leaderboard`, `stats`, `matches` and `export`."""

import sys
from pathlib import Path

import click

from harness.cli import options
from harness.cli.streams import stdout_is_abandoned


@click.command()
@options.config
@options.output_format("table", "json", "csv", "markdown")
@options.division
@click.option("--all", "everything", is_flag=True, help="Also earlier versions, rules and clocks.")
def leaderboard(
    config_path: Path,
    database: Path | None,
    output_format: str,
    division: str | None,
    everything: bool,
) -> None:
    """Show the ratings, and how sure they are."""
    from harness.cli.sources import config_for_reading, shown_divisions
    from harness.results.leaderboard import leaderboard_of
    from harness.results.store import read_store
    from harness.terminal.leaderboards import leaderboard_csv, leaderboard_lines
    from harness.terminal.output import show, to_json

    config = config_for_reading(config_path, database)
    with read_store(config.database) as store:
        boards = [
            leaderboard_of(
                store, each, by_trueskill=bool(config.trueskill), old_versions=everything
            )
            for each in shown_divisions(store, config, division, everything)
        ]
    if output_format == "json":
        click.echo(to_json({"divisions": boards}, indent=2))
    elif output_format == "csv":
        click.echo(leaderboard_csv(boards), nl=False)
    else:
        show(leaderboard_lines(boards, markdown=output_format == "markdown"))


@click.command()
@options.config
@options.output_format("table", "json", "csv")
@options.division
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=5000,
    show_default=True,
    help="The most matches of a division to replay for the game's own measures.",
)
def stats(
    config_path: Path, database: Path | None, output_format: str, division: str | None, sample: int
) -> None:
    """Show head-to-head results, seat advantage, times and styles."""
    from harness.cli.sources import config_for_reading, shown_divisions
    from harness.results.statistics import all_tables
    from harness.results.store import read_store
    from harness.terminal.output import show, to_json
    from harness.terminal.statistics import statistics_csv, statistics_lines

    config = config_for_reading(config_path, database)
    divisions = {}
    with read_store(config.database) as store:
        for each in shown_divisions(store, config, division):
            divisions[each.name] = all_tables(store, each, sample)
            if (count := len(store.match_ids(each))) > sample:
                notice = f"{each.name}: play and payments are from about {sample:,} of {count:,}"
                show([f"{notice} matches; see --sample"], err=True)
    if output_format == "json":
        listed = [{"name": name, **tables} for name, tables in divisions.items()]
        click.echo(to_json({"divisions": listed}, indent=2))
    elif output_format == "csv":
        click.echo(statistics_csv(divisions), nl=False)
    else:
        show(statistics_lines(divisions))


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

    from harness.cli.sources import named_divisions, open_source
    from harness.errors import UsageError, suggest
    from harness.results.exports import stored_summary
    from harness.terminal.matches import match_list
    from harness.terminal.output import show, to_json

    if lost and bot is None:
        raise UsageError("--lost needs --bot, to say whose losses")
    with open_source(config_path, database) as source:
        divisions = named_divisions(source.divisions, division)
        names = dict.fromkeys(entrant.bot for each in divisions for entrant in each.entrants)
        if bot is not None and bot not in names:
            raise UsageError(f"no bot called {bot} has played; {suggest(bot, names)}")
        found = deque(
            (
                match
                for match in source.matches()
                if division in (None, match.division.name)
                and (bot is None or bot in match.bots)
                and not (lost and match.was_won_by(bot or ""))
                and (not fault or any(bot in (None, each.bot) for each in match.faults))
            ),
            maxlen=last,
        )
    if output_format == "jsonl":
        show(to_json(stored_summary(match)) for match in found)
    else:
        show(match_list(found) if found else ["No match fits."], err=not found)


@click.command()
@options.config
@options.output_format("jsonl", "records", "blksgf")
@options.division
@click.option("--match", "match_id", type=int, metavar="ID", help="Only this match.")
@click.option("--output", type=options.FOLDER, help="Write a file for each match into this folder.")
def export(
    config_path: Path,
    database: Path | None,
    output_format: str,
    division: str | None,
    match_id: int | None,
    output: Path | None,
) -> None:
    """Write matches out for other programs, in schedule order.

    \b
    jsonl    each match's outcome, one a line
    records  the same with every move, note and log
    blksgf   Blokus matches, for Pentobi
    """
    from harness.cli.sources import named_divisions, open_source
    from harness.errors import UsageError
    from harness.referee.replay import all_events
    from harness.results.exports import stored_summary, whole_record
    from harness.terminal.matches import presenter_for
    from harness.terminal.output import to_json

    written = skipped = 0
    with open_source(config_path, database) as source:
        chosen = {each.id for each in named_divisions(source.divisions, division)}
        for match in source.matches() if match_id is None else [source.match(match_id)]:
            if match.division.id not in chosen:
                continue
            text: str | None
            if output_format == "blksgf":
                presenter = presenter_for(match.spec, tell_copies_apart=False)
                events = all_events(source.record(match))
                text = presenter.export(output_format, events, match.result)
            elif output_format == "records":
                text = to_json(whole_record(source.record(match))) + "\n"
            else:
                text = to_json(stored_summary(match)) + "\n"
            skipped += text is None
            written += text is not None
            if text and output:
                output.mkdir(parents=True, exist_ok=True)
                suffix = "blksgf" if output_format == "blksgf" else "json"
                (output / f"{match.id}.{suffix}").write_text(text, encoding="utf-8")
            elif text:
                sys.stdout.buffer.write(text.encode())
                if stdout_is_abandoned():
                    break
    sys.stdout.flush()
    if skipped and not written:
        raise UsageError(
            f"none of these matches is of a game that can be written as {output_format}"
        )
