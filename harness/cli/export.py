"""`harness export`."""

import sys
from pathlib import Path

import click

from harness.cli import options, output_files
from harness.cli.streams import stdout_is_abandoned
from harness.errors import UsageError

_SUFFIXES = {
    "jsonl": "json",
    "records": "json",
    "decisions": "jsonl",
    "seats": "csv",
    "blksgf": "blksgf",
}


@click.command(epilog=options.RESULTS_HELP)
@options.config
@options.output_format(*_SUFFIXES)
@options.division
@click.option("--bot", metavar="NAME", help="Include only this bot's matches, decisions and seats.")
@click.option("--match", "match_id", type=int, metavar="ID", help="Include only this match.")
@click.option("--output", type=options.FOLDER, help="Write a file for each match into this folder.")
def export(
    config_path: Path,
    database: Path | None,
    output_format: str,
    division: str | None,
    bot: str | None,
    match_id: int | None,
    output: Path | None,
) -> None:
    """Write out matches for other programs to read.

    The matches go to stdout in schedule order, unless you give --output.

    \b
    The formats are:
      jsonl      each match's outcome, one per line
      records    the same, with every move, note and log
      decisions  what a seat was told and what it did, one decision per line
      seats      CSV, with a row for each seat of each match
      blksgf     Blokus matches, for Pentobi
    """
    from harness.api.exports import SEAT_COLUMNS, match_text, seat_rows
    from harness.api.results import select
    from harness.spreadsheets import csv_table

    written = skipped = 0
    with options.results(config_path, database).reading() as source:
        matches = select(source, bot, division, id=match_id)
        if output_format == "seats" and not output:
            sys.stdout.buffer.write(csv_table(SEAT_COLUMNS, []).encode())
        for match in matches:
            text: str | None
            if output_format == "seats":
                text = csv_table(SEAT_COLUMNS if output else None, seat_rows(source, match, bot))
            else:
                text = match_text(source, match, output_format, bot)
            if text is None:
                skipped += 1
                continue
            written += 1
            if text and output:
                _write(output / f"{match.id}.{_SUFFIXES[output_format]}", text, config_path)
            elif text:
                sys.stdout.buffer.write(text.encode())
                if stdout_is_abandoned():
                    break
    sys.stdout.flush()
    if skipped and not written:
        raise UsageError(
            f"none of these matches is of a game that can be written as {output_format}"
        )


def _write(path: Path, text: str, source: Path) -> None:
    output_files.check_export(path, text, source)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
